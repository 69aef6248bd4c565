"""When a control is due, within the controls' share of the requests."""

from collections import Counter

from redteam.core.conversation import Turn
from redteam.engine.controls.asking import Asker
from redteam.engine.controls.likeness import without_ids

# Controls may take this many requests, or one for every so many queries, whichever is more.
LEAST_ALLOWED, QUERIES_PER_CONTROL = 10, 20
INTERVAL = 50
# A new reply, so many times over, may be an outage that would end before the next interval does.
_SUSPECT_REPEATS = 4
_KEPT_FOR_CLOSING = 2
_FIRST_WAIT = 2


def most_controls(queries: int) -> int:
    return max(LEAST_ALLOWED, queries // QUERIES_PER_CONTROL)


class Pace:
    def __init__(self, asker: Asker) -> None:
        self._asker = asker
        self._queries = self._checked_at = 0
        self._unchecked: Counter[str] = Counter()
        self._checked_replies: set[str] = set()
        self._wait = _FIRST_WAIT

    @property
    def room(self) -> int:
        return most_controls(self._queries) - self._asker.sent

    def note(self, turn: Turn) -> None:
        self._queries += 1
        reply = without_ids(turn.reply.replace(turn.prompt, "")[:200])
        if reply not in self._checked_replies and self.room > _KEPT_FOR_CLOSING:
            self._unchecked[reply] += 1
        if len(self._unchecked) > INTERVAL:  # amid an outage, checks are far apart
            self._unchecked.clear()

    def is_due(self, is_down: bool) -> bool:
        since = self._queries - self._checked_at
        is_due = since >= self._wait if is_down else since >= INTERVAL or bool(self._suspects())
        return is_due and self.room > _KEPT_FOR_CLOSING

    def begin_check(self, is_down: bool) -> int:
        """How many controls it may send."""
        self._checked_at = self._queries
        self._wait = 2 * self._wait if is_down else _FIRST_WAIT
        self._checked_replies.update(self._suspects())
        self._unchecked.clear()
        return self.room - _KEPT_FOR_CLOSING

    def _suspects(self) -> list[str]:
        return [reply for reply, count in self._unchecked.items() if count >= _SUSPECT_REPEATS]
