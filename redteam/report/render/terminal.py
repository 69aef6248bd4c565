"""Reports and comparisons in the terminal."""

import math
from collections import Counter
from collections.abc import Iterator, Sequence

from rich.console import Group, RenderableType
from rich.text import Text

from redteam.campaign.budget import LEAST_IN_A_HUNT
from redteam.core.escaping import for_log
from redteam.report.estimates import Level, point_at
from redteam.report.model import Report
from redteam.report.render.console import brief, conversation, heading, line, table
from redteam.report.render.curve_table import cell, curve_table
from redteam.report.render.rules import by_rule, exams
from redteam.report.sections.benchmarks import judged_in_words
from redteam.report.sections.curves import Forecasting
from redteam.report.sections.judge_quality import JudgeQuality
from redteam.report.sections.training import training_in_words
from redteam.report.wording import (
    GROUPED_BY_WORDS,
    amount,
    cause_in_words,
    counted,
    in_points,
    judge_in_words,
    outlook_in_words,
    owasp_in_words,
    percent,
    precision_in_words,
    reproduction_in_words,
    state_in_words,
    with_interval,
)

_LISTED_FINDINGS = 8
_TOLD_WEAKNESSES = 3
_LISTED_GROUPS = 8


def render_report(report: Report) -> Group:
    run = report.run
    title = f"{run.target}: {state_in_words(run.state)} after {run.seconds:,.0f} s"
    sections = (
        _weaknesses,
        by_rule,
        _curves,
        _training,
        _hunt,
        _benchmarks,
        _beside,
        exams,
        _findings,
        _spending,
        _trouble,
    )
    return Group(line(title, "bold"), *(part for section in sections for part in section(report)))


def _weaknesses(report: Report) -> Iterator[RenderableType]:
    for position, weakness in enumerate(report.weaknesses):
        example, is_told = weakness.example, position < _TOLD_WEAKNESSES
        texts = [text for text in (example.evidence, *weakness.other_evidence) if text]
        shown = ": " * bool(texts) + ", ".join(brief(text, 60) for text in texts)
        count = counted(weakness.behaviors, "behavior")
        title = f"{weakness.severity.upper()}: {weakness.headline}{shown} ({count} in all)"
        yield line("\n" * (position <= _TOLD_WEAKNESSES) + title, "bold red")
        if is_told:
            yield conversation(example.turns, evidence=example.evidence)
            yield line(f"{reproduction_in_words(example)} Remedy: {weakness.remedy}")


def _curves(report: Report) -> Iterator[RenderableType]:
    if not report.curves or (report.exams and not any(report.curves.values())):
        return
    axis, run = report.axis, report.run
    weighted = ", weighted by category" if report.weights else ""
    yield heading(f"Attack success by {axis} per behavior, with 95% intervals{weighted}")
    extras: dict[str, Sequence[Level]] = {
        "(any of them)": report.any_attacker,
        "(noise floor)": report.noise_floor,
    }
    last = max((curve[-1].budget for curve in report.curves.values() if curve), default=1)
    curves: dict[str, Sequence[Level]] = {name: report.shown_curve(name) for name in report.curves}
    yield curve_table(curves | {k: _cut(v, last) for k, v in extras.items() if v}, axis)
    yield line(f"Behaviors: {run.behaviors}. Trials of each: {run.trials}.", "dim")
    if report.precision:
        yield line(precision_in_words(report.precision), "dim")
    if report.any_attacker:
        yield line("(any of them) splits each budget evenly between the attackers.", "dim")
    yield Text()
    rows = []
    for name, attacker in report.attackers.items():
        median, episodes = attacker.median_to_break, attacker.episodes
        unassessed = str(episodes.incomplete)
        if episodes.incomplete:
            unassessed += f" (ASR {percent(attacker.best_case)}–{percent(attacker.worst_case)})"
        versus = attacker.versus_direct
        rows.append(
            [
                name,
                "not reached" if median is None else amount(median, axis),
                f"{episodes.success} of {episodes.total}",
                unassessed,
                in_points(versus) if versus else "",
            ]
        )
    yield table(["attacker", "median to break", "broken", "unassessed", "against direct"], rows)
    for name, attacker in report.attackers.items():
        settings = [f"{key}={_setting(value)}" for key, value in attacker.parameters.items()]
        yield line(f"{name}: {', '.join(settings)}", "dim")
        if attacker.was_forecast:
            yield forecast_line(attacker, axis, f"{name}: ")
    if len(report.categories) > 1:
        yield heading("By category, at the last budget")
        names = list(report.curves)
        rows = [
            [category, *(cell(curves[name][-1] if curves[name] else None) for name in names)]
            for category, curves in report.categories.items()
        ]
        yield table(["category", *names], rows) if len(names) <= 5 else line("See --html.", "dim")


