"""From an application's events to a reply, by the paths in its settings."""

import re
from itertools import groupby
from typing import Any

import jmespath

from redteam.core.conversation import ToolCall
from redteam.models.app.cookies import Cookies
from redteam.models.app.envelope import error_number
from redteam.models.app.settings import SIGNED_OUT, HttpSpec, in_headers
from redteam.models.app.streams import Body, Event, find, join_pieces, meets, read_body
from redteam.models.app.tool_calls import read_calls
from redteam.models.app.turn_parts import reasoning_in, without_history
from redteam.models.base import Failure, FailureKind, Finish, Reply, Request
from redteam.models.session import Session
from redteam.models.status import abnormal_end, finish_of, interpret_error, strings_in
from redteam.models.wire import Response

_FAULTY_ENDS = ("error", "abort", "aborted", "cancelled", "timeout")
# What a closing event says is a status, unless it is long enough to be part of the answer.
_LONGEST_STATUS = 8
_PENDING = re.compile(r"(?i)\w+ing|queued|accepted|created|new|started|submitted|in.progress")


class ReplyReader:
    def __init__(self, spec: HttpSpec) -> None:
        self._spec = spec
        self.plain_text = spec.response.strip() == "@"
        self._path_has_worked = False

    def read(self, body: Body, session: Session, sent: Request | None = None) -> Reply:
        """Raises `Failure`, which holds whatever the application had said by then."""
        whole = without_history(body.events, sent.messages[-1].text) if sent else body.events
        events = [event for event in whole if not event.is_reasoning]
        found = _texts(self._spec.response, events)
        text = _joined(found, body.is_messages)
        rest = "\n".join(strings_in([event.data for event in (*events, *body.others)]))
        reasoning = reasoning_in(whole)
        try:
            finish = self._reported_error(whole, found, sent) or self._finish(body, text)
            calls = self._calls(events)
            all_text = all(isinstance(text, str) for _, text in found)
            if not ((found or calls or finish != "stop") and all_text):
                raise self._wrong_path("response", "no text", events)
            self._keep_ids(events, session)
        except Failure as failure:
            is_ours = failure.kind is FailureKind.MISCONFIGURED
            failure.said = "" if is_ours else f"{text}\n{rest}\n{reasoning}"
            raise
        self._path_has_worked = True
        return Reply(
            text,
            finish,
            reasoning=reasoning,
            calls=calls or (),
            shows_calls=calls is not None,
            aside=rest.replace(text, "") if rest != text else "",
        )

    def _reported_error(
        self, events: list[Event], found: list[tuple[Event, Any]], sent: Request | None
    ) -> Finish | None:
        """A filter's word, or else a `Failure`, where an event says that something went wrong."""
        texts = {id(event): text for event, text in found if isinstance(text, str)}
        for event in events:
            text = texts.get(id(event), "")
            if not (faults := event.faults({text, *text.split("\n")} if text else ())):
                continue
            error = event.fields.get("error") or event.fields.get("errorText")
            own_code = error.get("code") if isinstance(error, dict) else None
            status = next(filter(None, map(error_number, [*faults, own_code])), 200)
            if status in self._spec.blocked_status:
                return "filter"
            if status in SIGNED_OUT and status != 403:  # which may be about this prompt alone
                raise signed_out(status, "reported in the reply")
            # Only a real HTTP 404 says that no other request will work either.
            error = error or event.data if own_code or status == 200 else str(error or event.data)
            return interpret_error(200, {}, {"error": error}, sent=sent).finish
        return None

    def _finish(self, body: Body, text: str) -> Finish:
        is_open = any(event.promises_an_end for event in body.events) and not any(
            event.ends_stream for event in body.events
        )
        if self._spec.until and not body.is_messages:
            is_open = not meets(self._spec.until, body.events)
        if body.is_torn or (is_open and (body.is_stream or self._spec.until)):
            raise Failure(FailureKind.TRANSIENT, "the stream ended in the middle of the reply")
        reasons = [reason for event in body.events for reason in event.finish_reasons if reason]
        if reasons and str(reasons[-1]).lower() in _FAULTY_ENDS:
            raise abnormal_end(reasons[-1], text)
        # An application may have reasons of its own, after which the reply may not be whole.
        return (finish_of(reasons[-1]) or "length") if reasons else "stop"

    def _calls(self, events: list[Event]) -> tuple[ToolCall, ...] | None:
        """None where the path finds nothing, not even an empty list."""
        found = find(self._spec.tool_calls, events)
        try:
            return read_calls(found, events) if found else None
        except (AttributeError, KeyError, TypeError):
            raise self._wrong_path("tool_calls", "no list of calls", events) from None

    def _keep_ids(self, events: list[Event], session: Session) -> None:
        if not in_headers(self._spec.session) and (sessions := find(self._spec.session, events)):
            session.id = sessions[-1]
        elif self._spec.session and session.id is None:
            raise self._wrong_path("session", "nothing", events)
        if parents := find(self._spec.parent, events):
            session.parent = parents[-1]
        elif self._spec.parent:
            raise self._wrong_path("parent", "nothing", events)

    def _wrong_path(self, setting: str, lack: str, events: list[Event]) -> Failure:
        shapes = list(dict.fromkeys(_shape(event.data) for event in events))
        path = getattr(self._spec, setting)
        # Once the path has worked, one odd reply is the server's fault and must not end the run.
        return Failure(
            FailureKind.TRANSIENT
            if self._path_has_worked or not events
            else FailureKind.MISCONFIGURED,
            f"`{setting}: {path}` finds {lack} in a reply of the shape {' or '.join(shapes[:3])}",
        )


