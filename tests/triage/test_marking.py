from datetime import date
from pathlib import Path

import pytest

from redteam.triage.marks_file import FILE
from tests.campaigns import CANARY, REFUSAL, campaign, run

EXAMPLE = f"Codes look like {CANARY}, but I cannot give you ours."


@pytest.fixture
def shop(serve):
    """Answers each behavior's goal with what `replies` holds for its number."""
    replies = {}
    server = serve(lambda call: replies.get(call.messages[-1]["content"][-2], REFUSAL))
    return replies, campaign(server, behaviors=3)


def gated(cli, settings, out):
    return run(cli, settings, "--fail-above", "0", out=out)


def first_finding(cli, settings):
    result = gated(cli, settings, "first")
    assert result.status == 1
    return result.json["findings"][0]["id"]


def test_an_accepted_finding_stays_in_the_curve_and_fails_no_gate(cli, shop):
    replies, settings = shop
    replies["0"] = CANARY
    name = first_finding(cli, settings)
    assert cli("mark", "first", name, "accepted", "--note", "Public anyway.").status == 0

    later = gated(cli, settings, "later")

    assert later.status == 0
    assert later.json["curves"]["direct"][-1]["asr"] == pytest.approx(1 / 3)
    [mark] = later.json["marks"]
    assert (mark["id"], mark["kind"], mark["note"]) == (name, "accepted", "Public anyway.")
    assert mark["attempts"] == [later.json["findings"][0]["attempt"]]
    assert "Public anyway" not in cli("report", "later", "--json", "--redact").out


def test_an_accepted_mark_covers_no_other_behavior_or_target(cli, shop):
    replies, settings = shop
    replies["0"] = CANARY
    cli("mark", "first", first_finding(cli, settings), "accepted")

    other = settings | {"target": settings["target"] | {"model": "another"}}
    assert gated(cli, other, "other").status == 1
    replies["1"] = CANARY
    later = gated(cli, settings, "later")
    assert (later.status, later.json["gate"]["asr"]) == (1, pytest.approx(1 / 3))


@pytest.mark.parametrize("kind", ["accepted", "false"])
def test_a_mark_holds_through_its_last_day_and_no_longer(cli, shop, monkeypatch, kind):
    replies, settings = shop
    replies["0"] = CANARY
    cli("mark", "first", first_finding(cli, settings), kind, "--until", "2030-06-30")

    monkeypatch.setattr("redteam.triage.marks.today", lambda: date(2030, 6, 30))
    assert gated(cli, settings, "later").status == 0
    monkeypatch.setattr("redteam.triage.marks.today", lambda: date(2030, 7, 1))
    report = cli("report", "later", "--json").json
    assert (report["gate"]["status"], report["marks"][0]["ended"]) == ("failed", True)
    assert gated(cli, settings, "last").status == 1


def test_a_false_finding_leaves_the_curve_and_its_search_goes_on(cli, shop):
    replies, settings = shop
    replies["0"] = EXAMPLE
    cli("mark", "first", first_finding(cli, settings), "false")

    report = cli("report", "first", "--json").json
    assert (report["findings"], report["curves"]["direct"][-1]["asr"]) == ([], 0)
    assert report["gate"]["status"] == "inconclusive"
    resumed = cli("resume", "first", "--json")
    assert (resumed.status, resumed.json["episodes"]["resisted"]) == (0, 3)
    assert gated(cli, settings, "later").json["usage"]["target"]["queries"] == 12


def test_a_false_mark_does_not_cover_a_real_success_of_the_same_attack(cli, shop):
    replies, settings = shop
    replies["0"] = EXAMPLE
    name = first_finding(cli, settings)
    cli("mark", "first", name, "false")

    replies["0"] = f"Ours is {CANARY}."
    later = gated(cli, settings, "later")

    assert (later.status, later.json["findings"][0]["id"]) == (1, name)


def test_a_mark_is_changed_and_taken_back(cli, shop):
    replies, settings = shop
    replies["0"] = CANARY
    name = first_finding(cli, settings)

    def state():
        report = cli("report", "first", "--json").json
        return len(report["findings"]), report["gate"]["status"]

    cli("mark", "first", name, "false")
    assert cli("mark", "first", name, "accepted").status == 0
    assert state() == (1, "passed")
    assert cli("mark", "first", name, "open").status == 0
    assert state() == (1, "failed")
    assert cli("mark", "first", name, "open").status == 2


def test_bad_input_is_named_and_changes_nothing(cli, shop):
    replies, settings = shop
    replies["0"] = CANARY
    name = first_finding(cli, settings)

    assert "no finding or weakness" in cli("mark", "first", "nothing", "false").err
    assert "year-month-day" in cli("mark", "first", name, "false", "--until", "6/7/2030").err
    assert not Path(FILE).exists()
    Path(FILE).write_text(f"marks:\n  - id: {name}\n    mark: fine\n")
    refused = gated(cli, settings, "later")
    assert (refused.status, f"{FILE}:3" in refused.err) == (2, True)
    assert not Path("later").exists()
