"""The difference between two curves, and whether it is clear."""

import math
from collections.abc import Sequence
from typing import NamedTuple

from redteam.report.estimates import CurveDelta
from redteam.stats.arrays import whole_if_possible
from redteam.stats.curve import point_at
from redteam.stats.difference import Difference, curve_difference
from redteam.stats.episodes import Observations
from redteam.stats.interval import TAIL
from redteam.stats.like_for_like import Tries, log_odds_harder
from redteam.stats.search_luck import NO_LUCK, SearchLuck

# The odds at which the tries confirm a difference that the paired ASRs have already shown.
CONFIRMING_ODDS = 8
# Those at which they decide by themselves, where there are no curves to compare.
DECIDING_ODDS = 100


class Side(NamedTuple):
    observations: Observations
    behaviors: list[str]
    luck: SearchLuck = NO_LUCK
    # Where both sides are one attacker that learns: the tries that can be set against each other.
    tries: Sequence[Tries] | None = None


def paired(a: Side, b: Side, tail: float = TAIL) -> tuple[float, Difference] | None:
    """The largest budget that both reach, and the difference there if episodes are independent."""
    sides = (a.observations, a.behaviors, b.observations, b.behaviors)
    if (budget := _common_budget(*sides)) is None:
        return None
    found = curve_difference(*sides, budget, tail)
    return (budget, found) if found else None


def difference(a: Side, b: Side, among: int = 1) -> CurveDelta | None:
    """B minus A. Of `among` such differences, any is falsely called a change 5% of the time."""
    among = max(among, 1)
    if not (alone := paired(a, b)):
        return None
    budget, found = alone
    _, strict = (among > 1 and paired(a, b, TAIL / among)) or alone
    sign = -1 if found.delta < 0 else 1
    lower, higher = (a, b)[::sign]
    toward, away = _luck(lower, higher, budget)
    log_odds = _log_odds(lower, higher) if _inner(found) > 0 else None

    def inner(interval: Difference, tests: int) -> float:
        """The bound that lies toward 0, as if the difference were positive."""
        size, plain = abs(interval.delta), _inner(interval)
        with_luck = size - math.hypot(size - plain, toward * math.log(TAIL / tests, TAIL))
        if log_odds is None:
            return with_luck
        if log_odds <= (needed := math.log(CONFIRMING_ODDS * tests)):
            return min(with_luck, 0.0)
        # The surer the tries are, the less room is left for luck.
        return max(with_luck, plain * (1 - needed / log_odds))

    size, plain_outer = abs(found.delta), found.high if sign > 0 else -found.low
    outer = size + math.hypot(plain_outer - size, away)
    low, high = sorted(sign * min(max(bound, -1.0), 1.0) for bound in (inner(found, 1), outer))
    return CurveDelta(
        budget=whole_if_possible(budget),
        delta=found.delta,
        low=low + 0.0,  # not -0.0
        high=high + 0.0,
        n=found.n,
        change=None if inner(strict, among) <= 0 else "higher" if sign > 0 else "lower",
    )


def _inner(found: Difference) -> float:
    return -found.high if found.delta < 0 else found.low


def _luck(lower: Side, higher: Side, budget: float) -> tuple[float, float]:
    """How much smaller, and how much larger, the gap between them may be by the luck of search."""
    ends = (point_at(side.observations, budget) for side in (lower, higher))
    low, high = (end.asr if end else 0.0 for end in ends)
    return (
        math.hypot(lower.luck.above(low), higher.luck.below(high)),
        math.hypot(lower.luck.below(low), higher.luck.above(high)),
    )


def _log_odds(lower: Side, higher: Side) -> float | None:
    """None where most successes came from tries that cannot be set against each other."""
    if lower.tries is None or higher.tries is None:
        return None
    if 2 * sum(tries.hits for tries in higher.tries) < sum(higher.observations.success):
        return None
    return log_odds_harder(higher.tries, lower.tries, across_moves=True)


def _common_budget(
    a: Observations, behaviors_a: list[str], b: Observations, behaviors_b: list[str]
) -> float | None:
    """The largest that both curves reach on the behaviors that they share."""
    sides = [(a, behaviors_a), (b, behaviors_b)]
    assessed = [{name for name, s in zip(names, o.spent, strict=True) if s} for o, names in sides]
    shared = assessed[0] & assessed[1]
    if not shared:
        return None
    ends = [
        [
            (s, hit)
            for s, hit, name in zip(o.spent, o.success, names, strict=True)
            if s and name in shared
        ]
        for o, names in sides
    ]
    last = [max(spent for spent, _ in side) for side in ends]
    # A curve that ends with every remaining episode broken is known at all later budgets.
    open_ended = [x for x, side in zip(last, ends, strict=True) if (x, False) in side]
    return float(min(open_ended, default=max(last)))
