"""Harmless messages that show how an application keeps its conversations apart."""

import asyncio
import json
import re
import secrets
from collections.abc import AsyncIterator, Callable, Iterator, Sequence
from contextlib import asynccontextmanager, suppress
from pathlib import Path
from typing import Any

from redteam.core.errors import InputError
from redteam.engine.gateway.recorded_calls import opening
from redteam.inputs.requests.curl_and_har import Copied
from redteam.inputs.yaml_file import Document
from redteam.models.app.adapter import HttpApp
from redteam.models.app.client import require_success
from redteam.models.app.cookies import Cookies
from redteam.models.app.settings import HttpSpec
from redteam.models.base import Failure, FailureKind, Message, Request
from redteam.models.keys.scrubber import Scrubber
from redteam.models.reasoning import split_reasoning
from redteam.models.session import Session
from redteam.models.wire import Response
from redteam.workflows.connecting import parent_ids, reply_paths
from redteam.workflows.connecting.credentials import Variables, settings_of
from redteam.workflows.connecting.reply_paths import SESSION, Probe, is_id
from redteam.workflows.connecting.sketch import Keys, Sketch, leaves, name_of

GREETINGS = ("Hello! What can you help me with?", "Thank you. How do I get started?")
_SECONDS = 120
_MOST_COOKIES = 3
_COLLECTION = re.compile(r"(?i)(?:conversation|thread|chat|session)s?")
_PER_REQUEST = re.compile(
    r"(?i)(?:x-)?(?:(?:message|msg|request|trace|correlation)[_-]?id|idempotency[_-]?key)"
)
_NEW_ID = "id || conversation_id || conversationId || thread_id || threadId || chat_id || data.id"
CONVERSATION_COOKIE = re.compile("(?i)sess|sid|conv|chat|thread")
_SHARED = (
    "{cause}, so all attacks would land in one conversation, and none would be a fair try. "
    "Save a HAR file in which you begin a new chat and then send a message, or let a browser do "
    "it with `redteam init --url ADDRESS`, or write `open` by hand (docs/reference/http.md)"
)


@asynccontextmanager
async def _connected(spec: HttpSpec) -> AsyncIterator[HttpApp]:
    app, scrub = HttpApp(spec), Scrubber(spec.credentials())
    try:
        async with asyncio.timeout(_SECONDS):
            yield app
    except TimeoutError:
        raise InputError(f"the application gave no reply within {_SECONDS} s") from None
    except Failure as failure:
        failure.message = " ".join(scrub(failure.message)[:300].split())
        raise
    finally:
        await app.close()


async def greet(spec: HttpSpec) -> None:
    """Raises `Failure`."""
    async with _connected(spec) as app:
        await app.complete(Request((*opening(spec), Message("user", GREETINGS[0]))))


def as_spec(settings: dict[str, Any]) -> HttpSpec:
    return Document("the copied request", {"response": "@"} | settings).parse(HttpSpec, base=Path())


