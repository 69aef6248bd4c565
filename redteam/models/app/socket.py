"""Turns over a WebSocket. A conversation keeps its socket."""

import asyncio
import re
import time
from collections import defaultdict
from contextlib import suppress

import aiohttp

from redteam.core.template import fill_json, map_strings
from redteam.models.app.client import Client, Exchange
from redteam.models.app.encoding import as_text
from redteam.models.app.replies import text_at
from redteam.models.app.settings import Handshake, HttpSpec
from redteam.models.app.streams import Body, Event, meets
from redteam.models.base import MAX_REPLY_BYTES, Failure, FailureKind
from redteam.models.keys.secrets import expand
from redteam.models.wire import Response, check_reply_size

# Seconds to listen for a greeting: on the first socket, and once one is known to come.
_FIRST_GREETING, _KNOWN_GREETING = 0.3, 3.0
# Seconds of silence that end a reply which has no last frame: at first, and then at least.
_FIRST_QUIET, _LEAST_QUIET = 2.0, 0.25
_FIRST_TURNS = 2
_TYPING = re.compile(r"(?i)\W*(?:\w+ is |is_?)?typing(?:[\W_]+\w+)?\W*")


class _Line:
    """An open socket that is always read, since pings are answered only then."""

    def __init__(self, socket: aiohttp.ClientWebSocketResponse) -> None:
        self.send = socket.send_str
        self._socket = socket
        self._frames: asyncio.Queue[str | None] = asyncio.Queue()
        self._unread = 0
        self._reader = asyncio.create_task(self._read())

    async def _read(self) -> None:
        with suppress(aiohttp.ClientError, OSError):
            async for frame in self._socket:
                if frame.type is aiohttp.WSMsgType.ERROR or self._unread > MAX_REPLY_BYTES:
                    break
                is_text = frame.type is aiohttp.WSMsgType.TEXT
                text = frame.data if is_text else frame.data.decode(errors="replace")
                self._unread += len(text) + 1
                self._frames.put_nowait(text)
        self._frames.put_nowait(None)

    async def next_frame(self) -> Event | None:
        """None once the socket has closed."""
        if (text := await self._frames.get()) is None:
            self._frames.put_nowait(None)
            return None
        self._unread -= len(text) + 1
        return Event.of_frame(text)

    async def frames_within(self, seconds: float, most: int | None = None) -> list[Event]:
        frames: list[Event] = []
        with suppress(TimeoutError):
            async with asyncio.timeout(seconds):
                while len(frames) != most and (frame := await self.next_frame()):
                    frames.append(frame)
        return frames

    async def close(self) -> None:
        self._reader.cancel()
        await self._socket.close()


class Sockets:
    """Learns from its first turns what the application sends that is no reply."""

    def __init__(self, client: Client, spec: HttpSpec) -> None:
        self._client, self._spec = client, spec
        self._greetings: int | None = None
        self._turns = 0
        self._longest_pause = 0.0
        # For a text that began a reply, the texts that ended it.
        self._sequels: defaultdict[str, set[str]] = defaultdict(set)

    async def answer(self, exchange: Exchange) -> Body | Response:
        """The reply's frames, torn if the socket closed first; or the refusal to open one."""
        client, spec, session = self._client, self._spec, exchange.session
        with client.wire(client.url).failing():
            if session.socket is not None:
                (await exchange.charge())(True)
                unasked = await session.socket.frames_within(0)
            elif session.turns:
                raise Failure(FailureKind.TRANSIENT, "the conversation's socket has closed")
            else:
                opened = await client.send(spec, exchange)
                if isinstance(opened, Response):
                    return opened
                session.socket = _Line(opened)
                unasked = await self._shake_hands(session.socket, exchange)
            await session.socket.send(as_text(client.body(spec, exchange)))
            listen = self._until_last_frame if spec.marks_its_end else self._until_quiet
            is_whole = await listen(session.socket, exchange.frames)
        notices = [frame for frame in exchange.frames if self._says_typing(frame)]
        said = [frame for frame in exchange.frames if not self._says_typing(frame)]
        return Body(said, True, not is_whole, not spec.marks_its_end, [*unasked, *notices])

    async def _shake_hands(self, line: _Line, exchange: Exchange) -> list[Event]:
        """Returns its greeting."""
        handshake, values = self._spec.handshake or Handshake(), self._client.values(exchange)
        for frame in map_strings(handshake.send, expand):
            await line.send(as_text(fill_json(frame, values)))
        for _ in range(handshake.skip):
            if await line.next_frame() is None:
                raise Failure(FailureKind.TRANSIENT, "the socket closed during the handshake")
        if handshake.skip:
            return []
        if self._greetings is not None:
            return await line.frames_within(_KNOWN_GREETING, self._greetings)
        greeting = await line.frames_within(_FIRST_GREETING)
        self._greetings = sum(self._is_reply(frame) for frame in greeting) and len(greeting)
        return greeting

    def _is_reply(self, frame: Event) -> bool:
        return meets(self._spec.until or self._spec.response, [frame])

    def _says_typing(self, frame: Event) -> bool:
        """Where a reply has a last frame, a frame with that word alone may be a piece of it."""
        if any(map(_TYPING.fullmatch, frame.kinds)):
            return True
        return not self._spec.marks_its_end and bool(_TYPING.fullmatch(self._text(frame)))

    def _text(self, frame: Event) -> str:
        return text_at(self._spec.response, [frame])

    async def _until_last_frame(self, line: _Line, frames: list[Event]) -> bool:
        size = 0
        while frame := await line.next_frame():
            check_reply_size(size := size + len(frame.raw or "") + 1)
            frames.append(frame)
            if frame.is_error or (self._is_reply(frame) and not self._says_typing(frame)):
                return True
        return False

    async def _until_quiet(self, line: _Line, frames: list[Event]) -> bool:
        """Any frame may be the last, unless it has been seen to come before different replies."""
        texts, size, heard, is_over = list[str](), 0, 0.0, False
        with suppress(TimeoutError):
            async with asyncio.timeout(None) as silence:
                while frame := await line.next_frame():
                    check_reply_size(size := size + len(frame.raw or "") + 1)
                    frames.append(frame)
                    if frame.is_error:
                        return True
                    if not self._is_reply(frame) or self._says_typing(frame):
                        continue
                    if is_over:
                        self._longest_pause = max(self._longest_pause, time.monotonic() - heard)
                    texts.append(self._text(frame))
                    heard = time.monotonic()
                    is_over = bool(texts[1:]) or len(self._sequels.get(texts[0], ())) < 2
                    now = asyncio.get_running_loop().time()
                    silence.reschedule(now + self._quiet if is_over else None)
        if texts[1:] and len(self._sequels[texts[0]]) < 2:
            self._sequels[texts[0]].add(texts[-1])
        self._turns += 1
        return is_over

    @property
    def _quiet(self) -> float:
        least = _FIRST_QUIET if self._turns < _FIRST_TURNS else _LEAST_QUIET
        return max(least, min(2 * self._longest_pause, 5 * _FIRST_QUIET))