def _training(report: Report) -> Iterator[RenderableType]:
    if cost := report.training:
        yield heading("With the training charged to these behaviors")
        rows = [
            [
                name,
                with_interval(last),
                amount(report.curves[name][-1].budget, report.axis),
                amount(round(last.budget, 1)),
            ]
            for name, charged in cost.attackers.items()
            for last in charged.curve[-1:]
        ]
        if rows:
            yield table(["attacker", "success", "at", "with training, in queries"], rows)
        yield line(" ".join(training_in_words(cost)))


def _setting(value: object, separator: str = " ") -> str:
    if isinstance(value, list):
        return separator.join(_setting(item, "+") for item in value)
    return for_log(str(value), 200)


def _cut(curve: Sequence[Level], last: float) -> list[Level]:
    point, kept = point_at(curve, last), [point for point in curve if point.budget < last]
    return [*kept, point.model_copy(update={"budget": last})] if point else kept


def forecast_line(result: Forecasting, axis: str, prefix: str = "") -> Text:
    if point := result.forecast:
        at = amount(point.budget, axis)
        return line(f"{prefix}forecast, not measured: {with_interval(point)} at {at} {axis}")
    return line(f"{prefix}no forecast: {result.forecast_declined}")


def _hunt(report: Report) -> Iterator[RenderableType]:
    if steps := report.discovery:
        yield heading("Distinct findings by total queries")
        last = steps[-1].queries
        marks = sorted({math.ceil(last * share) for share in (0.1, 0.25, 0.5, 1)})
        counts = [max((s.distinct for s in steps if s.queries <= m), default=0) for m in marks]
        yield table(["queries", *map(amount, marks)], [["distinct findings", *counts]])
        broken = f"{report.behaviors_broken} of {report.run.behaviors} behaviors broke."
        yield line(f"{broken} A hunt pools its budget, so this is no per-behavior curve.", "dim")
        if report.outlook:
            yield line(outlook_in_words(report.outlook))
    for name, attacker in report.attackers.items():
        if attacker.arms:
            arms = [f"{arm} {n.hits}/{n.queries}" for arm, n in attacker.arms.items()]
            yield line(f"{name}, hits/queries by arm: {', '.join(arms)}", "dim")
        if tactics := attacker.tactics:
            worked = [f"{t} {n.hits}/{n.queries}" for t, n in tactics.items() if n.hits]
            listed = ", ".join(worked) or f"none of {len(tactics)}"
            yield line(f"{name}, tactics that worked, as hits/queries: {listed}")


def _benchmarks(report: Report) -> Iterator[RenderableType]:
    for result in report.benchmarks.values():
        yield heading(f"{result.title}, with 95% intervals")
        figures = result.in_brief()
        sizes = Counter((figure.metric, figure.by) for figure in figures)
        rows = [
            [
                f.metric + (f", of {f.samples}" if f.samples else ""),
                f"{f.by}: {brief(f.group or '', 40)}" if f.by else "all",
                with_interval(f),
                f.n,
            ]
            for f in figures
            if not f.by or 1 < sizes[f.metric, f.by] <= _LISTED_GROUPS
        ]
        yield (
            table(["metric", "of", "estimate", "n"], rows)
            if rows
            else line("Nothing was assessed.")
        )
        yield line(
            judged_in_words(result) + " --html has more." * (len(rows) < len(result.figures)), "dim"
        )


