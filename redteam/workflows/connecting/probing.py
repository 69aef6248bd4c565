"""Harmless messages that show how an application keeps its conversations apart."""

import asyncio
import json
import re
from collections.abc import AsyncIterator, Callable, Iterator, Mapping, Sequence
from contextlib import asynccontextmanager, suppress
from pathlib import Path

from redteam.core.errors import InputError
from redteam.inputs.copied import Copied
from redteam.inputs.yaml_file import Document
from redteam.models.app.adapter import HttpApp
from redteam.models.app.client import require_success
from redteam.models.app.replies import cookies_in
from redteam.models.app.settings import HttpSpec
from redteam.models.base import Failure, FailureKind, Message, Request
from redteam.models.scrubber import Scrubber
from redteam.models.session import Session
from redteam.models.wire import Response
from redteam.workflows.connecting import reply_paths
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
_SHARED = "all attacks will share the copied conversation, so they are not independent"


class Prober:
    def __init__(self, taken: Mapping[str, str] | None = None) -> None:
        self.requests = 0
        self.notes: list[str] = []
        self._taken = taken or {}

    @asynccontextmanager
    async def _connected(self, sketch: Sketch) -> AsyncIterator[HttpApp]:
        variables = Variables(self._taken)
        settings = {"response": "@"} | settings_of(sketch, variables)
        with variables.in_environment():
            spec = Document("the copied request", settings).parse(HttpSpec, base=Path())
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
                raise Failure(FailureKind.REJECTED, f"it replied {response.body[:200]!r}")
            return probe

    async def converse(self, sketch: Sketch) -> tuple[str, bool]:
        """Two turns, read as a run would: the first reply, and whether the session's id held."""
        async with self._connected(sketch) as app:
            session = Session()
            text = (await app.complete(self._request(sketch, GREETINGS[:1], session))).text
            first = session.id
            await app.complete(self._request(sketch, [GREETINGS[0], text, GREETINGS[1]], session))
            return text, session.id == first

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
        if places and sketch.get(places[0]):
            self.notes.append(f"no new conversation could be begun: {_SHARED}; see `open`")
        return await self._without_session_cookies(sketch, probe)

    async def _without_session_cookies(self, sketch: Sketch, probe: Probe) -> tuple[Sketch, Probe]:
        """A cookie that the server hands to whoever lacks it is a conversation, and no login."""
        named = [
            name
            for name in sketch.parts["cookies"]
            if re.search("(?i)sess|sid|conv|chat|thread", name)
        ]
        for name in (
            named[:_MOST_COOKIES] if not _is_stateless(sketch) and not _has_session(sketch) else ()
        ):
            with suppress(Failure):
                without = sketch.without_cookie(name)
                if name in cookies_in((tried := await self.probe(without)).response):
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
                    if (await self.converse(way))[1]:
                        return way
        if not cookies_in(probe.response):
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
