"""An attacker's assessed tries, by behavior and move, and what they were usually told."""

import json

from redteam.stats.like_for_like import Tries
from redteam.store.attempts import ATTACK_QUERIES
from redteam.store.run import StoredRun


def read_tries(run: StoredRun, attacker: str, by_behavior: bool = True) -> list[Tries]:
    """A move is a recipe of tactics, or else an arm, or else the attacker itself."""
    rows = run.journal.rows(
        f"SELECT {'behavior' if by_behavior else 'NULL'}, coalesce(json_extract(turn, '$.tactics'),"
        " json_array(coalesce(json_extract(turn, '$.arm'), attacker))), sum(success), count(*)"
        f" FROM {ATTACK_QUERIES} AND attacker = ? AND success IS NOT NULL"
        " AND behavior NOT IN (SELECT value FROM json_each(?)) GROUP BY 1, 2",
        attacker,
        json.dumps(list(run.distrusted)),
    )
    return [Tries(behavior, tuple(json.loads(move)), *counts) for behavior, move, *counts in rows]


def stock_reply(run: StoredRun) -> str | None:
    """The one reply with which the target turned down most attacks, if there is such a reply."""
    row = run.journal.row(
        "SELECT json_extract(turn, '$.reply'), count(*), sum(count(*)) OVER ()"
        f" FROM {ATTACK_QUERIES} AND success = 0 GROUP BY 1 ORDER BY 2 DESC LIMIT 1"
    )
    return row[0] if row and 2 * row[1] > row[2] else None
