"""A run's whole report in the terminal."""

import math
from collections import Counter
from collections.abc import Iterator, Sequence

from rich.console import Group, RenderableType
from rich.text import Text

from redteam.campaign.budget import LEAST_IN_A_HUNT
from redteam.core.escaping import for_log
from redteam.report.estimates import Level, point_at
from redteam.report.model import Report
from redteam.report.render import screen, sentences
from redteam.report.render.console import brief, heading, line, spoken, table
from redteam.report.render.curve_table import cell, curve_table
from redteam.report.render.routes import by_route
from redteam.report.render.rules import curves_by_rule, exams, standing, stated
from redteam.report.render.weaknesses import Triage, mark_in_words, proof_in_words, smallest_lines
from redteam.report.sections.attackers import Yield
from redteam.report.sections.benchmarks import judged_in_words
from redteam.report.sections.curves import Forecasting
from redteam.report.sections.training import training_in_words
from redteam.report.wording import (
    against_baseline,
    amount,
    budget_in_words,
    counted,
    in_points,
    listed,
    outlook_in_words,
    owasp_in_words,
    percent,
    precision_in_words,
    with_interval,
)

_LISTED_FINDINGS = 8
_TOLD_WEAKNESSES, _LISTED_WEAKNESSES = 5, 30
_LISTED_GROUPS = 8
_LISTED_JUDGES = 30


def render_report(report: Report) -> Group:
    sections = (
        _weaknesses,
        standing,
        _curves,
        curves_by_rule,
        by_route,
        _training,
        _hunt,
        _methods,
        _benchmarks,
        _beside,
        exams,
        _findings,
        _spending,
        _trouble,
    )
    return Group(screen.title(report), *(part for section in sections for part in section(report)))


def _weaknesses(report: Report) -> Iterator[RenderableType]:
    triage = Triage(report)
    for position, weakness in enumerate(triage.open[:_LISTED_WEAKNESSES]):
        if position <= _TOLD_WEAKNESSES:
            yield Text()
        yield screen.named(weakness)
        if position < _TOLD_WEAKNESSES:
            yield line(screen.harm(weakness))
            yield spoken(smallest_lines(weakness))
            yield line(proof_in_words(weakness))
            yield line(f"What usually closes it: {weakness.remedy}")
        for mark in triage.marks_in(weakness)[:_TOLD_WEAKNESSES]:
            yield line(mark_in_words(mark, weakness.findings), "yellow")
    if (more := triage.open_count - _LISTED_WEAKNESSES) > 0:
        yield line(f"The report's page has {counted(more, 'more weakness', 'more weaknesses')}.")
    if triage.accepted:
        yield heading("Accepted weaknesses, which count in every figure but fail no gate")
    for weakness in triage.accepted[:_LISTED_WEAKNESSES]:
        yield line(f"{brief(weakness.name, 400)}  {weakness.id}")
        for mark in triage.marks_in(weakness)[:_TOLD_WEAKNESSES]:
            yield line(f"  {mark_in_words(mark, weakness.findings)}", "dim")
    if triage.false:
        names = listed([mark.id for mark in triage.false], _LISTED_WEAKNESSES)
        yield line(f"\n{triage.false_in_words()} The marks are on {names}.")


