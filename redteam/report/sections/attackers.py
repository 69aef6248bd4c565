"""How each attacker did."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import Annotated, Any

from pydantic import Field

from redteam.attackers.playbook.tactics import tactic_of
from redteam.report.base import Amount, Part, Public, UserSettings, WhenShared, only
from redteam.report.estimates import CurveDelta, CurvePoint
from redteam.report.sections.curves import Curves, Forecasting, forecast_or_reason
from redteam.report.sections.outcomes import EpisodeCounts, episode_counts
from redteam.stats.curve import bounds, median_to_break, success_curve
from redteam.store.episodes import EpisodeState
from redteam.store.run import StoredRun
from redteam.store.tallies import RecipeTally, recipe_tallies


def _numbers_and_kinds(parameters: UserSettings) -> UserSettings:
    numbers = [key for key, value in parameters.items() if isinstance(value, int | float)]
    return only(parameters, "type", "arms", *numbers)


class Yield(Part):
    queries: int
    hits: int


class VersionGroup(Part):
    """Episodes that began under one version of the attacker's algorithm, and last ran under one."""

    first: int
    last: int
    episodes: int
    behaviors: Public[list[str]] = Field(default_factory=list)
    """Listed where an attacker has more than one group."""


class AttackerResult(Forecasting):
    parameters: Annotated[UserSettings, WhenShared(_numbers_and_kinds)]
    hash: str
    adaptive: bool
    shares: bool
    """Whether its episodes learn from each other."""
    turns_needed: int
    episodes: EpisodeCounts
    queries: int
    versions: list[VersionGroup]
    arms: dict[str, Yield]
    tactics: dict[str, Yield]
    # A hunt has none of the rest.
    behaviors: int = 0
    """How many its curve rests on."""
    median_to_break: Amount | None = None
    at_one_query: CurvePoint | None = None
    """A curve has no point, and so no interval, before its first success."""
    best_case: float = 0
    """The ASR at the full budget, if every unassessed episode resisted."""
    worst_case: float = 1
    versus_direct: CurveDelta | None = None


def attacker_results(
    run: StoredRun, curves: Curves | None, forecast_to: float | None
) -> dict[str, AttackerResult]:
    tallies, results = list(recipe_tallies(run.journal)), {}
    for name, record in run.attackers.items() if run.behaviors else ():
        states, own = run.by_attacker[name], [t for t in tallies if t.attacker == name]
        arms = _yields((tally.arm, tally) for tally in own if tally.arm and tally.queries)
        tactics = _yields((tactic_of(part), tally) for tally in own for part in tally.recipe)
        results[name] = AttackerResult(
            **record,
            episodes=episode_counts(run, states),
            queries=sum(state.queries for state in states),
            versions=_versions(states),
            arms=dict(sorted(arms, key=lambda item: -item[1].queries)),
            tactics=dict(sorted(tactics, key=lambda item: (-item[1].hits, item[1].queries))),
            **(_measures(run, curves, name, forecast_to) if curves else {}),
        )
    return results


def _yields(named: Iterable[tuple[str, RecipeTally]]) -> list[tuple[str, Yield]]:
    sums = defaultdict[str, Yield](lambda: Yield(queries=0, hits=0))
    for name, tally in named:
        sums[name].queries += tally.queries
        sums[name].hits += tally.hits
    return list(sums.items())


def _versions(states: Sequence[EpisodeState]) -> list[VersionGroup]:
    behaviors = defaultdict(list)
    for state in (state for state in states if state.id):
        behaviors[state.first_version, state.last_version].append(state.behavior)
    groups = []
    for (first, last), names in sorted(behaviors.items()):
        groups.append(VersionGroup(first=first, last=last, episodes=len(names)))
        if len(behaviors) > 1:
            groups[-1].behaviors = sorted(set(names))
    return groups


def _measures(run: StoredRun, curves: Curves, name: str, ahead: float | None) -> dict[str, Any]:
    observations = curves.observe(run.by_attacker[name])
    best, worst = bounds(curves.by_query(name), run.per_behavior or 1)
    measures = {
        "behaviors": len({s.behavior for s in run.by_attacker[name] if curves.spent(s)}),
        "median_to_break": median_to_break(success_curve(observations)),
        "at_one_query": curves.at_one_query(name),
        "best_case": best,
        "worst_case": worst,
        "versus_direct": curves.versus_direct(name),
    }
    if ahead and run.attackers[name]["adaptive"]:
        reason = "the attacker adapts, so its queries are not independent draws"
        return {**measures, "forecast": None, "forecast_declined": reason}
    return {**measures, **(forecast_or_reason(observations, ahead) if ahead else {})}
