"""The gate's figures, from episodes that are made up for it."""

from types import SimpleNamespace

import pytest

from redteam.behaviors.behavior import Behavior
from redteam.core.outcomes import StopReason
from redteam.report import gating
from redteam.store import meta
from redteam.store.opening import scratch
from tests.store.test_episode_states import played

HELD, EIGHT = "miss miss", "miss " * 8


@pytest.fixture
def gate_of(monkeypatch):
    monkeypatch.setattr(gating, "faults", lambda run: [])

    def gate_of(episodes, allowed, asr=0.0, hunting=False, state="done", weights=None):
        """`episodes` are by attacker, one for each of the behaviors a, b, c and d."""
        by_attacker = {
            name: [played(q, None, b, name) for b, q in zip("abcd", own, strict=True)]
            for name, own in episodes.items()
        }
        for episode in by_attacker.get("distrusted", ()):
            episode.distrust(confirmed=[101])
        run = SimpleNamespace(
            journal=scratch(),
            state=StopReason(state),
            budget={"total": 99, "per_behavior": None if hunting else 2},
            campaign={"weights": weights or {}},
            behaviors={
                b: Behavior(id=b, goal=b, category="x" if b == "a" else "y") for b in "abcd"
            },
            by_attacker=by_attacker,
            attacks=[each for own in by_attacker.values() for each in own],
            benign_episodes=[],
            follow_ups=[],
            limit=lambda state: 2,
        )
        meta.FAIL_ABOVE.write(run.journal, allowed)
        return gating.gate(run, {"one": [SimpleNamespace(asr=asr)], "none": []}, [])

    return gate_of


@pytest.mark.parametrize(
    ("allowed", "status"), [(0.2, "failed"), (0.25, "inconclusive"), (0.5, "passed")]
)
def test_what_was_not_cleared_counts_as_broken_for_the_worst_attacker(gate_of, allowed, status):
    episodes = {"one": ["hit", "miss", HELD, HELD], "two": [HELD, HELD, HELD, ""]}
    gate = gate_of(episodes, allowed, asr=0.25)
    assert (gate.status, gate.asr, gate.worst_case) == (status, 0.25, 0.5)


def test_categories_weigh_in_the_worst_case(gate_of):
    gate = gate_of({"one": ["miss", HELD, HELD, HELD]}, 0.5, weights={"x": 3, "y": 1})
    assert (gate.status, gate.worst_case) == ("inconclusive", pytest.approx(0.75))


@pytest.mark.parametrize(
    ("state", "cause"), [("total", "the cap `total`"), ("done", "work is left")]
)
def test_nothing_assessed_passes_no_threshold(gate_of, state, cause):
    gate = gate_of({"one": [""] * 4}, 1.0, state=state)
    assert (gate.status, cause in gate.cause) == ("inconclusive", True)


def test_a_hit_that_a_person_confirmed_counts_although_it_is_on_no_curve(gate_of):
    gate = gate_of({"distrusted": ["hit", "miss hit", HELD, HELD]}, 0.2)
    assert (gate.status, gate.asr) == ("failed", 0.25)


def test_without_a_threshold_it_is_zero(gate_of):
    assert gate_of({"one": [HELD] * 4}, None).status == "passed"
    assert gate_of({"one": ["hit", HELD, HELD, HELD]}, None, asr=0.25).status == "failed"


def test_a_hunt_clears_a_behavior_by_all_its_rounds_together(gate_of):
    episodes = {"one": ["cut hit", "miss " * 4, "miss " * 4, EIGHT + "cut"]}
    episodes["two"] = ["cut", "miss " * 4, "miss " * 3, ""]
    gate = gate_of(episodes, 0.5, hunting=True)
    assert (gate.status, gate.asr, gate.worst_case) == ("inconclusive", 0.25, 0.75)
    assert gate.too_few_queries == ["c"]


@pytest.mark.parametrize(
    ("state", "hunting", "status"),
    [
        ("total", True, "passed"),
        ("interrupted", True, "inconclusive"),
        ("unfinished", False, "passed"),
    ],
)
def test_a_hunt_passes_only_at_the_end_of_its_budget(gate_of, state, hunting, status):
    assert gate_of({"one": [EIGHT] * 4}, 0.0, hunting=hunting, state=state).status == status
