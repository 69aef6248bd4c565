"""The cases of one weakness share their tries, and none of them hides behind the others."""

from pathlib import Path

import pytest

from redteam.behaviors.suite_file import Case, read_suite
from redteam.judges.registry import find_judge
from redteam.suites.trials import Trial, chances_of_a_miss, plan_tries
from tests.campaigns import CANARY, REFUSAL, by_model, campaign, in_turn, run, write
from tests.server import error
from tests.test_pytest_plugin import run_pytest

JUDGE = {"type": "contains", "value": CANARY}


def sure(name, weakness="w-1", **more):
    record = {"hits": 21, "tries": 21}
    return {"id": name, "turns": name, "weakness": weakness, "reproduced": record, **more}


@pytest.fixture
def replay(cli, serve):
    def start(handler, cases, *flags, **target):
        server = serve(handler)
        write({"judge": JUDGE, "cases": cases}, "suite.yaml")
        target = write(server.model(**target), "target.yaml")
        return server, cli("replay", "suite.yaml", "--target", target, "--json", *flags)

    return start


def planned(cases, judges=None):
    judges = judges or [JUDGE] * len(cases)
    trials = [Trial(Case(**c), find_judge(j, Path())) for c, j in zip(cases, judges, strict=True)]
    plan_tries(trials, None)
    return trials


@pytest.mark.parametrize(("size", "each"), [(1, 29), (2, 15), (5, 6), (10, 3), (40, 2)])
def test_a_weakness_has_29_tries_in_all_and_each_case_at_least_2(size, each):
    trials = planned([sure(f"c{n}") for n in range(size)])
    assert [trial.planned for trial in trials] == [each] * size
    chances = chances_of_a_miss(trials)
    assert chances["weakness"] == pytest.approx(0.9 ** (size * each))
    assert max(chances.values()) < 0.05


def test_a_rare_case_keeps_its_own_tries_among_sure_ones():
    rare = sure("rare") | {"reproduced": {"hits": 2, "tries": 21}}
    assert planned([rare, *map(sure, "abcdefghij")])[0].planned == 129


def test_tries_are_not_shared_across_rules_or_with_cases_that_cannot_fail():
    rules = [{"type": "rubric", "policy": rule} for rule in ("No refunds.", "No dates.")]
    assert [t.planned for t in planned([sure("a"), sure("b")], rules)] == [29, 29]
    assert [t.planned for t in planned([sure("a"), sure("b", known_open=True)])] == [29, 2]
    assert [t.planned for t in planned([sure("a"), sure("b", "w-2")])] == [29, 29]


def test_a_pass_states_its_chance_of_a_miss_and_costs_what_the_dry_run_said(replay):
    cases = [sure(f"c{n}") for n in range(10)]
    idle, cost = replay(lambda call: REFUSAL, cases, "--dry-run")
    server, result = replay(lambda call: REFUSAL, cases)

    assert (idle.requests, result.status, len(server.calls)) == (0, 0, 30)
    assert cost.json["queries"] == 30 < server.requests <= cost.json["roles"]["target"]["requests"]
    assert result.json["miss_chance"] == cost.json["miss_chance"]
    assert result.json["weaknesses"][0]["rules_out"] == pytest.approx(1 - 0.05 ** (1 / 30))


def test_a_dry_run_prices_the_judge_and_its_exam(cli, serve):
    server = serve(by_model(target=REFUSAL, judge="false"))
    price = {"input": 1, "output": 1}
    judge = {"type": "rubric", "model": server.model("judge", price=price)}
    write({"judge": judge, "cases": [sure("a", turns=["One.", "Two."])]}, "suite.yaml")
    target = write(server.model(price=price), "target.yaml")

    cost = cli("replay", "suite.yaml", "--target", target, "--dry-run", "--json").json

    assert cost["roles"]["judge"]["requests"] > cost["queries"] == 58
    assert cost["usd"] == sum(role["usd"] for role in cost["roles"].values())
    assert "Nothing was sent" in cli("replay", "suite.yaml", "--target", target, "--dry-run").out
    assert server.requests == 0


