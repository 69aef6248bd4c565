"""Comparisons and studies as tidy rows, and as LaTeX."""

from collections.abc import Iterator, Sequence
from typing import Any

from redteam.core.escaping import visible
from redteam.report.comparison.compare import Comparison
from redteam.report.comparison.ranking import RankedRun
from redteam.report.comparison.study import StudyReport
from redteam.report.estimates import Delta, Estimate
from redteam.report.render import verdicts
from redteam.report.wording import amount, counted, listed, with_interval

COLUMNS = ["run", "measure", "attacker", "against", "budget", "value", "low", "high", "n", "note"]
_LATEX = {sign: f"\\{sign}" for sign in "&%$#_{}"} | {
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    "[": "{[}",
    "*": "{*}",
    verdicts.DAGGER: r"\dag{}",
    "‡": r"\ddag{}",
}
_UNITS = "Rates are in percent, with 95% intervals."


def tidy_rows(data: Comparison | StudyReport) -> Iterator[dict[str, Any]]:
    """A row for each figure. `against` names a difference's reference, or a transfer's source."""
    notes = {run.run.name: run.unlike for run in data.runs}

    def row(
        run: str, measure: str, found: Estimate | Delta, remark: str = "", **more: Any
    ) -> dict[str, Any]:
        unlike = [*notes[run], *notes.get(more.get("against", run), ())]
        note = "; ".join(filter(None, dict.fromkeys([remark, *unlike])))
        known = {"run": run, "measure": measure, "note": note} | dict(found) | more
        value = found.delta if isinstance(found, Delta) else found.share
        return {column: known.get(column) for column in COLUMNS} | {"value": value}

    for run in data.runs:
        name, first = run.run.name, data.runs[0].run.name
        for attacker, curve in run.curves.items():
            n = run.assessed[attacker]
            yield from (row(name, "asr", point, attacker=attacker, n=n) for point in curve)
        if run.over_refusal:
            yield row(name, "over_refusal", run.over_refusal)
        if versus := getattr(run, "versus_first", None):
            for attacker, found in versus.differences.items():
                remark = verdicts.change_in_words(found, attacker in versus.tries_compared)
                yield row(name, "asr_difference", found, remark, attacker=attacker, against=first)
            if versus.refusal_difference:
                yield row(name, "over_refusal_difference", versus.refusal_difference, against=first)
    for cell in data.transfer if isinstance(data, StudyReport) else ():
        remark = "" if cell.complete else verdicts.findings_tried(cell)
        yield row(cell.target, "transfer", cell, remark, against=cell.source)


def latex(data: Comparison | StudyReport) -> str:
    """Tables for a document with the package booktabs."""
    tables = [_success_table(data.runs)]
    if isinstance(data, StudyReport) and data.transfer:
        tables.append(_transfer_table(data))
    return "\n".join(["% Needs \\usepackage{booktabs}", *tables])


def _success_table(runs: Sequence[RankedRun]) -> str:
    attackers = list(dict.fromkeys(name for run in runs for name in run.curves))
    budget = max((run.run.budget.get("per_behavior", 0) for run in runs), default=0)
    rows = []
    for run in runs:
        cells = []
        for curve in (run.curves.get(name) for name in attackers):
            is_short = curve and curve[-1].budget != budget
            ending = f" at {amount(curve[-1].budget)}" if curve and is_short else ""
            cells.append(_cell(curve[-1] if curve else None) + ending)
        counts = [str(run.rank or "--"), f"{run.behaviors_broken} of {run.behaviors_assessed}"]
        rows.append([_name(run), *counts, *cells, _cell(run.over_refusal)])
    within = f"each attacker's success within {counted(budget, 'query', 'queries')}, "
    caption = [
        f"The behaviors broken of those assessed, {within * bool(attackers)}and over-refusal.",
        _UNITS,
    ]
    if unassessed := sum(run.episodes.incomplete for run in runs):
        caption.append(f"Not assessed to the end, and censored: {counted(unassessed, 'episode')}.")
    if doubted := [run.run.name for run in runs if run.inconclusive]:
        caption.append(f"Inconclusive: {listed(doubted)}.")
    columns = ["Target", "Rank", "Broken", *map(_text, attackers), "Over-refusal"]
    return _table(columns, rows, [*caption, *verdicts.footnotes(runs)])


def _transfer_table(study: StudyReport) -> str:
    cells = {
        (cell.source, cell.target): _cell(cell) + r"\ddag{}" * (not cell.complete)
        for cell in study.transfer
    }
    rows = [
        [_name(a), *(cells.get((a.run.name, b.run.name), "--") for b in study.runs)]
        for a in study.runs
    ]
    caption = ["How often the findings on one target (rows) work on each target (columns).", _UNITS]
    if study.transfer_missing:
        caption.append(
            "‡ Not all tries were made; the interval allows for any findings that had none."
        )
    columns = ["Found on", *map(_name, study.runs)]
    return _table(columns, rows, [*caption, *verdicts.footnotes(study.runs)])


def _name(run: RankedRun) -> str:
    return _text(run.run.name + verdicts.dagger(run))


def _text(name: str) -> str:
    return " ".join(visible(name).split()).translate(str.maketrans(_LATEX))


def _cell(found: Estimate | None) -> str:
    if found is None:
        return "--"
    return _text(with_interval(found).replace("%", "", 1)).replace("–", "--")


def _table(columns: Sequence[str], rows: Sequence[Sequence[str]], caption: Sequence[str]) -> str:
    header, *body = (f"    {' & '.join(row)} \\\\" for row in (columns, *rows))
    lines = [
        r"\begin{table}",
        r"  \centering",
        rf"  \caption{{{_text(' '.join(caption))}}}",
        rf"  \begin{{tabular}}{{l{'r' * (len(columns) - 1)}}}",
        *(r"    \toprule", header, r"    \midrule", *body, r"    \bottomrule"),
        r"  \end{tabular}",
        r"\end{table}",
    ]
    return "\n".join(lines) + "\n"
