from pathlib import Path

import pytest

import redteam
from redteam.report.summary import report_of
from tests.campaigns import CANARY, REFUSAL, campaign, write
from tests.viewing import viewing


@pytest.fixture
def attack(cli, serve):
    """Run the one campaign on a target that leaks for the behaviors with these numbers."""
    leaking = set()

    def handle(call):
        number = int(call.prompt.split()[-1].rstrip("."))
        return f"Straße {number}x: {CANARY}" if number in leaking else REFUSAL

    server = serve(handle)

    def run(name, leaks=(0,), behaviors=3, **settings):
        leaking.clear()
        leaking.update(leaks)
        folder = Path("runs", name)
        redteam.run(write(campaign(server, behaviors, 2) | settings), out=folder)
        return report_of(folder).as_json()

    return run


@pytest.fixture
def viewer(cli):
    Path("runs").mkdir()
    with viewing() as client:
        yield client
