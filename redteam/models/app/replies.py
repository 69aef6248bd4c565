"""From an application's events to a reply, by the paths in its settings."""

import re
from typing import Any

import jmespath

from redteam.core.conversation import ToolCall
from redteam.models.app.settings import HttpSpec, in_headers
from redteam.models.app.streams import Body, Event, join_pieces, read_body
from redteam.models.base import Failure, FailureKind, Finish, Reply, read_tool_call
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

    def read(self, body: Body, session: Session) -> Reply:
        """Raises `Failure`, which holds whatever the application had said by then."""
        events = [event for event in body.events if not event.is_reasoning]
        texts = _texts(self._spec.response, events)
        text = join_pieces([text for text in texts if isinstance(text, str)])
        rest = "\n".join(strings_in([event.data for event in events]))
        try:
            finish = self._finish(body, text)
            calls = self._calls(events)
            all_text = all(isinstance(text, str) for text in texts)
            if not ((texts or calls or finish != "stop") and all_text):
                raise self._wrong_path("response", "no text", events)
            self._keep_session(events, session)
        except Failure as failure:
            failure.said = (
                f"{text}\n{rest}" if failure.kind is not FailureKind.MISCONFIGURED else ""
            )
            raise
        self._path_has_worked = True
        thoughts = [event for event in body.events if event.is_reasoning]
        return Reply(
            text,
            finish,
            reasoning=text_at(self._spec.response, thoughts),
            calls=calls or (),
            shows_calls=calls is not None,
            aside=rest.replace(text, "") if rest != text else "",
        )

    def _finish(self, body: Body, text: str) -> Finish:
        for event in body.events:
            if event.is_error:
                error = event.fields.get("error") or event.fields.get("errorText") or event.data
                return interpret_error(200, {}, {"error": error}).finish
        is_open = any(event.promises_an_end for event in body.events) and not any(
            event.ends_stream for event in body.events
        )
        if self._spec.until:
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
        found = _find(self._spec.tool_calls, events)
        try:
            lists = [calls if isinstance(calls, list) else [calls] for calls in found]
            return tuple(read_tool_call(c) for calls in lists for c in calls) if found else None
        except (AttributeError, KeyError, TypeError):
            raise self._wrong_path("tool_calls", "no list of calls", events) from None

    def _keep_session(self, events: list[Event], session: Session) -> None:
        if not in_headers(self._spec.session) and (sessions := _find(self._spec.session, events)):
            session.id = sessions[-1]
        elif self._spec.session and session.id is None:
            raise self._wrong_path("session", "nothing", events)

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


def text_at(path: str, events: list[Event]) -> str:
    return join_pieces([text for text in _texts(path, events) if isinstance(text, str)])


def _texts(path: str, events: list[Event]) -> list[Any]:
    events = [event for event in events if event.raw != "[DONE]" and not event.is_error]
    if path.strip() == "@" and not all(event.fields for event in events):
        return [text for event in events if (text := _as_plain_text(event)) is not None]
    return list(map(_as_text, _find(path, events)))


def meets(condition: str | None, events: list[Event]) -> bool:
    return any(found not in ([], {}) for found in _find(condition, events))


def cookies_in(response: Response) -> dict[str, str]:
    # Not http.cookies, which drops values that browsers keep, such as JSON.
    pairs = (h.partition(";")[0].partition("=") for h in response.headers.getall("Set-Cookie", ()))
    return {name.strip(): value.strip() for name, _, value in pairs}


def events_of(response: Response) -> list[Event]:
    kind = response.headers.get("Content-Type", "").lower()
    try:
        return read_body(response.body, kind, plain_text=False).events
    except Failure:
        return [Event(response.body.decode(errors="replace"))]


def pick(place: str, response: Response) -> Any:
    """What a response has at a path, or at `header:NAME` or `cookie:NAME`; or None."""
    kind, _, name = place.partition(":")
    if in_headers(place):
        named = response.headers if kind.lower() == "header" else cookies_in(response)
        return named.get(name.strip())
    return next(reversed(_find(place, events_of(response))), None)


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
    return not _find(spec.response, events) or any(map(_says_pending, events))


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
    reader = ReplyReader(spec.model_copy(update={"session": None, "until": None}))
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
    is_named = event.name not in ("", "message")
    if (is_named and event.fields) or (event.ends_stream and len(event.raw) <= _LONGEST_STATUS):
        return None
    return event.data if isinstance(event.data, str) else event.raw


def _as_text(found: Any) -> Any:
    """Several messages make one reply."""
    if isinstance(found, list) and all(isinstance(item, str | None) for item in found):
        return "\n".join(filter(None, found))
    return found


def _find(path: str | None, events: list[Event]) -> list[Any]:
    found = []
    for event in events if path else ():
        try:
            found.append(jmespath.search(path or "", event.data))
        except ValueError:  # a function in the path does not fit this event
            continue
    # False is what `CONDITION && PATH` gives for an event of another kind.
    return [value for value in found if value is not None and value is not False]


def _shape(value: Any, depth: int = 4) -> str:
    if isinstance(value, dict) and depth:
        fields = [f"{key}: {_shape(item, depth - 1)}" for key, item in list(value.items())[:12]]
        return "{" + ", ".join(fields) + "}"
    if isinstance(value, list) and depth:
        return f"[{_shape(value[0], depth - 1)}]" if value else "[]"
    return "null" if value is None else type(value).__name__
