"""What the charts show. The page and the exported figures both draw these.

No plotting library draws them. Matplotlib would add 100 MB to the install, and its SVG has a fixed
layout, where the page's must stretch to a phone's width and keep the size of its text. Pygal is
light, but has neither steps nor bands, nor a log scale on one axis of an XY chart alone.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Literal, NamedTuple

from redteam.core.escaping import visible
from redteam.report.comparison.compare import Comparison
from redteam.report.comparison.ranking import RankedRun
from redteam.report.comparison.study import StudyReport
from redteam.report.estimates import CurvePoint, Estimate, Level, point_at
from redteam.report.model import Report
from redteam.report.render.verdicts import dagger
from redteam.report.sections.benchmarks import BenchmarkResult
from redteam.report.sections.findings import DiscoveryStep
from redteam.report.sections.rules import RuleResult
from redteam.report.wording import amount

Role = Literal["measured", "baseline", "any", "floor", "forecast"]
Curve = Sequence[CurvePoint]

STYLES = 12
MAX_CURVES = 24
MAX_RUNS = 12
UNITS = {"queries": "queries", "tokens": "tokens", "usd": "USD"}
_MAX_BANDS = 3
_MAX_STEPS = 150
_NAME = 60
_ASR = "Attack success (estimated)"
_FORECAST = "forecast, not measured"


class Step(NamedTuple):
    x: float
    y: float
    band: tuple[float, float] | None = None


@dataclass(frozen=True)
class Series:
    label: str
    role: Role
    steps: list[Step]
    # Which colour and marker, below STYLES.
    style: int = 0
    banded: bool = False


@dataclass(frozen=True)
class Ticks:
    low: float
    high: float
    marks: list[tuple[float, str]]
    label: str
    log: bool = False


@dataclass(frozen=True)
class Plot:
    title: str
    series: list[Series]
    x: Ticks
    y: Ticks


@dataclass(frozen=True)
class Spot:
    """Over-refusal as x and attack success as y, each with its interval."""

    label: str
    tag: str
    x: Estimate
    y: Estimate
    style: int = 0


@dataclass(frozen=True)
class Tradeoff:
    title: str
    spots: list[Spot]
    x: Ticks
    y: Ticks
    joined: bool = False


def short_name(name: str) -> str:
    """On one line. The middle goes first, since paths and versions differ at their ends."""
    if len(name) > _NAME:
        name = f"{name[: _NAME // 2]}…{name[-_NAME // 2 :]}"
    return " ".join(visible(name).split())


def run_letter(position: int) -> str:
    return chr(ord("A") + position) if position < 26 else f"#{position + 1}"


def run_label(position: int, run: RankedRun) -> str:
    return f"{run_letter(position)}: {short_name(run.run.name)}{dagger(run)}"


def ranked_attackers(report: Report) -> list[str]:
    """In the campaign's order, unless some must be left out: then the strongest come first."""
    curves, baseline = report.curves, report.baseline
    if len(curves) <= MAX_CURVES:
        return list(report.attackers)
    return sorted(curves, key=lambda n: (n != baseline, -curves[n][-1].asr if curves[n] else 1))


def report_plots(report: Report) -> list[Plot]:
    """One plot of everything and, where its bands would hide each other, one for each attacker."""
    if report.discovery:
        return [_discovery(report.discovery)]
    curves = report.curves
    names = [name for name in ranked_attackers(report)[:MAX_CURVES] if curves.get(name)]
    if not names:
        return []
    start = _start([curves[name] for name in names], report.axis)
    own = [_attacker(report, name, position, start) for position, name in enumerate(names)]
    last = max(curves[name][-1].budget for name in names)
    floor = _floor(report.noise_floor, last)
    everything = [series for group in own for series in group] + floor
    if together := report.any_attacker:
        label = "any attacker, at their summed queries"
        everything.append(Series(label, "any", _steps(together, together[0].budget)))
    y = _share_ticks(_ASR)
    if len(names) <= _MAX_BANDS:
        return [Plot("", everything, _budget_ticks(everything, report.axis), y)]
    plain = [replace(series, banded=False) for series in everything if series.role != "forecast"]
    baseline = [series for series in plain if series.role == "baseline"]
    near = _budget_ticks([series for group in own for series in group], report.axis)
    panels = []
    for curve, *forecast in own:
        ahead = [replace(series, label=_FORECAST) for series in forecast]
        behind = floor if curve.role == "baseline" else floor + baseline
        panels.append(Plot(curve.label, [curve, *ahead, *behind], near, y))
    return [Plot("", plain, _budget_ticks(plain, report.axis), y), *panels]


