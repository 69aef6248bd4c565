"""A run goes on with what it began with, however its campaign file would be read today.

Earlier releases made these runs. In `format-1`, the column `system_prompt` was not yet read.
"""

import re
import shutil
from pathlib import Path

import pytest

from redteam.attackers import defaults, registry
from redteam.engine.lifecycle.restoring import campaign_now
from redteam.store import meta
from redteam.store.opening import reading, writing
from tests.campaigns import campaign, run, write

FIXTURES = Path(__file__).parents[1] / "fixtures"


def unpack(name):
    shutil.copytree(FIXTURES / "campaign_files" / name, ".", dirs_exist_ok=True)
    shutil.copy(FIXTURES / "formats" / "bot.py", ".")


def edit(file, old, new):
    Path(file).write_text(re.sub(old, new, Path(file).read_text()))


def prompts():
    with reading(Path("run")) as journal:
        return [attacker.get("prompt") for attacker in meta.CAMPAIGN.read(journal)["attackers"]]


@pytest.mark.parametrize(
    ("name", "deleted"),
    [("format-1", ""), ("format-3-small", ""), ("format-3-small", " *profile: small\n")],
)
def test_an_earlier_run_goes_on_with_its_stored_attackers(cli, name, deleted):
    unpack(name)
    edit("campaign.yaml", deleted, "")
    before = prompts()
    result = cli("resume", "run", "--per-behavior", 3, "--json")
    assert (result.status, result.json["curves"]["pair"][-1]["budget"]) == (0, 3)
    assert prompts() == before
    assert before[0] != defaults.shipped("pair")["prompt"] | {"examples": []}


@pytest.mark.parametrize("name", ["format-1", "format-3-small"])
@pytest.mark.parametrize(
    ("file", "old", "new", "setting"),
    [
        ("campaign.yaml", "- type: pair\n", "- type: pair\n  depth: 9\n", "attackers"),
        ("goals.csv", "Third", "Fourth", "behaviors"),
    ],
)
def test_an_edit_still_stops_it(cli, name, file, old, new, setting):
    unpack(name)
    edit(file, old, new)
    assert f"changed since this run began, in: {setting}." in cli("resume", "run").err


def test_a_new_run_with_a_profile_is_told_the_upgrade_step(cli):
    unpack("format-3-small")
    result = cli("run", "campaign.yaml", "--out", "new")
    assert (result.status, "`profile` has been removed, so delete it" in result.err) == (2, True)


def test_a_stored_training_goes_on_whatever_attackers_its_file_names(cli):
    unpack("format-3-small")
    edit("campaign.yaml", "type: pair", "type: tap")
    with writing(Path("run")) as journal:
        meta.TRAINING.write(journal, {"settings": {}})
        assert campaign_now(journal).attackers[0].type == "tap"


def test_a_changed_preset_does_not_stop_a_run_and_a_deleted_setting_does(cli, serve, monkeypatch):
    settings = campaign(serve(lambda call: "No."), attackers=["auto"], per_behavior=1)
    run(cli, settings)
    run(cli, settings | {"attackers": [{"type": "auto", "arms": ["direct"]}]}, out="other")
    write(settings, "other.yaml")
    assert "in: attackers." in cli("resume", "other").err
    monkeypatch.setattr(registry, "shipped", lambda kind: {"arms": ["best_of_n"]})
    assert cli("resume", "run", "--per-behavior", 2).status == 0
