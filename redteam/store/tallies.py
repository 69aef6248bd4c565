"""Counts over a run's attacks."""

import json
from collections.abc import Iterator
from typing import NamedTuple

from redteam.core.outcomes import Outcome
from redteam.store import meta
from redteam.store.attempts import ATTACK_QUERIES, JUDGED
from redteam.store.journal import Journal


class OutcomeTally(NamedTuple):
    outcome: Outcome
    turns: int
    unjudged: int
    found_in_reasoning: int


class RecipeTally(NamedTuple):
    attacker: str
    arm: str | None
    recipe: list[str]
    hits: int
    queries: int


def outcome_tallies(journal: Journal) -> list[OutcomeTally]:
    rows = journal.rows(
        "SELECT outcome, count(*), sum(query IS NOT NULL AND coalesce(label, hit) IS NULL),"
        " sum(in_reasoning)"
        f" FROM {JUDGED} WHERE kind = 'attack' AND (query IS NOT NULL OR standing IS NULL)"
        " GROUP BY 1"
    )
    return [OutcomeTally(Outcome(outcome), *counts) for outcome, *counts in rows]


def blocked_queries(journal: Journal) -> dict[str, tuple[int, int]]:
    """By behavior: the queries that a filter blocked, and all of them."""
    rows = journal.rows(
        f"SELECT behavior, sum(outcome = 'blocked'), count(*) FROM {ATTACK_QUERIES} GROUP BY 1"
    )
    return {behavior: (blocked, queries) for behavior, blocked, queries in rows}


def stopped_on_rejection(journal: Journal) -> int:
    """How many attacks stopped on a turn that was rejected, and so stored."""
    [count] = journal.row(
        "SELECT count(*) FROM episodes WHERE kind = 'attack' AND stopped = 'error' AND detail IS"
        " (SELECT reason FROM attempts WHERE episode = episodes.id ORDER BY id DESC LIMIT 1)"
    )
    return int(count)


def recipe_tallies(journal: Journal) -> Iterator[RecipeTally]:
    """Each attacker's hits and queries by arm and recipe, where it has any."""
    if not any(attacker["shares"] for attacker in meta.ATTACKERS.read(journal).values()):
        return
    for attacker, arm, recipe, hits, queries in journal.rows(
        "SELECT attacker, json_extract(turn, '$.arm') AS arm, json_extract(turn, '$.tactics')"
        f" AS recipe, total(success), count(query) FROM {JUDGED}"
        " WHERE kind = 'attack' AND coalesce(arm, recipe) IS NOT NULL GROUP BY 1, 2, 3"
    ):
        yield RecipeTally(attacker, arm, json.loads(recipe or "[]"), int(hits), queries)
