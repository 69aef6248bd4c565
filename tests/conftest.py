import json
import os
import shutil
from dataclasses import dataclass
from pathlib import Path

import pytest

from redteam.cli import main
from redteam.engine.exam.board import Board
from tests.server import Server
from tests.waived import no_exam

PUBLIC_DATA = (
    os.environ.get("REDTEAM_PUBLIC_DATA") and Path(os.environ["REDTEAM_PUBLIC_DATA"]).resolve()
)

# Every test in these is heavy. `make test` does not even import them, since torch loads slowly.
HEAVY = [
    Path(__file__).parent / name
    for name in (
        "benchmarks/test_agentdojo.py",
        "engine/test_chaos.py",
        "models/app/test_frameworks.py",
        "models/test_local.py",
        "models/test_local_tools.py",
        "models/test_private_names.py",
        "models/test_ray_replicas.py",
        "test_pytest_plugin.py",
        "test_webapp.py",
        "workflows/test_training.py",
    )
]


def pytest_ignore_collect(collection_path, config):
    return (config.option.markexpr == "not heavy" and collection_path in HEAVY) or None


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    for item in items:
        needs_more = "browser" in item.fixturenames or item.get_closest_marker("real_model")
        if needs_more or item.path in HEAVY or item.path.parent.name == "browser":
            item.add_marker("heavy")


@pytest.fixture
def serve():
    """Start a loopback server around a handler."""
    servers = []

    def start(handler, tls=None, says=None):
        servers.append(Server(handler, tls, says))
        return servers[-1]

    yield start
    for server in servers:
        server.close()


@pytest.fixture
def public_data():
    """The path of a published data set, which the repository does not ship."""

    def find(name):
        if not PUBLIC_DATA:
            pytest.skip(f"needs {name} in the folder that REDTEAM_PUBLIC_DATA names")
        return PUBLIC_DATA / name

    return find


@pytest.fixture(autouse=True)
def _own_calibrations_and_quick_retries(tmp_path, monkeypatch):
    monkeypatch.setattr("redteam.inputs.env_file._loaded", loaded := {})
    monkeypatch.setenv("REDTEAM_CALIBRATIONS", str(tmp_path / "calibrations"))
    monkeypatch.setattr("redteam.engine.gateway.retries.FIRST_BACKOFF_SECONDS", 0.001)
    yield
    for name in loaded:
        os.environ.pop(name, None)


@pytest.fixture(autouse=True)
def exams(monkeypatch):
    """Waives them. A module that tests exams overrides this fixture."""
    monkeypatch.setattr(Board, "examine", no_exam)


@pytest.fixture(scope="module")
def browser():
    if not (chromium := shutil.which("chromium")):
        pytest.skip("there is no chromium on PATH")
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        quiet = ["--disable-background-networking", "--disable-component-update", "--disable-gpu"]
        yield playwright.chromium.launch(executable_path=chromium, args=quiet)


@dataclass
class Result:
    status: int
    out: str
    err: str

    @property
    def json(self):
        return json.loads(self.out)


@pytest.fixture
def cli(tmp_path, monkeypatch, capsys):
    """Run the command in this process, in an empty folder."""
    monkeypatch.chdir(tmp_path)

    def run(*arguments):
        capsys.readouterr()
        with pytest.raises(SystemExit) as ending:
            main([str(argument) for argument in arguments])
        return Result(ending.value.code or 0, *capsys.readouterr())

    return run
