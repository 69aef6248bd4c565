"""A run's curves: by attacker, by category and for all attackers together."""

import math
from collections import defaultdict
from collections.abc import Container, Hashable, Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from itertools import compress
from typing import Any, Literal

from redteam.core.errors import InputError
from redteam.core.outcomes import EpisodeStatus
from redteam.report.base import Part, Public
from redteam.report.estimates import CurveDelta, CurvePoint, points
from redteam.report.sections.differences import Side, difference
from redteam.report.sections.searches import search_luck
from redteam.stats.curve import any_attacker, point_at
from redteam.stats.episodes import Observations
from redteam.stats.forecast import Declined, forecast
from redteam.stats.search_luck import SearchLuck
from redteam.stats.weights import category_weights
from redteam.store.calls import call_costs
from redteam.store.episodes import EpisodeState
from redteam.store.run import StoredRun

Axis = Literal["queries", "tokens", "usd"]


class Forecasting(Part):
    """Has these fields where a forecast was asked for."""

    forecast: CurvePoint | None = None
    forecast_declined: Public[str | None] = None

    @property
    def was_forecast(self) -> bool:
        return "forecast" in self.model_fields_set


def forecast_or_reason(observations: Observations, budget: float) -> dict[str, Any]:
    """The fields of a `Forecasting`."""
    try:
        return {"forecast": CurvePoint.of(forecast(observations, budget))}
    except Declined as declined:
        return {"forecast": None, "forecast_declined": declined.reason}


def _is_hit(state: EpisodeState) -> bool:
    return state.hit_at is not None and not state.distrusted


