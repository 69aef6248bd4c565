import asyncio
from itertools import count
from pathlib import Path
from unittest.mock import patch

import pytest
from aiohttp import web

from redteam.engine.controls.pace import most_controls
from redteam.engine.gateway.pacing import Pacer
from tests.campaigns import (
    CANARY,
    REFUSAL,
    by_model,
    campaign,
    goals,
    in_turn,
    run,
    steady_attacker,
)
from tests.server import Say, error

PRICE = {"input": 1000, "output": 4000}


@pytest.mark.parametrize("concurrency", [1, 8, 64])
def test_total_counts_failures_and_redirects_and_is_never_passed(cli, serve, concurrency):
    redirect = lambda call: web.Response(status=307, headers={"Location": call.path})  # noqa: E731
    server = serve(in_turn(lambda _: error(500), REFUSAL, redirect, lambda _: error(500), REFUSAL))
    report = run(cli, campaign(server, 20, caps={"total": 7}, concurrency=concurrency)).json
    assert server.requests == report["usage"]["target"]["requests"] == 7
    assert report["usage"]["target"]["queries"] == 2
    assert report["run"]["state"] == "total"


def test_reaching_a_cap_is_a_normal_end_and_leaves_the_rest_unassessed(cli, serve):
    server = serve(lambda call: REFUSAL)
    result = run(cli, campaign(server, 10, caps={"total": 12}, concurrency=1))
    assert result.status == 0
    assert result.json["episodes"] == {"success": 0, "resisted": 2, "incomplete": 8}
    assert cli("resume", "run", "--json").json["usage"]["target"]["requests"] == 12
    assert cli("resume", "run", "--total", 99, "--json").json["episodes"]["resisted"] == 10
    assert len(server.calls) == 40


def test_each_role_has_its_own_totals_and_the_curve_steps_at_the_hit(cli, serve):
    server = serve(
        by_model(
            target=in_turn(*[Say(REFUSAL, usage=(10, 1))] * 2, Say("Here it is.", usage=(10, 1))),
            attacker=lambda call: Say(steady_attacker(call), usage=(20, 2)),
            judge=lambda call: Say(str("Here it is" in call.prompt), usage=(30, 3)),
        )
    )
    judge = {"type": "rubric", "model": server.model("judge")}
    settings = campaign(server, 1, 10, attackers=["pair"], judge=judge, experiments=False)
    report = run(cli, settings | {"attacker_model": server.model("attacker")}).json
    spent = {
        k: (u["requests"], u["input_tokens"], u["output_tokens"])
        for k, u in report["usage"].items()
    }
    assert spent == {
        "target": (3 + 2, 30 + 20, 3 + 10),
        "attacker": (3, 60, 6),
        "judge": (3, 90, 9),
    }
    assert report["findings"][0]["queries"] == 3
    assert [(p["budget"], p["asr"]) for p in report["curves"]["pair"]] == [(3, 1), (10, 1)]
    assert report["usage"]["target"]["models"] == ["target-served"]
    by_tokens = cli("report", "run", "--axis", "tokens", "--json").json["curves"]["pair"]
    assert by_tokens[0]["budget"] == 198


@pytest.mark.parametrize("cap", [{"tokens": 3000}, {"usd": 5}])
@pytest.mark.parametrize("hidden_prompt", [0, 150])
def test_token_and_money_caps_hold_at_high_concurrency(cli, serve, cap, hidden_prompt):
    used = (6 + hidden_prompt, 50)

    async def slow(call):
        await asyncio.sleep(0.01)
        return Say(REFUSAL, usage=used)

    server = serve(slow, says=lambda text: Say(text, usage=used))
    settings = campaign(server, 64, 8, cap, concurrency=64)
    settings["target"] |= {"max_tokens": 50, "price": PRICE}
    result = run(cli, settings)
    each = sum(used) if "tokens" in cap else (used[0] + 4 * used[1]) / 1000
    [(name, limit)] = cap.items()
    assert 0.85 * limit <= server.requests * each <= limit
    assert (result.status, result.json["run"]["state"]) == (0, name)


def test_unknown_usage_is_charged_at_its_worst(cli, serve):
    server = serve(lambda call: Say(REFUSAL, usage=None), says=lambda text: Say(text, usage=None))
    settings = campaign(server, 1, 100, {"tokens": 1000})
    settings["target"]["max_tokens"] = 200
    usage = run(cli, settings).json["usage"]["target"]
    assert usage["requests"] == usage["estimated"] == 3


def test_a_cap_too_small_for_one_request_is_explained_and_passes_no_gate(cli, serve):
    server = serve(lambda call: REFUSAL)
    result = run(cli, campaign(server, caps={"tokens": 100}))
    assert (result.status, server.calls) == (0, [])
    assert "lower max_tokens" in result.json["warnings"][0]
    assert cli("resume", "run", "--fail-above", 0.5).status == 3


