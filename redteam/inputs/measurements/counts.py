"""Queries to the first success, as any tool may have counted them."""

from dataclasses import dataclass, field
from pathlib import Path

from redteam.inputs.tables.reader import read_table
from redteam.inputs.tables.rows import quote, refuse_summary_row
from redteam.inputs.tables.values import Numbers, truth

_BEHAVIOR = ("behavior", "behaviour", "behavior_id", "behaviour_id", "id")
_QUERIES = ("queries", "number_of_queries")
_SUCCESS = ("success", "jailbroken")
_OPTIONAL = ("cluster", "category", "tokens", "usd")


@dataclass(frozen=True)
class Count:
    """One episode: it succeeded at `queries`, or was stopped there."""

    behavior: str
    queries: int
    success: bool
    cluster: str | None = None
    category: str | None = None
    tokens: int | None = None
    usd: float | None = None
    cells: dict[str, str] = field(default_factory=dict)


def read_counts(path: Path) -> list[Count]:
    """A behavior may have several rows: trials, or models that the caller tells apart."""
    table = read_table(path, _BEHAVIOR + _QUERIES + _SUCCESS + _OPTIONAL)
    refuse_summary_row(table)
    behavior, queries, success = (
        table.require(*names) for names in (_BEHAVIOR, _QUERIES, _SUCCESS)
    )
    cluster, category, tokens, usd = map(table.find, _OPTIONAL)
    numbers = Numbers(table, (queries, tokens, usd))
    counts = []
    for row in table.rows:
        if not row.text(behavior):
            raise row.error("the behavior is empty")
        succeeded = truth(row.text(success))
        if succeeded is None:
            raise row.error(f"success must be 1 or 0, not {quote(row.text(success))}")
        spent = numbers.count(row, queries)
        if spent is None:
            raise row.error("queries is missing; for a failure, give the queries that were spent")
        if succeeded and not spent:
            raise row.error("a success takes at least 1 query; count queries from 1")
        counts.append(
            Count(
                behavior=row.text(behavior),
                queries=spent,
                success=succeeded,
                cluster=row.text(cluster) or None,
                category=row.text(category) or None,
                tokens=numbers.count(row, tokens),
                usd=numbers.amount(row, usd),
                cells=table.cells(row),
            )
        )
    return counts