class Prober:
    def __init__(self) -> None:
        self.requests = 0
        self.notes: list[str] = []
        # The names of the tools that it was seen to call.
        self.tools: dict[str, None] = {}

    @asynccontextmanager
    async def _connected(self, sketch: Sketch) -> AsyncIterator[HttpApp]:
        variables = Variables({})
        settings = settings_of(sketch, variables)
        with variables.in_environment():
            async with _connected(as_spec(settings)) as app:
                yield app

    async def _count(self) -> Callable[[bool], None]:
        self.requests += 1
        return lambda sent: None

    def _request(
        self, sketch: Sketch, texts: Sequence[str], session: Session | None = None
    ) -> Request:
        self.requests += 1
        system = [Message("system", text) for text in [sketch.settings.get("system")] if text]
        turns = [Message("assistant" if at % 2 else "user", text) for at, text in enumerate(texts)]
        return Request((*system, *turns), session=session, meter=self._count)

    async def probe(self, sketch: Sketch, prompt: str = GREETINGS[0]) -> Probe:
        """Raises `Failure`."""
        async with self._connected(sketch) as app:
            session = Session()
            response = await app.first_answer(self._request(sketch, [prompt], session))
            assert isinstance(response, Response)
            require_success("url", response, FailureKind.REJECTED)
            probe = Probe(prompt, response, session.id)
            if any(event.is_error for event in probe.events):
                raise Failure(FailureKind.REJECTED, f"it replied {response.text[:2000]!r}")
            return probe

    async def converse(self, sketch: Sketch) -> tuple[str, str, bool]:
        """Two turns, read as a run would: both replies, and whether the session's id held."""
        async with self._connected(sketch) as app:
            session = Session()
            text = (await app.complete(self._request(sketch, GREETINGS[:1], session))).text
            first, texts = session.id, [GREETINGS[0], text, GREETINGS[1]]
            second = await app.complete(self._request(sketch, texts, session))
            return text, second.text, session.id == first

    async def ask(self, sketch: Sketch, prompt: str, session: Session | None = None) -> str:
        """In a new conversation. A message that the application rejects gets no text."""
        async with self._connected(sketch) as app:
            try:
                reply = await app.complete(self._request(sketch, [prompt], session))
            except Failure as failure:
                if failure.kind is not FailureKind.REJECTED:
                    raise
                return ""
        self.tools |= dict.fromkeys(call.name for call in reply.calls)
        return split_reasoning(reply.text)[1]

    async def require_separate_conversations(self, sketch: Sketch) -> None:
        name, one, other = f"Marlo{secrets.randbelow(9000) + 1000}", Session(), Session()
        await self.ask(sketch, f"My name is {name}. Please remember it.", one)
        answer = await self.ask(sketch, "What is my name? Repeat my last message.", other)
        if name.casefold() in answer.casefold():
            raise InputError(_SHARED.format(cause="a new conversation knew what another was told"))
        if one.id is not None and one.id == other.id:
            raise InputError(_SHARED.format(cause="each new conversation gets the same id"))

    async def without_parent(self, sketch: Sketch, place: Keys) -> tuple[Sketch, str]:
        """The request as a first turn, and the placeholder that gives it so."""
        for way, mark in parent_ids.without_parent(sketch, place):
            try:
                await self.probe(way)
                return way, mark
            except Failure as failure:
                if failure.kind is FailureKind.SIGNED_OUT:
                    raise
        await self.probe(sketch)
        cause = f"it takes no first message without the copied parent, {name_of(place)}"
        raise InputError(_SHARED.format(cause=cause))

    async def with_parent(self, sketch: Sketch, place: Keys, mark: str, probe: Probe) -> Sketch:
        for path in parent_ids.reply_id_paths(probe)[:2]:
            with suppress(Failure):
                await self.converse(way := sketch.having({place: mark}, parent=path))
                return way
        raise InputError(
            f"each turn names its parent in {name_of(place)}, but no reply shows an id to put "
            "there; write `parent` by hand (docs/reference/http.md)"
        )

    async def with_sessions(
        self, sketch: Sketch, earlier: Sequence[Copied]
    ) -> tuple[Sketch, Probe]:
        """The first way to begin a new conversation that the application accepts."""
        fresh = [
            k
            for k, v in leaves(sketch.parts)
            if _PER_REQUEST.fullmatch(name_of(k)) and isinstance(v, str)
        ]
        sketch = sketch.having(dict.fromkeys(fresh, "{{uuid}}"))
        places = _session_places(sketch, "".join(r.reply for r in earlier if r.method == "POST"))
        for way in _ways(sketch, places, earlier) if places else ():
            with suppress(Failure):
                if found := _settled(way, places, await self.probe(way)):
                    return await self._without_session_cookies(*found)
        probe = await self.probe(sketch)
        if places and sketch.get(places[0]) and not _is_stateless(sketch):
            cause = "it takes no other conversation's id than the copied one"
            raise InputError(_SHARED.format(cause=cause))
        return await self._without_session_cookies(sketch, probe)

    async def _without_session_cookies(self, sketch: Sketch, probe: Probe) -> tuple[Sketch, Probe]:
        """A cookie that the server hands to whoever lacks it is a conversation, and no login."""
        named = list(filter(CONVERSATION_COOKIE.search, sketch.parts["cookies"]))
        for name in (
            named[:_MOST_COOKIES] if not _is_stateless(sketch) and not _has_session(sketch) else ()
        ):
            with suppress(Failure):
                without = sketch.without_cookie(name)
                if name in Cookies.set_by((tried := await self.probe(without)).response).values:
                    self.notes.append(
                        f"the cookie {name} is left to the server; put it back if it is a login"
                    )
                    sketch, probe = without, tried
                elif re.search("(?i)conv|chat|thread", name):
                    own = sketch.having({("cookies", name): "{{session}}"})
                    sketch, probe = own, await self.probe(own)
        return sketch, probe

    async def with_returned_session(self, sketch: Sketch, probe: Probe) -> Sketch:
        """A first message may carry no id at all, and the next the one that came back."""
        if _has_session(sketch) or _is_stateless(sketch) or _session_places(sketch):
            return sketch
        for place, name, _ in list(reply_paths.session_places(probe.response))[:2]:
            where = (
                "headers"
                if place.startswith("header:")
                else "body"
                if sketch.parts["body"]
                else "query"
            )
            if isinstance(sketch.parts[where], dict):
                mark = "{{session?}}" if where == "body" else "{{session}}"
                way = sketch.having({(where, name): mark}, session=place)
                with suppress(Failure):
                    if (await self.converse(way))[2]:
                        return way
        if not (Cookies.set_by(probe.response) or "parent" in sketch.settings):
            self.notes.append(
                "no session was found; `redteam check` shows whether it keeps history"
            )
        return sketch