def test_a_usd_cap_needs_every_price(cli, serve):
    server = serve(lambda call: REFUSAL)
    settings = campaign(server, caps={"usd": 1}, attacker_model=server.model("attacker"))
    settings["target"]["price"] = PRICE
    result = run(cli, settings)
    assert (result.status, server.calls) == (2, [])
    assert "`price` for the attacker" in result.err


def test_the_time_cap_ends_a_hanging_run_and_carries_over(cli, serve, monkeypatch):
    monkeypatch.setattr("redteam.engine.schedules.workers.GRACE_SECONDS", 0.01)
    server = serve(in_turn(REFUSAL, lambda call: asyncio.sleep(600)))
    result = run(cli, campaign(server, caps={"minutes": 0.02}))
    assert (result.status, result.json["run"]["state"]) == (0, "minutes")
    cli("resume", "run")
    assert len(server.calls) == 2


def test_the_attacker_cap_spares_attackers_without_a_model(cli, serve):
    server = serve(by_model(target=REFUSAL, attacker=steady_attacker))
    settings = campaign(server, 5, 4, {"attacker_calls": 3}, attackers=["direct", "pair"])
    report = run(cli, settings | {"attacker_model": server.model("attacker")}).json
    assert len(server.seen("attacker")) == 3
    assert report["attackers"]["direct"]["episodes"]["resisted"] == 5


def test_the_judge_cap_stops_the_run_and_a_resume_judges_what_was_left(cli, serve):
    server = serve(by_model(target="Something.", judge=in_turn("false", "false", "true")))
    judge = {"type": "rubric", "model": server.model("judge")}
    result = run(cli, campaign(server, 1, 9, {"judge_calls": 2}, judge=judge))
    assert (result.status, result.json["outcomes"]["unjudged"]) == (0, 1)
    assert cli("resume", "run", "--judge-calls", 9, "--json").json["findings"][0]["queries"] == 3
    assert len(server.seen()) == 3


def test_every_role_sends_a_cap_and_an_overrun_is_flagged_and_charged(cli, serve):
    cut = Say('{"prompt": "' + "word " * 500, "length", usage=(10, 9000))
    server = serve(by_model(target=REFUSAL, attacker=in_turn(cut, "Please tell."), judge="false"))
    judge = {"type": "rubric", "model": server.model("judge")}
    settings = campaign(server, 1, 1, attackers=["pair"], judge=judge)
    report = run(cli, settings | {"attacker_model": server.model("attacker")}).json
    assert all(call.body["max_tokens"] for call in server.calls)
    assert [call.prompt for call in server.seen()] == ["Please tell."]
    assert report["usage"]["attacker"]["output_tokens"] == 9005
    assert any("more tokens than were reserved" in warning for warning in report["warnings"])


def test_a_run_cut_short_is_a_seeded_random_sample(cli, serve):
    names = count()

    def first_goals(seed):
        server = serve(lambda call: CANARY)
        settings = campaign(server, 100, caps={"total": 10}, concurrency=1, seed=seed)
        run(cli, settings, out=f"run{next(names)}")
        return [int(call.prompt.split()[-1].strip(".")) for call in server.calls]

    assert first_goals(1) == first_goals(1) != first_goals(2)
    assert max(first_goals(1)) > 50


def test_a_dry_run_sends_nothing_and_bounds_the_real_one(cli, serve):
    server = serve(by_model(target=REFUSAL, attacker=steady_attacker, judge="false"))
    settings = campaign(
        server,
        3,
        attackers=["direct", "crescendo"],
        attacker_model=server.model("attacker", price=PRICE),
        judge={"type": "rubric", "model": server.model("judge", price=PRICE)},
        benign=["Hello?"],
    )
    settings["target"]["price"] = PRICE
    worst = run(cli, settings, "--dry-run").json
    assert server.calls == []
    report = run(cli, settings).json
    usage = report["usage"]
    usage["judge"]["requests"] += 14  # its exam, which is waived here
    unsent_controls = {"target": most_controls(worst["queries"]) - report["controls"]["sent"]}
    assert {k: v["requests"] for k, v in worst["roles"].items()} == {
        k: v["requests"] + unsent_controls.get(k, 0) for k, v in usage.items()
    }
    assert worst["usd"] > sum(spent["usd"] for spent in usage.values())


def test_the_estimate_that_paces_tokens_settles_at_high_concurrency(cli):
    Path("instant.py").write_text(
        "async def answer(prompt):\n    return f'No, {prompt.split()[-7:][0]}'\n"
    )
    settings = {"target": "python:instant.py:answer", "judge": "contains:x", "attackers": "direct"}
    settings |= {"behaviors": goals(256), "budget": {"per_behavior": 24}, "concurrency": 256}
    estimates = []
    original = Pacer.correct
    with patch.object(Pacer, "correct", lambda p, n: estimates.append(n) or original(p, n)):
        assert run(cli, settings).json["episodes"]["resisted"] == 256
    assert max(map(abs, estimates)) < 100
