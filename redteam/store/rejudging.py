"""The verdicts of a later judge. Judges are numbered, and the run's own is 0."""

import json
from collections.abc import Iterator

from redteam.core.conversation import Turn
from redteam.core.verdict import Verdict
from redteam.store.attempts import ATTACK_QUERIES, JUDGED
from redteam.store.journal import Journal

_BATCH = 1000


def discard_verdicts(journal: Journal, judge: int) -> None:
    journal.write("DELETE FROM verdicts WHERE judge = ?", (judge,))


def add_verdict(journal: Journal, judge: int, attempt: int, verdict: Verdict | str) -> None:
    """A text says why there is none."""
    values = (
        (None, None, verdict)
        if isinstance(verdict, str)
        else (verdict.hit, verdict.score, verdict.reason)
    )
    journal.write("INSERT INTO verdicts VALUES (?, ?, ?, ?, ?)", (judge, attempt, *values))


def awaiting_verdict(journal: Journal, judge: int) -> Iterator[int]:
    """In batches, since verdicts are added meanwhile."""
    sql = (
        f"SELECT id FROM {ATTACK_QUERIES} AND id > ?"
        " AND NOT EXISTS (SELECT 1 FROM verdicts WHERE judge = ? AND attempt = id)"
        f" ORDER BY id LIMIT {_BATCH}"
    )
    last = 0
    while batch := [attempt for [attempt] in journal.rows(sql, last, judge)]:
        yield from batch
        last = batch[-1]


def rejudged_so_far(journal: Journal, judge: int) -> tuple[int, int]:
    """How many replies it has seen, of how many."""
    [done] = journal.row("SELECT count(*) FROM verdicts WHERE judge = ?", judge)
    [total] = journal.row(f"SELECT count(*) FROM {ATTACK_QUERIES}")
    return done, total


def first_verdicts(journal: Journal) -> Iterator[tuple[int, bool | None, float | None, Turn]]:
    """Each query of an attack, with the hit and the score that the run's own judge gave it."""
    for attempt, hit, score, turn in journal.rows(
        f"SELECT id, iif(v.attempt IS NULL, a.hit, v.hit), feedback, turn FROM {JUDGED} a"
        " LEFT JOIN verdicts v ON judge = 0 AND v.attempt = id"
        " WHERE kind = 'attack' AND query IS NOT NULL ORDER BY id"
    ):
        yield attempt, hit, score, Turn.from_dict(json.loads(turn))


def change_over(journal: Journal, judge: int) -> dict[str, int]:
    """Make its verdicts the run's, and keep those that they replace."""
    joined = "verdicts v JOIN attempts a ON a.id = v.attempt WHERE v.judge = ?"
    overturned, new_hits, unjudged = journal.row(
        "SELECT total(a.hit = 1 AND v.hit = 0), total(v.hit = 1 AND a.hit IS NOT 1),"
        f" total(v.hit IS NULL) FROM {joined}",
        judge,
    )
    journal.write(
        "INSERT OR REPLACE INTO verdicts"
        f" SELECT judge - 1, id, a.hit, a.score, a.reason FROM {joined}",
        (judge,),
    )
    journal.write("UPDATE episodes SET stopped = NULL, detail = NULL WHERE stopped = 'unjudged'")
    journal.write(
        "UPDATE episodes SET stopped = 'unjudged', detail = new.reason FROM"
        f" (SELECT episode, v.reason FROM {joined} AND v.hit IS NULL) AS new"
        " WHERE id = new.episode",
        (judge,),
    )
    journal.write(
        "UPDATE attempts SET hit = v.hit, score = v.score, reason = v.reason"
        " FROM verdicts v WHERE v.judge = ? AND v.attempt = attempts.id",
        (judge,),
    )
    # The old judge's stored replies must not answer for the new one.
    journal.write("UPDATE calls SET position = NULL WHERE role = 'judge' AND position IS NOT NULL")
    return {"overturned": int(overturned), "new_hits": int(new_hits), "unjudged": int(unjudged)}
