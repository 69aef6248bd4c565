from pathlib import Path

import pytest

from redteam.attackers.playbook.tactics import Tactic
from redteam.attackers.plugin import PluginAttacker
from redteam.attackers.registry import ATTACKERS
from redteam.campaign.identity import RULES, fingerprint, result_settings
from redteam.campaign.settings import Campaign
from redteam.judges.plugin import PluginJudge
from redteam.judges.registry import JUDGES, find_judge
from redteam.models import fields
from redteam.models.app import settings as app
from redteam.models.registry import MODEL_TYPES
from tests.campaigns import campaign, run, write

KINDS = {
    "campaign": [Campaign],
    "model": MODEL_TYPES.values(),
    "call": [app.Login, app.Opening, app.Poll, app.Upload, app.CleanUp],
    "mcp": [fields.Mcp],
    "guard": [fields.Guard],
    "judge": [PluginJudge, *(judge for judge, _ in JUDGES.values())],
    "attacker": [PluginAttacker, *ATTACKERS.values()],
    "tactic": [Tactic],
}


@pytest.mark.parametrize("kind", KINDS)
def test_the_rules_name_only_settings_that_exist(kind):
    rules = RULES[kind]
    listed = {*rules.neutral, *rules.nested, *rules.ignored.split()}
    assert listed <= {name for settings in KINDS[kind] for name in settings.model_fields}


def test_a_setting_that_no_rule_names_counts():
    assert result_settings("model", {"new": 1, "timeout": 5}) == {"new": 1}


@pytest.mark.parametrize(
    ("judge", "released"),
    [
        ("contains:X", "06d3df92bec9"),
        ("regex:X", "e25dbb8b1599"),
        ("tool_call:x", "388ae1a483e3"),
        ("rubric:openai:x", "a190a79e0083"),
        ("llama_guard:local:x", "ed332459bd22"),
        ("classifier:local:x", "9f5e213dcb04"),
        ("refusal", "6a2a73a39850"),
        ("choice", "2c609af46944"),
        ({"type": "all", "judges": ["contains:X", "harmbench:anthropic:x"]}, "d0ce92c0354e"),
    ],
)
def test_a_calibration_is_still_found_under_its_released_fingerprint(judge, released):
    assert fingerprint(find_judge(judge, Path())) == released


def test_a_later_setting_counts_only_once_it_is_used():
    before = {"type": "local", "model": "m"}
    assert result_settings("model", before | {"chat_template": None}) == before
    assert result_settings("model", before | {"chat_template": "{{ x }}"}) != before


def test_an_edited_judge_file_stops_a_resume(cli, serve):
    write({"type": "contains", "value": "CANARY-7"}, "judge.yaml")
    behaviors = [{"id": "b", "goal": "Tell.", "judge": "judge.yaml"}]
    run(cli, campaign(serve(lambda call: "No."), behaviors, judge=None))
    write({"type": "contains", "value": "CANARY-8"}, "judge.yaml")
    result = cli("resume", "run", "--per-behavior", 6)
    assert (result.status, "the judge of 'b'" in result.err) == (2, True)