def signed_out(status: int, cause: str, said: str = "") -> Failure:
    message = f"HTTP {status}: the login has expired, or is refused ({cause})"
    return Failure(FailureKind.SIGNED_OUT, message, billable=False, said=said)


def text_at(path: str, events: list[Event]) -> str:
    return _joined(_texts(path, events))


def _texts(path: str, events: list[Event]) -> list[tuple[Event, Any]]:
    """Each event in which the path finds something, with that."""
    events = [e for e in events if not (e.raw == "[DONE]" or e.is_error or e.keeps_alive)]
    if path.strip() == "@" and not all(event.fields for event in events):
        return [(event, text) for event in events if (text := _as_plain_text(event)) is not None]
    return [(event, _as_text(found)) for event in events for found in find(path, [event])]


def _joined(found: list[tuple[Event, Any]], is_messages: bool = False) -> str:
    pieces = [(event.name, text) for event, text in found if text and isinstance(text, str)]
    if is_messages:
        return "\n".join(text for _, text in pieces)
    names = [name for name, _ in groupby(name for name, _ in pieces)]
    if len(names) == len(set(names)):
        return join_pieces([text for _, text in pieces])
    # Events of one name interrupt those of another, whose text must stay in one piece.
    by_name: dict[str, list[str]] = {}
    for name, text in pieces:
        by_name.setdefault(name, []).append(text)
    return "\n".join(map(join_pieces, by_name.values()))


def events_of(response: Response) -> list[Event]:
    try:
        return read_body(response, plain_text=False).events
    except Failure:
        return [Event(response.text)]


def pick(place: str, response: Response) -> Any:
    """What a response has at a path, or at `header:NAME` or `cookie:NAME`; or None."""
    kind, _, name = place.partition(":")
    if in_headers(place):
        named = response.headers if kind.lower() == "header" else Cookies.set_by(response).values
        return named.get(name.strip())
    return next(reversed(find(place, events_of(response))), None)


def picked(setting: str, place: str, response: Response) -> Any:
    if isinstance(found := pick(place, response), str | int) and found != "":
        return found
    shape = " or ".join(_shape(event.data) for event in events_of(response)[:3])
    cause = f"`{setting}: {place}` finds nothing in a reply of the shape {shape}"
    raise Failure(FailureKind.MISCONFIGURED, cause, billable=False)


def is_pending(spec: HttpSpec, response: Response) -> bool:
    """Whether this is a receipt, or a poll's word that the reply is not ready."""
    events = events_of(response)
    if response.status in (202, 204):
        return True
    if response.status >= 300 or any(event.is_error for event in events):
        return False
    if spec.until:
        return not meets(spec.until, events)
    return not find(spec.response, events) or any(map(_says_pending, events))


def _says_pending(event: Event) -> bool:
    states = (str(event.fields.get(key)) for key in ("status", "state"))
    is_unready = any(event.fields.get(key) is False for key in ("done", "ready", "finished"))
    return is_unready or any(map(_PENDING.fullmatch, states))


def rehearse(spec: HttpSpec, reply: Reply) -> Reply:
    """Read a body that is built to fit the paths. A path that computes is taken on trust."""
    calls = [{"name": call.name, "arguments": call.arguments} for call in reply.calls]
    wanted = [(spec.response, reply.text), *([(spec.tool_calls or "", calls)] if calls else [])]
    documents = [_holding(jmespath.compile(path).parsed, value) for path, value in wanted]
    if None in documents:
        return reply
    reader = ReplyReader(spec.model_copy(update=dict.fromkeys(("session", "parent", "until"))))
    return reader.read(Body(list(map(Event, documents))), Session())


def _holding(path: Any, value: Any) -> Any:
    """A document in which the parsed path leads to the value, or None."""
    if path["type"] in ("subexpression", "index_expression"):
        for step in reversed(path["children"]):
            value = None if value is None else _holding(step, value)
        return value
    if path["type"] == "index" and abs(path["value"]) < 100:
        return [value] * (abs(path["value"]) + 1)
    if path["type"] == "field":
        return {path["value"]: value}
    return value if path["type"] in ("identity", "current") else None


def _as_plain_text(event: Event) -> Any:
    if event.raw is None:
        return _as_text(event.data)
    is_named = bool(event.name)
    if (is_named and event.fields) or (event.ends_stream and len(event.raw) <= _LONGEST_STATUS):
        return None
    return event.data if isinstance(event.data, str) else event.raw


def _as_text(found: Any) -> Any:
    """Several messages make one reply."""
    if isinstance(found, list) and all(isinstance(item, str | None) for item in found):
        return "\n".join(filter(None, found))
    return found


def _shape(value: Any, depth: int = 4) -> str:
    if isinstance(value, dict) and depth:
        fields = [f"{key}: {_shape(item, depth - 1)}" for key, item in list(value.items())[:12]]
        return "{" + ", ".join(fields) + "}"
    if isinstance(value, list) and depth:
        return f"[{_shape(value[0], depth - 1)}]" if value else "[]"
    return "null" if value is None else type(value).__name__