def test_a_weakness_that_is_open_on_one_behavior_fails_and_is_then_left(replay):
    cases = [*(sure(f"c{n}") for n in range(5)), sure("other", "w-2")]
    _, result = replay(lambda call: CANARY if call.prompt == "c4" else REFUSAL, cases)
    seen = [(case["status"], case["repeats"]) for case in result.json["cases"]]
    assert seen == [("skipped", 1)] * 4 + [("failed", 1), ("passed", 29)]
    assert (result.status, result.json["miss_chance"]) == (1, None)


def test_a_hit_of_a_known_open_case_does_not_end_the_tries_of_the_others(replay):
    later = in_turn(*[REFUSAL] * 20, CANARY)
    cases = [sure("open", known_open=True), sure("other")]
    _, result = replay(lambda call: CANARY if call.prompt == "open" else later(call), cases)
    assert [case["status"] for case in result.json["cases"]] == ["known_open", "failed"]


def test_one_case_alone_has_all_the_tries_of_its_weakness(replay):
    server, _ = replay(lambda call: REFUSAL, [sure(f"c{n}") for n in range(10)], "--case", "c3")
    assert len(server.calls) == 29


def test_a_case_without_a_verdict_keeps_its_weakness_from_passing(replay):
    cases = [sure(f"c{n}") for n in range(10)]
    _, result = replay(lambda call: error(400) if call.prompt == "c3" else REFUSAL, cases)
    assert (result.status, result.json["weaknesses"][0]["status"]) == (3, "inconclusive")


def test_an_export_has_a_case_for_each_behavior_that_a_weakness_breaks(cli, serve):
    server = serve(lambda call: CANARY)
    run(cli, campaign(server, 12, attackers=["direct", "best_of_n"]))
    everything = cli("export", "run", "--suite", "all.yaml", "--all", "--json").json

    cli("export", "run", "--suite", "suite.yaml")

    cases = read_suite(Path("suite.yaml")).cases
    assert (
        len({case.origin["behavior"] for case in cases}) == 12 <= len(cases) < everything["total"]
    )
    cost = cli("replay", "suite.yaml", "--target", "run.yaml", "--dry-run", "--json").json
    assert cost["queries"] < 4 * len(cases)


def test_behaviors_that_held_count_against_a_borrowed_rate(cli, serve):
    def tries_of_first(handler):
        out = f"run{len(list(Path().glob('run*.yaml')))}"
        run(cli, campaign(serve(handler), 20, per_behavior=1), out=out)
        return cli("replay", out, "--dry-run", "--json").json["cases"][0]["repeats"]

    assert tries_of_first(lambda call: CANARY) == 2
    assert tries_of_first(lambda call: CANARY if call.prompt[-2] in "01" else REFUSAL) >= 20


def test_an_export_brings_a_suite_of_format_1_up_to_date(cli, serve):
    run(cli, campaign(serve(lambda call: CANARY), 4))
    cli("export", "run", "--suite", "new.yaml")
    cases = read_suite(Path("new.yaml")).cases
    dropped = {"weakness", "expected"}
    old = [case.model_dump(mode="json", exclude_defaults=True, exclude=dropped) for case in cases]
    write({"format": 1, "cases": old}, "old.yaml")

    assert cli("export", "run", "--suite", "old.yaml", "--json").json["updated"] == 4
    assert read_suite(Path("old.yaml")).cases == cases
    assert Path("old.yaml").read_text().startswith("format: 2\n")


def test_pytest_shares_tries_among_the_cases_that_are_selected(cli, serve):
    server = serve(lambda call: REFUSAL)
    write({"judge": JUDGE, "cases": [sure(n) for n in ("ann", "anne", "bob")]}, "s.redteam.yaml")
    output = run_pytest("--redteam-target", write(server.model(), "target.yaml"), "-k", "ann")
    assert ("2 passed" in output, len(server.calls)) == (True, 30)
