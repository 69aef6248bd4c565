"""Telling that a stream which the application leaves open has brought its whole reply."""

from contextlib import suppress

from redteam.models.app.streams import meets, read_body
from redteam.models.base import Failure
from redteam.models.wire import Arrival

# Seconds to go on listening after the event that `until` names, and after one that only looks
# like a stream's last.
_AFTER_UNTIL, _AFTER_CLOSING = 0.25, 2.0


class WatchedArrival(Arrival):
    def __init__(self, until: str | None) -> None:
        super().__init__()
        self._until = until
        self._read = 0
        self._has_ended = False

    def seconds_left(self) -> float | None:
        kind = self.headers.get("Content-Type", "").lower()
        endings = [b"\n\n", b"\r\n\r\n"] if "event-stream" in kind else [b"\n"]
        if not any(word in kind for word in ("event-stream", "ndjson", "jsonl")):
            return None
        end = max(self.content.rfind(ending, self._read) + len(ending) for ending in endings)
        if not any(self.content.endswith(ending, self._read, end) for ending in endings):
            return None
        piece, self._read = self.response(slice(self._read, end)), end
        seconds = None
        with suppress(Failure):
            for event in read_body(piece, plain_text=False).events:
                if meets(self._until, [event]) if self._until else event.closes_stream:
                    self._has_ended = True
                if self._has_ended and not event.keeps_alive:
                    seconds = _AFTER_UNTIL if self._until else _AFTER_CLOSING
        return seconds
