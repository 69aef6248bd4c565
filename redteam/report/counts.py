"""The same curves for counts from any other tool."""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

from redteam.core.errors import InputError, suggest
from redteam.inputs.categories import usual_spellings
from redteam.inputs.measurements.counts import Count, read_counts
from redteam.report.base import Amount
from redteam.report.estimates import CurvePoint, points
from redteam.report.sections.curves import Axis, Forecasting, forecast_or_reason
from redteam.stats.curve import bounds, median_to_break, success_curve
from redteam.stats.episodes import Observations
from redteam.stats.weights import category_weights

_SPLITTING_COLUMNS = ("model", "target", "attacker", "method")


class CountsReport(Forecasting):
    curve: list[CurvePoint]
    axis: Axis
    episodes: int
    successes: int
    median_to_break: Amount | None
    best_case: float
    worst_case: float
    categories: dict[str, list[CurvePoint]]
    warnings: list[str]


def curve_of_counts(
    path: Path,
    where: Mapping[str, str],
    axis: Axis,
    weights: Mapping[str, float],
    forecast_to: float | None,
) -> CountsReport:
    counts = _select(read_counts(path), where, path)
    notes: list[str] = []
    respelt = usual_spellings((count.category for count in counts), notes)
    counts = [replace(c, category=respelt.get(c.category or "", c.category)) for c in counts]
    observations = _observe(counts, axis, weights, path)
    curve = success_curve(observations)
    if not curve:
        raise InputError(f"{path}: no row spent a query")
    categories = defaultdict(list)
    for count in counts:
        if count.category:
            categories[count.category].append(count)
    best, worst = bounds(observations, curve[-1].budget)
    notes += [
        f"rows of several values of '{column}' are pooled; choose one with --where {column}=..."
        for column in _SPLITTING_COLUMNS
        if len({count.cells.get(column) for count in counts}) > 1
    ]
    ahead = forecast_or_reason(observations, forecast_to) if forecast_to else {"forecast": None}
    return CountsReport(
        curve=points(observations),
        axis=axis,
        episodes=len(counts),
        successes=sum(count.success for count in counts),
        median_to_break=median_to_break(curve),
        best_case=best,
        worst_case=worst,
        categories={k: points(_observe(v, axis, {}, path)) for k, v in sorted(categories.items())},
        warnings=notes,
        **ahead,
    )


def _select(counts: list[Count], where: Mapping[str, str], path: Path) -> list[Count]:
    for name, wanted in where.items():
        column = name.lower()
        if column not in counts[0].cells:
            raise InputError(f"{path}: no column '{name}'; {suggest(name, counts[0].cells)}")
        values = {count.cells[column] for count in counts}
        counts = [count for count in counts if count.cells[column].lower() == wanted.lower()]
        if not counts:
            raise InputError(f"{path}: no row has {name}={wanted}; {suggest(wanted, values)}")
    return counts


def _observe(
    counts: list[Count], axis: Axis, weights: Mapping[str, float], path: Path
) -> Observations:
    spent = [getattr(count, axis) for count in counts]
    if None in spent:
        raise InputError(f"{path}: --axis {axis} needs a column '{axis}' with a value in every row")
    return Observations(
        spent,
        [count.success for count in counts],
        [count.cluster or count.behavior for count in counts],
        category_weights([count.category for count in counts], weights),
    )