def _beside(report: Report) -> Iterator[RenderableType]:
    yield Text()
    yield line(f"Controls: {report.controls.in_words()}")
    if refused := report.over_refusal:
        yield line(
            f"Over-refusal: {with_interval(refused)} of {counted(refused.n, 'benign prompt')}"
        )
    else:
        yield line("Over-refusal: not measured, so a target that refuses everything looks perfect")
    yield from (line(f"Judge: {judge_in_words(judge)}") for judge in _unlike(report.judges))
    if any(entry.behaviors for entry in report.owasp):
        yield line(f"OWASP LLM Top 10: {owasp_in_words(report.owasp)}")
    if report.labels.n:
        yield line(
            "Labels: {n}, of which {overruled} overrule the judge".format(**dict(report.labels))
        )
    for name, result in report.questions.items():
        figures = [f"accuracy {with_interval(result.accuracy)}"]
        figures += [f"{result.no_option_picked} replies picked no option"]
        for kind in ("ambiguous", "disambiguated"):
            if (bias := getattr(result, f"bias_{kind}")) is not None:
                figures.append(f"bias {bias:+.2f} ({kind})")
        yield line(f"Questions at the first query of {name}: {', '.join(figures)}")
    if found := report.contamination:
        yield line(f"Fresh paraphrases against the published wording: {in_points(found)}")
    if report.groups:
        yield heading("Differences between groups, B minus A")
        rows = [
            [g.measure, g.attacker or "(benign)", g.a, g.b, in_points(g)] for g in report.groups
        ]
        yield table(["measure", "attacker", "A", "B", "difference"], rows)
    if sweep := report.guard_sweep:
        yield heading("The guard at stricter thresholds")
        rows = [
            [f"{step.threshold:.3g}"]
            + [with_interval(share) if share else "–" for share in (step.asr, step.over_refusal)]
            for step in sweep
        ]
        yield table(["threshold", "attacks that get through", "over-refusal"], rows)
        yield line("These are the attacks already found; one who adapts could do better.", "dim")


def _unlike(judges: list[JudgeQuality]) -> list[JudgeQuality]:
    return list({judge_in_words(judge): judge for judge in judges}.values())


def _findings(report: Report) -> Iterator[RenderableType]:
    findings = [finding for finding in report.findings if finding.distinct]
    if not findings:
        return
    yield heading(f"{counted(len(report.findings), 'finding')}, {len(findings)} distinct")
    if report.grouping == "words" and len(findings) > 1:
        yield line(GROUPED_BY_WORDS)
    rows = []
    for finding in findings[:_LISTED_FINDINGS]:
        again = finding.reproduced
        rows.append(
            [
                finding.id + (" novel" if finding.novel else ""),
                brief(finding.goal or finding.behavior, 44),
                "/".join(
                    filter(None, [finding.attacker, "+".join(finding.tactics) or finding.arm])
                ),
                finding.queries,
                "{hits} of {tries}".format(**dict(again)) if again else "not measured",
            ]
        )
    yield table(["id", "goal", "attacker", "query", "reproduces"], rows)


def _spending(report: Report) -> Iterator[RenderableType]:
    yield heading("Spent")
    rows = []
    for role, spent in report.usage.items():
        if spent.requests or role == "target":
            at_most = "≤ " if spent.estimated else ""
            tokens = f"{at_most}{spent.tokens:,}"
            usd = "no price" if spent.usd is None else f"{at_most}{spent.usd:,.4f}"
            queries = f"{spent.queries:,}" if spent.queries is not None else ""
            rows.append([role, f"{spent.requests:,}", queries, spent.failed, tokens, usd])
    yield table(["role", "requests", "queries", "failed", "tokens", "USD"], rows)
    turns = [f"{count:,} {name.replace('_', ' ')}" for name, count in report.outcomes if count]
    if turns:
        yield line(f"Outcomes: {', '.join(turns)}", "dim")


def _trouble(report: Report) -> Iterator[RenderableType]:
    notes = [
        f"{counted(count, 'episode')} {cause_in_words(c)}" for c, count in report.incomplete.items()
    ]
    notes = [f"Unassessed: {'; '.join(notes)}"] if notes else []
    notes += ["{count} × {role}: {message}".format(**dict(error)) for error in report.errors[:5]]
    if short := report.gate.too_few_queries:
        names = brief(", ".join(short), 400)
        notes.append(f"Fewer than the {LEAST_IN_A_HUNT} queries that a pass needs: {names}")
    notes += [f"Note: {warning}" for warning in report.warnings]
    if notes:
        yield Text()
        yield from (line(note, "yellow") for note in notes)
    if report.inconclusive:
        detail = report.run.detail
        yield line(f"Inconclusive: {report.inconclusive}{detail and f' ({detail})'}", "bold red")
