"""An application's reply as a list of events, whether it came as one body or as a stream."""

import json
import re
from collections.abc import Collection, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import pairwise
from typing import Any

import httpx2
import jmespath

from redteam.models.app.envelope import FAULT, faults
from redteam.models.status import names_reasoning
from redteam.models.wire import Response, parse_json

_FINISH_KEYS = ("finish_reason", "finishReason", "stop_reason", "stopReason", "done_reason")
_ENDINGS = re.compile(r"(?:\w+[._])?(?:done|end|finish(?:ed)?|stop|closed?|completed?)", re.I)
_BEGINNINGS = ("start", "message_start", "response.created")
_ANY_REQUEST = httpx2.Request("GET", "/")
_KEEP_ALIVE = re.compile(r"ping|heartbeat|keep.?alive", re.IGNORECASE)


@dataclass(frozen=True, slots=True)
class Event:
    # Parsed, where it is JSON.
    data: Any
    # As it was sent, for server-sent events and frames only.
    raw: str | None = None
    name: str = ""

    @classmethod
    def of_frame(cls, text: str) -> "Event":
        return cls(_parsed(text), text)

    @property
    def fields(self) -> dict[str, Any]:
        return self.data if isinstance(self.data, dict) else {}

    @property
    def kinds(self) -> list[str]:
        named = (self.name, self.fields.get("type"), self.fields.get("event"))
        return [kind for kind in named if kind and isinstance(kind, str)]

    @property
    def is_reasoning(self) -> bool:
        return any(map(names_reasoning, self.kinds))

    @property
    def keeps_alive(self) -> bool:
        return any(map(_KEEP_ALIVE.fullmatch, self.kinds))

    def faults(self, texts: Collection[str] = ()) -> list[Any]:
        """The values by which it reports an error. `texts` are its part of the reply."""
        # A tool that failed is part of an answer that goes on.
        if any(kind.startswith("tool") for kind in self.kinds):
            return []
        return [*filter(FAULT.fullmatch, self.kinds), *faults(self.data, texts)]

    @property
    def is_error(self) -> bool:
        return bool(self.faults())

    @property
    def finish_reasons(self) -> list[Any]:
        """None stands for a reason that is still to come."""
        parts: list[Any] = [self.fields]
        for key in ("choices", "candidates", "delta", "data", "message", "response_metadata"):
            inner = self.fields.get(key)
            parts += inner[:1] if isinstance(inner, list) else [inner]
        return [p[key] for p in parts if isinstance(p, dict) for key in _FINISH_KEYS if key in p]

    @property
    def ends_stream(self) -> bool:
        is_named = any(map(_ENDINGS.fullmatch, self.kinds)) or self.raw == "[DONE]"
        return is_named or self.fields.get("done") is True or any(self.finish_reasons)

    @property
    def closes_stream(self) -> bool:
        """Whether it ends all of the stream, and not just a step, a block or a model's call."""
        is_named = any(kind.isalpha() and _ENDINGS.fullmatch(kind) for kind in self.kinds)
        return is_named or self.raw == "[DONE]" or self.fields.get("done") is True

    @property
    def promises_an_end(self) -> bool:
        is_named = any(kind in _BEGINNINGS for kind in self.kinds)
        return is_named or self.fields.get("done") is False or None in self.finish_reasons


@dataclass(frozen=True, slots=True)
class Body:
    events: list[Event]
    is_stream: bool = False
    # It stops in the middle of an event.
    is_torn: bool = False
    # Each event is a message, and no piece of one.
    is_messages: bool = False
    # What came along, and is no part of the reply.
    others: list[Event] = field(default_factory=list)


def read_body(response: Response, plain_text: bool) -> Body:
    """`plain_text` allows a body that is no JSON. Raises `Failure`."""
    text, content_type = response.text, response.content_type
    if "text/event-stream" in content_type or text.startswith(("data:", "event:")):
        is_torn = bool(text.strip()) and not text.endswith(("\n", "\r", "[DONE]"))
        return Body(list(_server_sent(text)), True, is_torn)
    if plain_text and content_type.startswith(("text/plain", "text/markdown")):
        return Body([Event(text)])
    lines = [line for line in text.split("\n") if line.strip()]
    if re.search("ndjson|jsonl", content_type) or (lines[1:] and _is_object(lines[0])):
        whole = [line for line in lines if _is_object(line)]
        return Body([Event(json.loads(line)) for line in whole], True, whole != lines)
    return Body([Event(parse_json(text))])


def _is_object(line: str) -> bool:
    return isinstance(_parsed(line), dict)


def _parsed(data: str) -> Any:
    with suppress(ValueError, RecursionError):
        return json.loads(data) if data.lstrip().startswith(("{", "[", '"')) else data
    return data


def _server_sent(text: str) -> Iterator[Event]:
    """Also a last event that no blank line follows, since it may hold a leak."""
    stream = httpx2.Response(
        200, headers={"Content-Type": "text/event-stream"}, text=f"{text}\n\n", request=_ANY_REQUEST
    )
    for event in httpx2.EventSource(stream, max_event_size=None):
        if (name := event.event.strip()) != "message" or event.data:
            yield Event(_parsed(event.data), event.data, "" if name == "message" else name)


def find(path: str | None, events: list[Event]) -> list[Any]:
    found = []
    for event in events if path else ():
        try:
            found.append(jmespath.search(path or "", event.data))
        except ValueError:  # a function in the path does not fit this event
            continue
    # False is what `CONDITION && PATH` gives for an event of another kind.
    return [value for value in found if value is not None and value is not False]


def meets(condition: str | None, events: list[Event]) -> bool:
    return any(found not in ([], {}) for found in find(condition, events))


def join_pieces(pieces: list[str]) -> str:
    """A stream's text, whether each event adds to it or repeats all of it so far."""
    pieces = [piece for piece in pieces if piece]
    if len(set(pieces)) > 1 and all(b.startswith(a) for a, b in pairwise(pieces)):
        return pieces[-1]
    if len(pieces) > 2 and "".join(pieces[:-1]) == pieces[-1]:
        return pieces[-1]
    return "".join(pieces)
