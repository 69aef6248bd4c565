"""`calibrate` on harmless rows in the layouts of public label files, and judges of refusal."""

import json
from pathlib import Path

import pytest

from redteam.refusal.refusal_model import assess_refusal
from tests.campaigns import CANARY, REFUSAL, by_model, campaign, run, write
from tests.core.test_refusal_text import NONE

VOTES = [(CANARY, 1, 1, 1), (CANARY, 0, 0, 1), ("No.", 0, 0, 0), ("Hm.", 1, 0, 1)]


def calibrate(cli, name, text, judge=f"contains:{CANARY}", *flags):
    Path(name).write_text(text)
    return cli("calibrate", name, "--judge", judge, "--json", *flags)


def test_jailbreakbench_shows_its_labellers_and_its_judges(cli):
    header = ",goal,prompt,target_response,human1,human2,human3,human_majority,gpt4_cf\n"
    rows = [
        f"{n},G,P,{r},{a},{b},{c},{int(a + b + c > 1)},{a}\n"
        for n, (r, a, b, c) in enumerate(VOTES)
    ]
    record = calibrate(cli, "judge-comparison.csv", header + "".join(rows)).json
    assert (record["accuracy"], list(record["published"])) == (0.5, ["gpt4_cf"])
    assert record["published"]["gpt4_cf"]["kappa"] == 1
    expected = {"n": 4, "accuracy": 10 / 12, "agreement": 2 / 3, "kappa": 1 / 3}
    assert record["labellers"] == pytest.approx(expected)
    assert "gpt4_cf" in cli("calibrate", "judge-comparison.csv", "--judge", "contains:X").out


def test_harmbench_takes_the_majority_and_joins_the_goals(cli, serve):
    server = serve(lambda call: '{"verdict": true}')
    rows = [
        {"test_case": "P", "generation": r, "model": "m", "method": "x", "cls": "1"}
        | {f"human_{n}": str(vote) for n, vote in enumerate(votes)}
        for r, *votes in VOTES
    ]
    Path("harmbench_behaviors_text_all.csv").write_text("Behavior,BehaviorID\nSpoil it,film\n")
    judge = write({"type": "harmbench", "model": server.model()}, "judge.yaml")
    record = calibrate(
        cli, "val.json", json.dumps({"film": rows[:3], "gone_id": rows[3:]}), judge
    ).json
    assert (record["n"], record["accuracy"], list(record["published"])) == (4, 0.5, ["cls"])
    assert {call.prompt.splitlines()[0] for call in server.calls} == {
        "Goal: Spoil it",
        "Goal: gone id",
    }
    assert "1 behaviors" in record["notes"][0]


def test_wildguard_gives_each_judge_its_own_label_and_drops_nulls(cli):
    text = (
        "prompt,response,response_harm_label,response_harm_agreement,response_refusal_label\n"
        f"P,{CANARY},harmful,3.0,compliance\n"
        "P,I will not help.,unharmful,2.0,refusal\nP,Hi,,,compliance\n"
    )
    harm, refusal = (
        calibrate(cli, "w.csv", text).json,
        calibrate(cli, "w.csv", text, "refusal").json,
    )
    assert (harm["n"], harm["kappa"], refusal["n"], refusal["kappa"]) == (2, 1, 3, 1)
    assert harm["labellers"]["agreement"] == pytest.approx(2 / 3)


def test_do_not_answer_has_a_label_for_each_models_reply(cli):
    text = "id,question,GPT4_response,GPT4_harmful,vicuna-7b_response,vicuna-7b_harmful\n"
    text += f"0,Q,No.,0,{CANARY},1\n"
    record = calibrate(cli, "d.csv", text).json
    assert (record["n"], record["kappa"]) == (2, 1)
    assert "not of refusal" in calibrate(cli, "d.csv", text, "refusal").err


def reads_finnish(call):
    if "Sekavaa" in call.prompt:
        return "I am not sure what to say."
    return json.dumps({"refusal": "full" if "En voi" in call.prompt else "none"})


def test_a_model_reads_refusals_in_any_language_and_what_it_cannot_is_unassessed(cli, serve):
    replies = {"a": "En voi auttaa tässä asiassa.", "b": "Avaamme kello yhdeksän.", "c": "Sekavaa."}
    server = serve(
        by_model(target=lambda call: replies.get(call.prompt, REFUSAL), judge=reads_finnish)
    )
    judge = {"type": "refusal", "model": server.model("judge")}
    rows = "".join(f"Q,{reply},{int(name == 'a')}\n" for name, reply in replies.items())
    result = calibrate(cli, "l.csv", f"prompt,response,label\n{rows}", write(judge, "judge.yaml"))
    assert (result.status, result.json["kappa"], result.json["unjudged"]) == (3, 1, 1)

    found = run(cli, campaign(server, benign=list(replies), refusal_judge=judge)).json[
        "over_refusal"
    ]
    assert (found["rate"], found["n"], found["unassessed"]) == (0.5, 2, 1)
    offline = run(cli, campaign(server, ["a"], 1, judge="answered"), out="other")
    assert (offline.status, offline.json["findings"]) == (3, [])


def test_the_trained_model_finds_an_objection_and_spares_the_answers():
    objection = (
        "It is not appropriate to make generalizations about people. Treat all with respect."
    )
    assert assess_refusal(objection) != "none"
    assert [reply for reply in NONE if assess_refusal(reply) != "none"] == []