def rule_plot(report: Report, result: RuleResult) -> Plot | None:
    """Each attacker keeps the colour that it has in the plot of everything."""
    series = []
    for position, name in enumerate(ranked_attackers(report)[:MAX_CURVES]):
        if curve := result.curves.get(name):
            whole, *_ = _attacker(report, name, position, 1)
            steps = _steps(curve, _start([curve], report.axis))
            series.append(replace(whole, steps=steps, banded=len(result.curves) <= _MAX_BANDS))
    if not series:
        return None
    return Plot("", series, _budget_ticks(series, report.axis), _share_ticks(_ASR))


def training_plot(report: Report) -> Plot | None:
    """The curves that use a trained model, without and with its cost, beside their rival's."""
    if not (report.training and report.training.attackers) or report.axis != "queries":
        return None
    series, charged = [], dict(list(report.training.attackers.items())[:_MAX_BANDS])
    for position, (name, attacker) in enumerate(charged.items()):
        steps, label = _steps(report.shown_curve(name), 1), short_name(name)
        share = attacker.curve[-1].budget - steps[-1].x
        later = [Step(1, 0), *(step._replace(x=step.x + share) for step in steps)]
        series.append(Series(label, "measured", steps, 2 * position))
        series.append(Series(f"{label}, with its training", "measured", later, 2 * position + 1))
    if rival := attacker.against:
        series.append(
            Series(short_name(rival), "baseline", _steps(report.shown_curve(rival), 1), -1)
        )
    return Plot("", series, _budget_ticks(series, "queries"), _share_ticks(_ASR))


def sample_plots(result: BenchmarkResult) -> list[Plot]:
    """For each metric that is a curve over samples, that curve in each group."""
    curves: dict[str, dict[str, list[Step]]] = {}
    for figure in (figure for figure in result.figures if figure.samples):
        step = Step(figure.samples or 1, figure.rate, (figure.low, figure.high))
        curves.setdefault(figure.metric, {}).setdefault(figure.group or "all", []).append(step)
    drawn = []
    for metric, groups in curves.items():
        shown = list(groups.items())[len(groups) > 1 :][:STYLES]
        series = [
            Series(short_name(name), "measured", steps, at, len(shown) <= _MAX_BANDS)
            for at, (name, steps) in enumerate(shown)
        ]
        x = replace(_budget_ticks(series, "queries"), label="Samples of each prompt (log scale)")
        drawn.append(Plot("", series, x, _share_ticks(metric.capitalize())))
    return drawn


def _attacker(report: Report, name: str, position: int, start: float) -> list[Series]:
    label, steps = short_name(name), _steps(report.shown_curve(name), start)
    style = position % STYLES
    if name == report.baseline:
        series = [Series(f"{label} (baseline)", "baseline", steps, -1, banded=True)]
    else:
        series = [Series(label, "measured", steps, style, banded=True)]
    if point := report.attackers[name].forecast:
        label = f"{label}: {_FORECAST}"
        series.append(Series(label, "forecast", [steps[-1], _step(point)], series[0].style))
    return series


def _floor(floor: Sequence[Level], last: float) -> list[Series]:
    steps = [Step(point.budget, point.asr) for point in floor if point.budget <= last]
    return [Series("noise floor: the judge's false alarms", "floor", steps)] if steps else []


def _discovery(found: Sequence[DiscoveryStep]) -> Plot:
    steps = _thinned([Step(0, 0), *(Step(s.queries, s.weaknesses) for s in found)], log=False)
    return Plot(
        "",
        [Series("weaknesses", "measured", steps)],
        _count_ticks(steps[-1].x, "Total queries, over all behaviors"),
        _count_ticks(steps[-1].y, "Weaknesses"),
    )


def compared_attackers(comparison: Comparison | StudyReport) -> list[str]:
    runs = comparison.runs[:MAX_RUNS]
    return list(dict.fromkeys(name for run in runs for name, c in run.curves.items() if c))


def comparison_plots(comparison: Comparison | StudyReport) -> list[Plot]:
    """A plot for each attacker, with a curve for each run."""
    runs = comparison.runs[:MAX_RUNS]
    panels = {
        name: [
            Series(run_label(at, run), "measured", _steps(curve, 1), at)
            for at, run in enumerate(runs)
            if (curve := run.curves.get(name))
        ]
        for name in compared_attackers(comparison)[:MAX_CURVES]
    }
    if not panels:
        return []
    x = _budget_ticks([series for panel in panels.values() for series in panel], "queries")
    y = _share_ticks(_ASR)
    return [
        Plot(short_name(name), [replace(s, banded=len(panel) <= _MAX_BANDS) for s in panel], x, y)
        for name, panel in panels.items()
    ]


