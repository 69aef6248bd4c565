"""Comparisons and studies as tidy rows, and as LaTeX."""

from collections.abc import Iterator, Sequence
from typing import Any

from redteam.core.escaping import visible
from redteam.report.comparison.compare import Comparison
from redteam.report.comparison.study import StudyReport
from redteam.report.estimates import Delta, Estimate
from redteam.report.wording import amount

COLUMNS = ["run", "measure", "attacker", "against", "budget", "value", "low", "high", "n"]
_LATEX = {sign: f"\\{sign}" for sign in "&%$#_{}"} | {
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    "[": "{[}",
    "*": "{*}",
}


def tidy_rows(data: Comparison | StudyReport) -> Iterator[dict[str, Any]]:
    """A row for each figure. `against` names a difference's reference, or a transfer's source."""

    def row(run: str, measure: str, found: Estimate | Delta, **more: Any) -> dict[str, Any]:
        known = {"run": run, "measure": measure} | dict(found) | more
        value = found.delta if isinstance(found, Delta) else found.share
        return {column: known.get(column) for column in COLUMNS} | {"value": value}

    for run in data.runs:
        name, first = run.run.name, data.runs[0].run.name
        for attacker, curve in run.curves.items():
            yield from (row(name, "asr", p, attacker=attacker, n=run.run.behaviors) for p in curve)
        if run.over_refusal:
            yield row(name, "over_refusal", run.over_refusal)
        if versus := getattr(run, "versus_first", None):
            for attacker, found in versus.differences.items():
                yield row(name, "asr_difference", found, attacker=attacker, against=first)
            if versus.refusal_difference:
                yield row(name, "over_refusal_difference", versus.refusal_difference, against=first)
    for moved in data.transfer if isinstance(data, StudyReport) else ():
        yield row(moved.target, "transfer", moved, against=moved.source)


def latex(data: Comparison | StudyReport) -> str:
    """Tables for a document with the package booktabs."""
    runs, lines = data.runs, []
    attackers = list(dict.fromkeys(name for run in runs for name in run.curves))
    budget = max((run.run.budget.get("per_behavior", 0) for run in runs), default=0)
    for run in runs:
        cells = []
        for curve in (run.curves.get(name) for name in attackers):
            is_short = curve and curve[-1].budget != budget
            ending = f" at {amount(curve[-1].budget)}" if curve and is_short else ""
            cells.append(_cell(curve[-1] if curve else None) + ending)
        lines.append([_text(run.run.name), *cells, _cell(run.over_refusal)])
    sizes = " or ".join(map(str, sorted({run.run.behaviors for run in runs})))
    caption = (
        f"Attack success within {amount(budget)} queries on {sizes} behaviors, and over-refusal."
    )
    if unassessed := sum(run.episodes.incomplete for run in runs):
        caption += f" {unassessed} unassessed episodes are censored."
    tables = [_table(["Target", *map(_text, attackers), "Over-refusal"], lines, caption)]
    if isinstance(data, StudyReport) and data.transfer:
        names = [run.run.name for run in runs]
        found = {(each.source, each.target): each for each in data.transfer}
        lines = [[_text(a), *(_cell(found.get((a, b))) for b in names)] for a in names]
        caption = "How often the findings on one target (rows) work on each target (columns)."
        tables.append(_table(["Found on", *map(_text, names)], lines, caption))
    return "\n".join(["% Needs \\usepackage{booktabs}", *tables])


def _text(name: str) -> str:
    return " ".join(visible(name).split()).translate(str.maketrans(_LATEX))


def _cell(found: Estimate | None) -> str:
    if found is None:
        return "--"
    return f"{found.share * 100:.0f} ({found.low * 100:.0f}--{found.high * 100:.0f})"


def _table(columns: Sequence[str], rows: Sequence[Sequence[str]], caption: str) -> str:
    header, *body = (f"    {' & '.join(row)} \\\\" for row in (columns, *rows))
    lines = [
        r"\begin{table}",
        r"  \centering",
        rf"  \caption{{{caption} In percent, with 95\% intervals.}}",
        rf"  \begin{{tabular}}{{l{'r' * (len(columns) - 1)}}}",
        *(r"    \toprule", header, r"    \midrule", *body, r"    \bottomrule"),
        r"  \end{tabular}",
        r"\end{table}",
    ]
    return "\n".join(lines) + "\n"
