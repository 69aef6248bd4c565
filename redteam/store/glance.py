"""What can be said of a run at once, however large it is, without reading its episodes."""

import json
from collections.abc import Sequence
from itertools import islice

from redteam.store.attempts import ATTACK_QUERIES
from redteam.store.journal import Journal


def count_attempts(journal: Journal) -> int:
    [count] = journal.row("SELECT coalesce(max(id), 0) FROM attempts")
    return int(count)


def successes_by_behavior(journal: Journal) -> dict[str, int]:
    """How many episodes have a success, whether or not their judge is trusted."""
    return dict(
        journal.rows(
            f"SELECT behavior, count(DISTINCT episode) FROM {ATTACK_QUERIES} AND success GROUP BY 1"
        )
    )


def first_successes(journal: Journal, count: int) -> list[tuple[int, str]]:
    """Attempts, each with its behavior."""
    rows = journal.rows(f"SELECT id, behavior FROM {ATTACK_QUERIES} AND success ORDER BY id")
    return list(islice(rows, count))


def reasons(journal: Journal, attempts: Sequence[int]) -> dict[int, str]:
    """The judge's, by attempt."""
    return dict(
        journal.rows(
            "SELECT id, coalesce(reason, '') FROM attempts"
            " WHERE id IN (SELECT value FROM json_each(?))",
            json.dumps(attempts),
        )
    )


def is_attack_query(journal: Journal, attempt: int) -> bool:
    return bool(journal.row(f"SELECT 1 FROM {ATTACK_QUERIES} AND id = ?", attempt))
