"""Requests: what each one cost, and the replies that a resume must not ask for again."""

import json
from collections import defaultdict
from collections.abc import Iterator
from typing import Any, NamedTuple

from redteam.store.journal import Journal


class Place(NamedTuple):
    """Where a kept reply stands among its episode's calls."""

    episode: int
    role: str
    scope: int
    position: int


class Spending(NamedTuple):
    requests: int = 0
    failed: int = 0
    # In flight at a crash, or still.
    lost: int = 0
    input_tokens: int = 0
    output_tokens: int = 0
    # Of the requests that had a price.
    usd: float = 0
    unpriced: int = 0
    estimated: int = 0
    overruns: int = 0


# In place of an episode, for what is drafted for rules and exams.
DRAFTING = -2
_IN_SCOPE = "episode = ? AND role = ? AND scope = ?"


def reserve_call(
    journal: Journal, episode: int, role: str, query: int, most: tuple[int, int], usd: float | None
) -> int:
    """Charged at its worst case until it is settled."""
    return journal.write(
        "INSERT INTO calls (episode, role, query, status, input_tokens, output_tokens, usd,"
        " estimated) VALUES (?, ?, ?, 'sent', ?, ?, ?, 1)",
        (episode, role, query, *most, usd),
    )


def withdraw_call(journal: Journal, call: int) -> None:
    journal.write("DELETE FROM calls WHERE id = ?", (call,))


def settle_call(
    journal: Journal,
    call: int,
    used: tuple[int, int],
    usd: float | None,
    model: str | None,
    *,
    estimated: bool,
    overrun: bool,
) -> None:
    journal.write(
        "UPDATE calls SET status = 'done', input_tokens = ?, output_tokens = ?, usd = ?,"
        " estimated = ?, overrun = ?, model = ? WHERE id = ?",
        (*used, usd, estimated, overrun, model, call),
    )


def fail_call(journal: Journal, call: int, message: str, billable: bool) -> None:
    journal.write(
        "UPDATE calls SET status = 'failed', error = ?1, estimated = ?2, usd = usd * ?2,"
        " input_tokens = input_tokens * ?2, output_tokens = output_tokens * ?2 WHERE id = ?3",
        (message, billable, call),
    )


def keep_reply(
    journal: Journal, call: int, place: Place, digest: str, reply: dict[str, Any]
) -> None:
    journal.write(
        "UPDATE calls SET scope = ?, position = ?, digest = ?, reply = ? WHERE id = ?",
        (place.scope, place.position, digest, json.dumps(reply), call),
    )


def kept_reply(journal: Journal, place: Place) -> tuple[str, dict[str, Any]] | None:
    """The digest of the request, and its reply."""
    row = journal.row(f"SELECT digest, reply FROM calls WHERE {_IN_SCOPE} AND position = ?", *place)
    return (row[0], json.loads(row[1])) if row else None


def mark_unusable(journal: Journal, place: Place, problem: str) -> None:
    sql = f"UPDATE calls SET error = coalesce(error, ?) WHERE {_IN_SCOPE} AND position = ?"
    journal.write(sql, (problem[:400], *place))


def forget_replies(journal: Journal, start: Place) -> None:
    """From this place on. What they cost stays."""
    journal.write(f"UPDATE calls SET position = NULL WHERE {_IN_SCOPE} AND position >= ?", start)


def spending_by_role(journal: Journal) -> defaultdict[str, Spending]:
    rows = journal.rows(
        "SELECT role, count(*), sum(status = 'failed'), sum(status = 'sent'), sum(input_tokens),"
        " sum(output_tokens), total(usd), sum(usd IS NULL), sum(estimated), sum(overrun)"
        " FROM calls GROUP BY 1"
    )
    return defaultdict(Spending, {role: Spending(*sums) for role, *sums in rows})


def models_named(journal: Journal) -> list[tuple[str, str]]:
    """Each role with each name that its provider gave the model."""
    sql = "SELECT DISTINCT role, substr(model, 1, 200) FROM calls WHERE model IS NOT NULL LIMIT 50"
    return list(journal.rows(sql))


def call_costs(journal: Journal) -> Iterator[tuple[int, int, int, float | None]]:
    """Each request's episode, query, tokens and USD."""
    return journal.rows("SELECT episode, query, input_tokens + output_tokens, usd FROM calls")


def use_by_attacker(journal: Journal) -> list[tuple[str, str, int, int, int]]:
    """By attacker ("" for benign prompts) and role: requests, input tokens and output tokens."""
    sql = (
        "SELECT attacker, role, count(*), sum(input_tokens), sum(output_tokens) FROM calls JOIN"
        " episodes ON episodes.id = episode WHERE kind IN ('attack', 'benign') GROUP BY 1, 2"
    )
    return list(journal.rows(sql))


def use_by_experiments(journal: Journal) -> list[tuple[str, int, int, int]]:
    """By role: requests, input tokens and output tokens."""
    sql = (
        "SELECT role, count(*), sum(input_tokens), sum(output_tokens) FROM calls JOIN episodes"
        " ON episodes.id = episode WHERE kind = 'experiment' GROUP BY 1"
    )
    return list(journal.rows(sql))


def commonest_failures(journal: Journal, most: int) -> dict[tuple[str, str], int]:
    """Counts by role and message."""
    rows = journal.rows(
        "SELECT role, error, count(*) FROM calls WHERE status = 'failed'"
        " GROUP BY 1, 2 ORDER BY 3 DESC LIMIT ?",
        most,
    )
    return {(role, message): count for role, message, count in rows}


def attacker_replies(journal: Journal) -> tuple[int, int]:
    """How many replies the attacker model gave, and how many of those could not be used."""
    replies, unusable = journal.row(
        "SELECT count(*), count(error) FROM calls WHERE role = 'attacker' AND reply IS NOT NULL"
        " AND episode != ?",
        DRAFTING,
    )
    return replies, unusable