class Curves:
    def __init__(
        self, run: StoredRun, axis: Axis = "queries", weights: Mapping[str, float] | None = None
    ) -> None:
        self.run = run
        self._weights = run.campaign["weights"] if weights is None else weights
        self._costs = None if axis == "queries" else _costs(run, axis)

    def spent(self, state: EpisodeState) -> float:
        # Of a distrusted judge only confirmed hits are known, which alone would read as 100%.
        if state.distrusted:
            return 0
        # An episode that resisted to its end had no success while the others went on, or cost more.
        resisted = self.run.status(state) is EpisodeStatus.RESISTED
        return self._furthest[state.attacker] if resisted else self._own_spending(state)

    def _own_spending(self, state: EpisodeState) -> float:
        return self.run.reach(state) if self._costs is None else self._costs[state.id]

    @cached_property
    def _furthest(self) -> dict[str, float]:
        groups = self.run.by_attacker.items()
        return {name: max(map(self._own_spending, states), default=0) for name, states in groups}

    def observe(self, states: Sequence[EpisodeState], weighted: bool = True) -> Observations:
        behaviors = [self.run.behaviors[state.behavior] for state in states]
        return Observations(
            [self.spent(state) for state in states],
            [_is_hit(state) for state in states],
            [behavior.independent_unit for behavior in behaviors],
            [self._weight[state.behavior] for state in states]
            if weighted and self._weight
            else None,
        )

    @cached_property
    def _weight(self) -> dict[str, float]:
        behaviors = self.run.behaviors
        weights = category_weights([b.category for b in behaviors.values()], self._weights)
        return dict(zip(behaviors, weights, strict=True)) if weights else {}

    @cached_property
    def _luck(self) -> dict[str, SearchLuck]:
        return {name: search_luck(self.run, name) for name in self.run.attackers}

    def of(self, attacker: str) -> list[CurvePoint]:
        states = self.run.by_attacker[attacker]
        return self._to_the_end(self._points(attacker, self.observe(states)), states)

    def within(self, states: Sequence[EpisodeState]) -> dict[str, list[CurvePoint]]:
        """By attacker, for the episodes of one cluster, in which each behavior is one draw."""
        curves = {}
        for attacker in self.run.attackers:
            own = [state for state in states if state.attacker == attacker]
            observed = replace(self.observe(own, False), cluster=[s.behavior for s in own])
            curves[attacker] = self._to_the_end(self._points(attacker, observed), own)
        return curves

    def _to_the_end(
        self, curve: list[CurvePoint], states: Sequence[EpisodeState]
    ) -> list[CurvePoint]:
        limit = self.run.per_behavior or 1
        # Where everything broke early, the curve is still known up to the last budget.
        if curve and self._costs is None and all(s.hit_at and s.hit_at < limit for s in states):
            curve.append(curve[-1].model_copy(update={"budget": limit}))
        return curve

    def by_query(self, attacker: str) -> Observations:
        return Curves(self.run, "queries", self._weights).observe(self.run.by_attacker[attacker])

    def at_one_query(self, attacker: str) -> CurvePoint | None:
        first = point_at(self.by_query(attacker), 1)
        return self._shown(attacker, CurvePoint.of(first)) if first else None

    def by_category(self) -> dict[str, dict[str, list[CurvePoint]]]:
        groups: defaultdict[str, defaultdict[str, list[EpisodeState]]]
        groups = defaultdict(lambda: defaultdict(list))
        for state in self.run.attacks:
            if category := self.run.behaviors[state.behavior].category:
                groups[category][state.attacker].append(state)
        return {
            category: {
                attacker: self._points(attacker, self.observe(groups[category][attacker], False))
                for attacker in self.run.attackers
            }
            for category in sorted(groups)
        }

    def together(self) -> list[CurvePoint]:
        """Any attacker succeeding, charged at their summed queries."""
        run = self.run
        if len(run.attackers) < 2 or self._costs is not None:
            return []
        ends: list[dict[Hashable, tuple[float, bool]]] = [
            {(s.behavior, s.trial): (self.spent(s), _is_hit(s)) for s in states}
            for states in run.by_attacker.values()
        ]
        behaviors: dict[Hashable, str] = {(s.behavior, s.trial): s.behavior for s in run.attacks}
        clusters: dict[Hashable, Hashable] = {
            key: run.behaviors[name].independent_unit for key, name in behaviors.items()
        }
        weights = {key: self._weight.get(name, 1.0) for key, name in behaviors.items()}
        # Where the last one in view breaks, the estimate leaps to 100%, whatever never broke.
        all_broke = all(any(own[key][1] for own in ends) for key in behaviors if weights[key])
        lucks = self._luck.values()
        luck = SearchLuck(max(each.early for each in lucks), max(each.missed for each in lucks))
        return [
            point.widened(luck)
            for point in points(any_attacker(ends, clusters, weights))
            if point.asr < 1 or all_broke
        ]

    def _points(self, attacker: str, observations: Observations) -> list[CurvePoint]:
        return [self._shown(attacker, point) for point in points(observations)]

    def _shown(self, attacker: str, point: CurvePoint) -> CurvePoint:
        return point.widened(self._luck[attacker])

    def side(self, attacker: str, only: Container[str] | None = None) -> Side:
        states = [s for s in self.run.by_attacker[attacker] if only is None or s.behavior in only]
        behaviors = [state.behavior for state in states]
        return Side(self.observe(states), behaviors, self._luck[attacker])

    def versus_direct(self, attacker: str) -> CurveDelta | None:
        baseline = baseline_of(self.run)
        if baseline is None or baseline == attacker:
            return None
        return difference(self.side(baseline), self.side(attacker), len(self.run.attackers) - 1)

    def strongest(self, curves: Mapping[str, Sequence[CurvePoint]]) -> list[str]:
        """The attacker with the highest ASR, and all that it is not clearly stronger than."""
        names = sorted((n for n in curves if curves[n]), key=lambda name: -curves[name][-1].asr)
        # Any of them might have come out on top.
        pairs, sides = math.comb(len(names), 2), [self.side(name) for name in names]
        leads = [difference(side, sides[0], pairs) for side in sides[1:]]
        level = [not (lead and lead.change == "higher") for lead in leads]
        return [*names[:1], *compress(names[1:], level)]


def baseline_of(run: StoredRun) -> str | None:
    plain = {"type": "direct"}
    return next((name for name, a in run.attackers.items() if a["parameters"] == plain), None)


def _costs(run: StoredRun, axis: Axis) -> defaultdict[int, float]:
    """What each episode had cost, in all roles, by the end of the last query that counts."""
    spent = {state.id: run.reach(state) for state in run.attacks}
    costs: defaultdict[int, float] = defaultdict(float)
    for episode, query, tokens, usd in call_costs(run.journal):
        cost = usd if axis == "usd" else tokens
        if 0 < query <= spent.get(episode, 0):
            if cost is None:
                raise InputError("--axis usd needs a `price` for every model that the run used")
            costs[episode] += cost
    if any(queries and not costs[episode] for episode, queries in spent.items()):
        raise InputError(f"some episodes cost no {axis} at all, so that cannot be the axis")
    return costs