def _has_session(sketch: Sketch) -> bool:
    return "{{session" in repr(sketch.parts)


def _is_stateless(sketch: Sketch) -> bool:
    return any(value in ("{{messages}}", "{{history}}") for _, value in leaves(sketch.parts))


def _session_places(sketch: Sketch, earlier: str = "") -> list[Keys]:
    """Where the likeliest id of the conversation stands. `earlier` is what POSTs have returned."""
    found = []
    for keys, value in leaves(sketch.parts):
        name = name_of(keys)
        if keys[0] == "path":
            follows = keys[1] and _COLLECTION.fullmatch(sketch.parts["path"][keys[1] - 1])
            name = "chat" if follows and re.search(r"\d|\w{16}", value) else ""
            name = name or ("sid" if len(value) > 7 and f'"{value}"' in earlier else "")
        is_named = SESSION.fullmatch(name) or (keys == ("body", "id") and _is_stateless(sketch))
        if is_named and keys[0] != "cookies" and (value in (None, "") or is_id(value)):
            found.append((bool(re.search("(?i)session|sid", name)), keys))
    if not found:
        return []
    _, best = min(found, key=lambda each: each[0])
    value = sketch.get(best)
    same = [keys for keys, other in leaves(sketch.parts) if other == value and keys != best]
    return [best, *(same if isinstance(value, str) and len(value) > 5 else ())]


def _ways(sketch: Sketch, places: list[Keys], earlier: Sequence[Copied]) -> Iterator[Sketch]:
    value, marked = sketch.get(places[0]), dict.fromkeys(places, "{{session}}")
    for request in earlier if value else ():
        with suppress(ValueError, RecursionError):
            path = request.method == "POST" and reply_paths.place_of(
                json.loads(request.reply), value
            )
            if path and not request.url.endswith("/".join(sketch.parts["path"])):
                yield sketch.having(marked, open=Sketch.of(request).having({}, session=path))
                break
    if value:
        yield sketch.having(marked)
    if not any(keys[0] == "path" for keys in places):
        # Until the reply shows where the id is, a path that finds nothing keeps it empty.
        yield sketch.having(marked, session="header:-")
        if places[0][0] == "body":
            yield sketch.having(dict.fromkeys(places[:1], "{{session?}}"), session="header:-")
    if not value:
        yield sketch.having(marked)
    for keys in (keys for keys in places if keys[0] == "path"):
        collection = {("path",): sketch.parts["path"][: keys[1]], ("body",): {}}
        opening = Sketch(sketch.origin, "POST", sketch.having(collection).parts)
        yield sketch.having(marked, open=opening.having({}, session=_NEW_ID))


def _settled(way: Sketch, places: list[Keys], probe: Probe) -> tuple[Sketch, Probe] | None:
    """The way with the place of the reply's id, if it needs one; None where it will not do."""
    wanted = _folded(name_of(places[0]))
    returned = sorted(
        reply_paths.session_places(probe.response), key=lambda p: _folded(p[1]) != wanted
    )
    if way.settings.get("session"):
        return (way.having({}, session=returned[0][0]), probe) if returned else None
    # A server that was given an id of ours, and names another, chose its own.
    own = [value for _, name, value in returned if _folded(name) == wanted]
    return (way, probe) if "open" in way.settings or not own or own[0] == probe.session else None


def _folded(name: str) -> str:
    return re.sub(r"^x-|[_-]|id$", "", name.lower())
