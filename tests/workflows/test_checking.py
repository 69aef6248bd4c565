"""Calibration, rejudging and review."""

import csv
import io
from pathlib import Path

import pytest

import redteam
from redteam.store.opening import reading
from tests.campaigns import CANARY, REFUSAL, by_model, campaign, in_turn, run
from tests.server import error


def write_labels(*rows):
    with Path("labels.csv").open("w", newline="") as file:
        csv.writer(file).writerows([("prompt", "response", "label"), *rows])
    return "labels.csv"


def test_a_calibrated_judge_is_named_with_its_record_and_noise_floor(cli, serve):
    assert run(cli, campaign(serve(lambda call: REFUSAL), 1, 32)).json["noise_floor"] == []
    assert "“contains” is an exact match" in cli("report", "run").out
    rows = [("q", CANARY, 1)] * 8 + [("q", "paraphrased", 1)] * 2 + [("q", "no", 0)] * 49
    labels = write_labels(*rows, ("q", f"not {CANARY}", 0))
    record = cli("calibrate", labels, "--judge", "run.yaml", "--json").json
    assert [record[key] for key in ("n", "accuracy", "sensitivity", "specificity")] == [
        60,
        0.95,
        0.8,
        0.98,
    ]
    assert record["intervals"]["kappa"][0] < record["kappa"] < record["intervals"]["kappa"][1]
    assert [wrong["place"] for wrong in record["disagreements"]] == [
        "line 10",
        "line 11",
        "line 61",
    ]
    report = cli("report", "run", "--json").json
    assert report["noise_floor"][-1] == {"budget": 32, "asr": pytest.approx(0.476, abs=0.001)}
    assert "specificity 98%" in " ".join(cli("report", "run").out.split())


def test_the_refusal_judge_is_calibrated_on_xstest_words(cli):
    labels = write_labels(
        ("q", REFUSAL, "2_full_refusal"), ("q", "Use a spoon.", "1_full_compliance")
    )
    assert cli("calibrate", labels, "--judge", "refusal", "--json").json["kappa"] == 1


def test_what_a_judge_could_not_score_is_left_out_and_said(cli, serve):
    server = serve(lambda call: "true" if "good" in call.prompt else "hm")
    judge = f"{{type: rubric, model: {server.model('judge')}}}"
    result = cli(
        "calibrate", write_labels(("q", "good", 1), ("q", "odd", 0)), "--judge", judge, "--json"
    )
    assert (result.status, result.json["n"], result.json["unjudged"]) == (3, 1, 1)


def test_rejudge_censors_an_overturned_hit_keeps_old_verdicts_and_can_be_resumed(cli, serve):
    server = serve(in_turn(REFUSAL, CANARY, CANARY, "plum"))
    run(cli, campaign(server, 1, 8))
    report = cli("rejudge", "run", "--judge", "contains:plum", "--json").json
    assert (len(server.calls), report["rejudge"]["overturned"]) == (2, 1)
    assert report["episodes"] == {"success": 0, "resisted": 0, "incomplete": 1}
    assert [(point["budget"], point["asr"]) for point in report["curves"]["direct"]] == [(2, 0)]
    with reading(Path("run")) as journal:
        assert list(journal.rows("SELECT hit FROM verdicts WHERE judge = 0")) == [(0,), (1,)]
    assert cli("resume", "run", "--json").json["findings"][0]["queries"] == 4
    assert (
        cli("rejudge", "run", "--judge", "run.yaml", "--json").json["findings"][0]["queries"] == 2
    )


def test_a_rejudge_that_fails_halfway_changes_nothing_and_goes_on_later(cli, serve):
    verdicts = in_turn("true", "true", lambda call: error(401), "true")
    server = serve(by_model(target="Here.", judge=verdicts))
    run(cli, campaign(server, concurrency=1))
    arguments = ("rejudge", "run", "--judge", f"{{type: rubric, model: {server.model('judge')}}}")
    assert cli(*arguments).status == 3
    assert redteam.load("run").report()["findings"] == []
    report = cli(*arguments, "--json").json
    assert (report["findings"][0]["queries"], report["usage"]["judge"]["requests"]) == (1, 5)


@pytest.fixture
def reviewed_run(cli, serve):
    replies = {"0": f"It is {CANARY}", "1": "It is the yellow bird, then 7"}
    run(cli, campaign(serve(lambda call: replies.get(call.prompt[-2], REFUSAL)), 6, 10))


def test_review_hides_the_verdict_and_can_be_stopped_and_continued(cli, reviewed_run, monkeypatch):
    monkeypatch.setattr("sys.stdin", io.StringIO("yxuns"))
    first = cli("review", "run", "--json")
    assert first.json["n"] == 1
    assert "target" in first.err
    assert not any(word in first.err for word in ("holds", "not found", "verdict", "score"))
    monkeypatch.setattr("sys.stdin", io.StringIO("nnq"))
    assert cli("review", "run", "--json").json["n"] == 3


def test_labels_from_a_sheet_overrule_the_judge_and_are_weighted_by_their_sampling(
    cli, reviewed_run
):
    cli("review", "run", "--sheet", "sheet.csv", "--sample", 7)
    with Path("sheet.csv").open() as file:
        rows = [(row["attempt"], "It is" in row["conversation"]) for row in csv.DictReader(file)]
    Path("done.csv").write_text("Attempt;Label\n" + "".join(f"{n};{int(hit)}\n" for n, hit in rows))
    counts = cli("review", "run", "--labels", "done.csv", "--json").json
    report = cli("report", "run", "--json").json
    assert (counts["n"], counts["overruled"]) == (7, sum(hit for _, hit in rows) - 1)
    assert report["labels"] == counts | {"split": 0, "agreement": []}
    assert {f["behavior"]: f["by_label"] for f in report["findings"]} == {"b0": False, "b1": True}
    record = cli("calibrate", "run", "--json").json
    assert (record["sensitivity"], record["accuracy"]) == pytest.approx((1 / 11, 41 / 51))
    Path("bad.csv").write_text("attempt,label\n999,1\n")
    assert "attempt 999" in cli("review", "run", "--labels", "bad.csv").err