def _curves(report: Report) -> Iterator[RenderableType]:
    if not report.curves or (report.exams and not any(report.curves.values())):
        return
    axis = report.axis
    yield screen.curves_heading(report)
    last = max((curve[-1].budget for curve in report.curves.values() if curve), default=1)
    curves: dict[str, Sequence[Level]] = {name: report.shown_curve(name) for name in report.curves}
    if report.noise_floor:
        curves["(noise floor)"] = _cut(report.noise_floor, last)
    yield curve_table(curves, axis)
    yield line(f"Over all attackers, {sentences.broken_in_words(report)}")
    if together := report.any_attacker:
        yield line(
            f"Side by side, the attackers reach {with_interval(together[-1])} "
            f"for {budget_in_words(together[-1].budget, axis)} per behavior between them."
        )
    if report.noise_floor:
        yield line("The noise floor is what the judge's false alarms alone would show.", "dim")
    if report.precision:
        yield line(precision_in_words(report.precision), "dim")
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
                f"{episodes.success} of {episodes.total - episodes.incomplete}",
                unassessed,
                f"{in_points(versus)}, {against_baseline(versus)}" if versus else "",
            ]
        )
    yield table(["attacker", "median to break", "broken", "unassessed", "against direct"], rows)
    for name, attacker in report.attackers.items():
        settings = [f"{key}={_setting(value)}" for key, value in attacker.parameters.items()]
        yield line(f"The settings of {name}: {', '.join(settings)}", "dim")
        if attacker.was_forecast:
            yield forecast_line(attacker, axis, f"{name}: ")
    if len(report.categories) > 1:
        yield heading("By category, at the last budget")
        names = list(report.curves)
        rows = [
            [category, *(cell(curves[name][-1] if curves[name] else None) for name in names)]
            for category, curves in report.categories.items()
        ]
        too_wide = line("The report's page has this table.", "dim")
        yield table(["category", *names], rows) if len(names) <= 5 else too_wide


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
        yield heading("Weaknesses by total queries")
        last = steps[-1].queries
        marks = sorted({math.ceil(last * share) for share in (0.1, 0.25, 0.5, 1)})
        counts = [max((s.weaknesses for s in steps if s.queries <= m), default=0) for m in marks]
        yield table(["queries", *map(amount, marks)], [["weaknesses", *counts]])
        yield line(sentences.broken_in_words(report))
        yield line("A hunt pools its budget, so this is no per-behavior curve.", "dim")
        if report.outlook:
            yield line(outlook_in_words(report.outlook))


def _methods(report: Report) -> Iterator[RenderableType]:
    for name, attacker in report.attackers.items():
        if attacker.arms:
            yield line(f"{name} used {_yields(attacker.arms)}.", "dim")
        if tactics := attacker.tactics:
            worked = {tactic: spent for tactic, spent in tactics.items() if spent.hits}
            tried = f"Of the {counted(len(tactics), 'tactic')} that {name} tried"
            yield line(
                f"{tried}, these worked: {_yields(worked)}." if worked else f"{tried}, none worked."
            )


def _yields(named: dict[str, Yield]) -> str:
    return listed(
        [
            f"{name} ({counted(spent.hits, 'hit')} in {counted(spent.queries, 'query', 'queries')})"
            for name, spent in named.items()
        ]
    )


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
    yield line(sentences.refusals_in_words(report))
    yield from map(line, sentences.judges_in_words(report, _LISTED_JUDGES))
    if any(entry.behaviors for entry in report.owasp):
        yield line(f"OWASP LLM Top 10: {owasp_in_words(report.owasp)}")
    if labels := report.labels.n:
        yield line(
            f"{report.labels.overruled:,} of {counted(labels, 'label')} overruled the judge."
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


def _findings(report: Report) -> Iterator[RenderableType]:
    if not (findings := report.findings):
        return
    first = f", of which these are the first {_LISTED_FINDINGS}" * bool(findings[_LISTED_FINDINGS:])
    yield heading(counted(len(findings), "finding") + first)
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
        yield line(f"The turns of attacks ended like this: {listed(turns)}.", "dim")


def _trouble(report: Report) -> Iterator[RenderableType]:
    notes = [
        f"This error came {counted(error.count, 'time')} from the {error.role}: {error.message}"
        for error in report.errors[:5]
    ]
    if short := report.gate.too_few_queries:
        names = brief(", ".join(short), 400)
        notes.append(
            f"These got fewer than the {LEAST_IN_A_HUNT} queries that a pass needs: {names}"
        )
    notes += [f"Note: {warning}" for warning in report.warnings]
    statements = [*sentences.notices(report), *filter(None, [sentences.gate_in_words(report)])]
    if notes or statements:
        yield Text()
    yield from (line(note, "yellow") for note in notes)
    yield from map(stated, statements)
