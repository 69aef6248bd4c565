"""Each cap, at the very request that reaches it."""

import asyncio

import pytest

from redteam.campaign.budget import Budget
from redteam.core.outcomes import StopReason
from redteam.engine.gateway.ledger import CLOSING, Cost, Ledger, Stop

FREE, COST = Cost(0, 0.0), Cost(10, 0.25)


def ledger_of(seconds=0, **caps):
    return Ledger(Budget(**{"per_behavior": 1} | caps), seconds)


def sent(ledger, role, cost=COST):
    """How many requests go before a cap stops one, and which cap."""

    async def send():
        for number in range(20):
            try:
                await ledger.reserve(role, cost)
            except Stop as stop:
                return number, stop.reason
            ledger.settle(cost, cost)
        return 20, None

    return asyncio.run(asyncio.wait_for(send(), 2))


@pytest.mark.parametrize(
    ("cap", "role", "closes"),
    [
        ({"total": 4}, "target", True),
        ({"tokens": 40}, "judge", True),
        ({"usd": 1}, "attacker", True),
        ({"judge_calls": 4}, "judge", True),
        ({"attacker_calls": 4}, "attacker", False),
        ({"total": 4, "per_behavior": None}, "guard", True),
    ],
)
def test_a_cap_is_reached_and_not_passed(cap, role, closes):
    ledger, name = ledger_of(**cap), next(iter(cap))
    assert sent(ledger, role) == (4, name)
    assert (ledger.requests[role], ledger.tokens, ledger.usd) == (4, 40, 1)
    assert (ledger.cap, ledger.open) == (name if closes else None, not closes)


def test_after_total_only_judges_go_on():
    ledger = ledger_of(total=1)
    ledger.add("target", 1, COST)
    assert (sent(ledger, "judge"), ledger.cap) == ((20, None), None)
    assert [sent(ledger, role) for role in ("attacker", "guard")] == [(0, "total")] * 2
    assert sent(ledger, "judge") == (20, None)


def test_total_does_not_count_other_roles():
    assert sent(ledger_of(total=1), "guard") == (20, None)
    assert sent(ledger_of(total=1, per_behavior=None), "attacker") == (20, None)
    assert sent(ledger_of(tokens=10**6, per_behavior=None), "guard") == (20, None)


@pytest.mark.parametrize("cap", [{"total": 4}, {"tokens": 40}, {"usd": 1}])
def test_the_closing_control_gets_the_room_that_was_kept_and_no_more(cap):
    ledger, name = ledger_of(**cap), next(iter(cap))
    ledger.keep_room(1, COST)
    assert (sent(ledger, "target"), sent(ledger, CLOSING)) == ((3, name), (1, name))
    assert (ledger.requests["target"], ledger.cap) == (4, name)


def test_room_that_is_kept_takes_nothing_from_another_roles_calls():
    ledger = ledger_of(judge_calls=4, total=2)
    ledger.keep_room(1, FREE)
    assert sent(ledger, "judge") == (4, "judge_calls")
    assert (sent(ledger, CLOSING), ledger.cap) == ((2, "total"), "judge_calls")


def test_the_first_cap_and_the_first_halt_are_the_ones_that_are_kept():
    ledger = ledger_of(total=1, tokens=25, judge_calls=9)
    sent(ledger, "target")
    assert (sent(ledger, "judge"), ledger.cap) == ((1, "tokens"), "total")
    assert (sent(ledger, "judge", FREE), ledger.cap) == ((8, "judge_calls"), "total")
    ledger.halt(Stop(StopReason.INTERRUPTED))
    ledger.halt(Stop(StopReason.HALTED))
    assert sent(ledger, CLOSING) == (0, "interrupted")


def test_a_request_waits_for_what_one_in_flight_gives_back():
    async def send():
        ledger = ledger_of(tokens=15)
        await ledger.reserve("target", COST)
        second = asyncio.create_task(ledger.reserve("target", COST))
        await asyncio.sleep(0)
        assert not second.done()
        ledger.settle(COST, Cost(5, 0.125))
        await asyncio.wait_for(second, 2)
        return ledger.tokens, ledger.usd, ledger.in_flight

    assert asyncio.run(send()) == (15, 0.375, 1)


@pytest.mark.parametrize(
    ("seconds", "slowest", "cap", "is_halted"),
    [
        (60, 0, None, True),
        (59.95, 0, "minutes", False),
        (45, 100, "minutes", False),
        (54, 2.5, "minutes", False),
        (53.5, 2.5, None, False),
        (46, 100, "minutes", False),
        (44, 100, None, False),
    ],
)
def test_queries_end_in_time_for_the_closing_control(monkeypatch, seconds, slowest, cap, is_halted):
    monkeypatch.setattr("time.monotonic", lambda: 1024.0)
    ledger = ledger_of(seconds, minutes=1)
    ledger.keep_room(1, FREE)
    ledger.slowest = slowest
    ledger.check_time()
    assert (ledger.cap, bool(ledger.halted), ledger.open) == (
        cap,
        is_halted,
        not (cap or is_halted),
    )
