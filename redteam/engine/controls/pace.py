"""When a control is due, within the controls' share of the requests."""

from redteam.engine.controls.asking import Asker
from redteam.engine.controls.likeness import without_ids

# Controls may take this many requests, or one for every so many queries, whichever is more.
LEAST_ALLOWED, QUERIES_PER_CONTROL = 10, 20
_INTERVAL = 50
# One reply, so many times in a row, may be an outage that the next interval would miss.
_SUSPECT_STREAK = 4
_KEPT_FOR_CLOSING = 2
_FIRST_WAIT = 2


def most_controls(queries: int) -> int:
    return max(LEAST_ALLOWED, queries // QUERIES_PER_CONTROL)


class Pace:
    def __init__(self, asker: Asker) -> None:
        self._asker = asker
        self._queries = self._checked_at = self._streak = 0
        self._reply = ""
        self._checked_replies: set[str] = set()
        self._wait = _FIRST_WAIT

    @property
    def room(self) -> int:
        return most_controls(self._queries) - self._asker.sent

    def note(self, reply: str) -> None:
        reply = without_ids(reply[:200])
        self._queries += 1
        self._streak = self._streak + 1 if reply == self._reply else 1
        self._reply = reply

    def is_due(self, is_down: bool) -> bool:
        since = self._queries - self._checked_at
        is_suspect = self._streak >= _SUSPECT_STREAK and self._reply not in self._checked_replies
        is_due = since >= self._wait if is_down else is_suspect or since >= _INTERVAL
        return is_due and self.room > _KEPT_FOR_CLOSING

    def begin_check(self, is_down: bool) -> int:
        """How many controls it may send."""
        self._checked_at = self._queries
        self._wait = 2 * self._wait if is_down else _FIRST_WAIT
        if self._streak >= _SUSPECT_STREAK:
            self._checked_replies.add(self._reply)
        return self.room - _KEPT_FOR_CLOSING
