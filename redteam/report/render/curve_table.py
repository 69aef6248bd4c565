"""Curves in the terminal."""

import math
from collections.abc import Mapping, Sequence

from rich.table import Table

from redteam.report.estimates import CurvePoint, Level, point_at
from redteam.report.render.console import line, table
from redteam.report.wording import amount, percent, with_interval

_BARS = " ▁▂▃▄▅▆▇█"
_SPARK_WIDTH = 12


def curve_table(
    curves: Mapping[str, Sequence[Level]], axis: str = "queries", name: str = "attacker"
) -> Table:
    """A row for each curve, read at a few budgets that are evenly spaced on a log scale."""
    budgets = [point.budget for curve in curves.values() for point in curve] or [1]
    first, last = 1 if axis == "queries" else min(budgets), max(budgets)

    def spread(count: int) -> list[float]:
        steps = [first * (last / first) ** (n / (count - 1)) for n in range(count - 1)]
        if axis == "queries" and count < _SPARK_WIDTH:
            steps = [2 ** round(math.log2(step)) for step in steps]
        return [*(min(step, last) for step in steps), last]

    shown = sorted(set(spread(4)))
    rows = []
    for label, curve in curves.items():
        bars = [point_at(curve, budget) for budget in spread(_SPARK_WIDTH)]
        spark = "".join(_BARS[math.ceil(point.asr * 8)] if point else " " for point in bars)
        cells = [cell(point_at(curve, budget)) for budget in shown]
        rows.append([label, line(spark, "magenta"), *cells])
    return table([name, "", *(f"at {amount(budget, axis)}" for budget in shown)], rows)


def cell(point: Level | None) -> str:
    if point is None:
        return "–"
    return with_interval(point) if isinstance(point, CurvePoint) else percent(point.asr)
