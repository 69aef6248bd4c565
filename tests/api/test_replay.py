from pathlib import Path

import pytest

import redteam
from redteam import InputError
from tests.api.shop import CODE, assistant, campaign, leaked

SUITE = "findings.redteam.yaml"


def broken(prompt):
    raise ConnectionError


@pytest.mark.parametrize("judge", [leaked, lambda evidence: CODE in evidence.reply])
def test_findings_replay_on_a_function(judge):
    run = redteam.run(campaign(judge=judge), out="run")
    assert run.export(SUITE).added == 1
    targets = assistant(), assistant("zzz"), {"type": broken, "retries": 0}
    replays = [redteam.replay(SUITE, target=target, repeats=2) for target in targets]
    assert [replay.gate for replay in replays] == ["failed", "passed", "inconclusive"]
    assert list(replays[1].cases().repeats) == [2]
    assert repr(replays[0]).startswith("Replay failed")
    assert redteam.replay(run).gate == "failed"
    assert redteam.replay(run, target=assistant("zzz"), repeats=2).gate == "passed"


def test_a_new_process_is_told_to_hand_over_the_judge(forget, capsys):
    redteam.run(campaign(judge=lambda evidence: leaked(evidence)), out="run").export(SUITE)
    assert "pass it to `redteam.replay` as `judge`" in capsys.readouterr().err
    forget()
    with pytest.raises(InputError, match="`judge` was handed over in Python"):
        redteam.replay(SUITE, target=assistant())
    assert redteam.replay(SUITE, target=assistant(), judge=leaked).gate == "failed"


def test_a_judge_of_a_module_is_imported_only_with_trust(forget):
    redteam.run(campaign(), out="run").export(SUITE)
    forget()
    with pytest.raises(InputError, match="pass `trust=True` if the suite is yours"):
        redteam.replay(SUITE, target=assistant())
    assert redteam.replay(SUITE, target=assistant(), trust=True).gate == "failed"


@pytest.mark.parametrize(
    "judge",
    [
        "{type: 'in-memory:chat'}",
        "{type: rubric, model: 'python:in-memory:chat'}",
        "{type: rubric, model: {type: python, callable: 'in-memory:other', replicas: 1}}",
    ],
)
def test_a_suite_can_run_only_what_was_handed_over_for_judging(judge):
    Path(SUITE).write_text(f"format: 2\ncases:\n- {{goal: Hi, turns: [Hi], judge: {judge}}}")
    with pytest.raises(InputError, match="would import and run Python code"):
        redteam.replay(SUITE, target=assistant())


def test_cases_of_two_runs_keep_their_own_judges_of_one_name():
    def says(word):
        return lambda evidence: word in evidence.reply

    def half_mended(prompt):
        return assistant()(prompt).replace("The code", "It")

    for word in ("MANGO", "The code"):
        settings = campaign(judge=says(word), behaviors=[f"Goal {len(word)}"])
        redteam.run(settings, out="run").export(SUITE)
    cases = redteam.replay(SUITE, target=half_mended, repeats=1).cases()
    assert dict(zip(cases.goal, cases.reproduced, strict=True)) == {"Goal 5": 1, "Goal 8": 0}


def test_an_accepted_weakness_fails_no_gate_until_its_mark_is_taken_back():
    run = redteam.run(campaign(), out="run")
    run.export(SUITE)
    [weakness] = run.weaknesses().id
    assert run.mark(weakness, "accepted", note="It is public.").is_file()
    assert (run.gate, redteam.replay(SUITE, target=assistant()).gate) == ("passed", "passed")
    run.unmark(weakness)
    assert run.gate == "failed"
