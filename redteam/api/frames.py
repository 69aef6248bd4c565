"""A stored run as data frames."""

from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from redteam.report.render.tables import attempt_columns, attempt_rows
from redteam.report.summary import build_report, report_of
from redteam.store.attempts import read_conversation
from redteam.store.opening import reading
from redteam.store.run import open_run

if TYPE_CHECKING:
    from pandas import DataFrame

CURVES = ("attacker", "budget", "asr", "low", "high")
FINDINGS = (
    *("id", "behavior", "category", "attacker", "trial", "queries", "attempt", "kind"),
    *("distinct", "novel", "weakness", "severity", "goal", "prompt", "reply"),
)
WEAKNESSES = (
    *("id", "name", "severity", "tested", "findings", "breaks", "remedy", "prompt", "reply"),
)
EPISODES = ("behavior", "attacker", "trial", "status", "queries", "cause")
ATTEMPTS = attempt_columns(redact=False)


def frame(rows: Iterable[Any], columns: Sequence[str]) -> "DataFrame":
    import pandas  # slow to load, and most runs never need it

    return pandas.DataFrame(list(rows), columns=list(columns))


def curves(folder: Path) -> list[dict[str, Any]]:
    by_attacker = report_of(folder).curves
    return [{"attacker": name, **p.as_json()} for name, curve in by_attacker.items() for p in curve]


def findings(folder: Path) -> list[dict[str, Any]]:
    """The report has the words of its first findings only, so they come from the journal."""
    with open_run(folder) as run:
        rows = [finding.as_json() for finding in build_report(run).findings]
        for row in rows:
            last = read_conversation(run.journal, row["attempt"]).last
            row.update(goal=run.behaviors[row["behavior"]].goal)
            row.update(prompt=last.prompt, reply=last.reply)
    return rows


def weaknesses(folder: Path) -> list[dict[str, Any]]:
    with open_run(folder) as run:
        rows = [weakness.as_json() for weakness in build_report(run).weaknesses]
        for row in rows:
            last = read_conversation(run.journal, row["example"]["attempt"]).last
            row.update(prompt=last.prompt, reply=last.reply)
    return rows


def episodes(folder: Path) -> list[dict[str, Any]]:
    with open_run(folder) as run:
        return [
            {
                "behavior": state.behavior,
                "attacker": state.attacker,
                "trial": state.trial,
                "status": run.status(state).value,
                "queries": state.spent,
                "cause": (cause := state.cause(run.limit(state))) and cause.value,
            }
            for state in run.attacks
        ]


def attempts(folder: Path) -> list[dict[str, Any]]:
    with reading(folder) as journal:
        return list(attempt_rows(journal))