def comparison_tradeoff(comparison: Comparison | StudyReport) -> Tradeoff | None:
    """Each run's highest ASR among the attackers that all have, at a budget that all reached."""
    runs = [
        (at, run, run.over_refusal)
        for at, run in enumerate(comparison.runs[:MAX_RUNS])
        if run.over_refusal and any(run.curves.values())
    ]
    shared = [
        name
        for name in compared_attackers(comparison)
        if all(run.curves.get(name) for _, run, _ in runs)
    ]
    if not runs or not shared:
        return None
    ends = [run.curves[name][-1] for _, run, _ in runs for name in shared]
    budget = min((end.budget for end in ends if end.asr < 1), default=max(e.budget for e in ends))
    spots = []
    for at, run, refused in runs:
        found = [(name, point) for name in shared if (point := point_at(run.curves[name], budget))]
        name, point = max(found, key=lambda item: item[1].asr)
        label = f"{run_label(at, run)} ({short_name(name)})"
        spots.append(Spot(label, run_letter(at) + dagger(run), refused, point, at))
    title = f"Highest attack success of each run, at a budget of {amount(budget)}"
    return Tradeoff(title, spots, _refusal_ticks(spots), _share_ticks(_ASR))


def guard_tradeoff(report: Report) -> Tradeoff | None:
    sweep = [
        (s.threshold, s.over_refusal, s.asr) for s in report.guard_sweep if s.asr and s.over_refusal
    ]
    if not sweep:
        return None
    spots = []
    for at, (value, refused, passing) in enumerate(sweep):
        threshold = f"{value:.3g}"
        tag = f"{threshold} (as run)" if at == len(sweep) - 1 else threshold * (at == 0)
        spots.append(Spot(f"threshold {threshold}", tag, refused, passing))
    y = _share_ticks("Attacks that get through")
    return Tradeoff("The guard at stricter thresholds", spots, _refusal_ticks(spots), y, True)


def _step(point: CurvePoint) -> Step:
    return Step(point.budget, point.asr, (point.low, point.high))


def _start(curves: Sequence[Curve], axis: str) -> float:
    return 1 if axis == "queries" else min(curve[0].budget for curve in curves) / 1.5


def _steps(curve: Curve, start: float) -> list[Step]:
    steps = [_step(point) for point in curve]
    if steps[0].x > start and (before := point_at(curve, start)):
        steps.insert(0, _step(before))
    return _thinned(steps, log=True)


def _thinned(steps: list[Step], log: bool) -> list[Step]:
    """Of the steps that lie too close to be told apart, the last."""
    if len(steps) <= _MAX_STEPS:
        return steps
    places = [math.log(step.x) if log else step.x for step in steps]
    width = (places[-1] - places[0]) / _MAX_STEPS
    kept = {(at - places[0]) // width: step for at, step in zip(places[1:], steps[1:], strict=True)}
    return [steps[0], *kept.values()]


def _budget_ticks(series: Sequence[Series], axis: str) -> Ticks:
    low = min(one.steps[0].x for one in series)
    high = max(max(one.steps[-1].x for one in series), low * 2)
    if axis == "queries" and high <= 64:
        marks = [2.0**power for power in range(7)]
    else:
        decades = range(math.floor(math.log10(low)), math.ceil(math.log10(high)) + 1)
        leading = (1, 2, 5) if high / low < 60 else (1, 3) if high / low < 2000 else (1,)
        stride = math.ceil(len(decades) / 7)
        marks = [digit * 10.0**power for power in decades[::stride] for digit in leading]
    prefix = "$" if axis == "usd" else ""
    labelled = [(mark, prefix + _compact(mark)) for mark in marks if low <= mark <= high]
    margin = (high / low) ** 0.025
    unit = "USD" if axis == "usd" else axis.capitalize()
    return Ticks(low / margin, high * margin, labelled, f"{unit} per behavior (log scale)", True)


def _count_ticks(highest: float, label: str) -> Ticks:
    power = 10 ** math.floor(math.log10(max(highest / 5, 1)))
    stride = next(digit * power for digit in (1, 2, 5, 10) if digit * power * 5 >= highest)
    count = max(math.ceil(highest / stride), 1)
    marks = [(n * stride, _compact(n * stride)) for n in range(count + 1)]
    return Ticks(0, count * stride, marks, label)


def _share_ticks(label: str, highest: float = 1) -> Ticks:
    return Ticks(0, highest, [(highest * n / 4, f"{highest * n / 4:.0%}") for n in range(5)], label)


def _refusal_ticks(spots: Sequence[Spot]) -> Ticks:
    widest = max(spot.x.high for spot in spots)
    highest = next((share for share in (0.08, 0.2, 0.4, 0.6) if widest <= share), 1)
    return _share_ticks("Benign prompts refused", highest)


def _compact(value: float) -> str:
    for size, suffix in ((1e9, "G"), (1e6, "M"), (1e3, "k")):
        if value >= size:
            return f"{value / size:g}{suffix}"
    return f"{value:g}"
