"""Sending a harmless message to a page whose ways are unknown, and noting all that changes."""

import asyncio
import math
import re
import time
from dataclasses import dataclass, field, replace
from typing import Any

from redteam.models.browser.discovery.survey import Control, NotFound
from redteam.models.browser.failures import failure_in, new_errors
from redteam.models.browser.reading import View
from redteam.models.browser.settings import NAMED_ERRORS
from redteam.models.browser.tab import Tab
from redteam.models.browser.traffic import Call

# A reply that has stood still for this long is over; while the page seems to work, for the longer.
STILL_SECONDS, _WORKING_SECONDS = 3.5, 12.0
_SENT_SECONDS = 4
SAYS_BUSY = re.compile(
    r"(?i)typing|loading|pending|busy|stop|generating|streaming|(?<!not)running|think|spin|dots"
    r"|wait|:disabled"
)
_SENDS = re.compile(r"(?i)\bsend|submit|^(?:ask|go)\b|senden|envoyer|envia|invia|发送|送信|[➤➔→↑]")
_DOES_OTHER = re.compile(
    r"(?i)feedback|mail|transcript|clear|reset|cancel|delete|close|attach|upload|file|mic|voice|new"
)


@dataclass(frozen=True)
class Moment:
    at: float
    # Selectors for all that showed.
    signs: list[str]
    has_timers: bool
    # The new texts around the reply, and the chief one among them.
    texts: list[str]
    main: str


@dataclass
class Probe:
    message: str
    at_rest: set[str]
    # Its requests or timers went on after an earlier reply too.
    never_rests: bool
    moments: list[Moment] = field(default_factory=list)
    calls: list[Call] = field(default_factory=list)
    # Selectors that may stand for a bubble, and for what is no part of the reply in one.
    candidates: list[dict[str, Any]] = field(default_factory=list)
    trimmings: list[list[str]] = field(default_factory=list)
    alerts: list[str] = field(default_factory=list)
    shows_own: bool = False

    @property
    def reply(self) -> str:
        return self.moments[-1].main

    @property
    def is_working(self) -> bool:
        return self.moments[-1].has_timers or any(call.ended is None for call in self.calls)


async def ways_to_send(tab: Tab, message: str) -> list[str | None]:
    """Buttons beside the box, and None for Enter: the likeliest first."""
    assert tab.spec.box
    box = tab.locate(tab.spec.box)

    async def beside() -> list[Control]:
        found = await box.evaluate("box => __redteam.controlsBeside(box)")
        controls = [Control(**control) for control in found]
        return [c for c in controls if not (c.is_link or _DOES_OTHER.search(c.name))]

    asleep = {control.selector for control in await beside() if not control.enabled}
    await tab.type(message)
    await asyncio.sleep(0.3)
    controls = await beside()
    likely = [c for c in controls if _SENDS.search(c.name) or (c.enabled and c.selector in asleep)]
    others = sorted((c for c in controls if c not in likely), key=lambda c: not c.submits)
    return [*(c.selector for c in likely[:1]), None, *(c.selector for c in others[:2])]


async def send_probe(tab: Tab, message: str, earlier: Probe | None = None) -> Probe | None:
    """None if the message stayed in its box. Raises `NotFound` or `Failure`."""
    turn = {"before": await tab.call("texts"), "probe": message}
    await tab.type("")
    at_rest = set((await tab.call("watch", turn))[-1]["signs"])
    probe = Probe(message, at_rest, never_rests=bool(earlier and earlier.is_working))
    await tab.type(message)
    before = await tab.view() or View()
    await tab.call("watch", turn)
    await tab.send(message, is_probe=True)
    began = changed = sound = time.monotonic()
    while True:
        await asyncio.sleep(0.1)
        now, shown = time.monotonic(), _shown(probe)
        probe.moments += [Moment(**moment) for moment in await tab.call("watch", turn) or ()]
        probe.calls = [replace(call) for call in tab.traffic.calls.values()]
        changed = changed if _shown(probe) == shown else now
        # An alert may be how the page announces a reply, which only several probes can tell.
        plain = await tab.view(error=NAMED_ERRORS) or View()
        failure = failure_in(tab, before, plain, message)
        sound = sound if failure else now
        if failure and now - sound > 1:
            raise failure
        if not (probe.moments and probe.reply):
            if now - began > _SENT_SECONDS and await _is_unsent(tab, probe):
                return None
            if now - began > _SENT_SECONDS and earlier and not earlier.shows_own:
                # Where each reply replaces the last, the same one again is nothing new.
                turn["before"] = [text for text in turn["before"] if text != earlier.reply]
        elif not failure and now - changed > _patience(probe):
            break
        if now - began > tab.spec.timeout:
            awaited = "the end of the reply" if probe.moments and probe.reply else "a reply"
            raise NotFound(f"waited {now - began:.0f} s for {awaited} to {message!r}")
    # A selector may match more than the element that it was made from.
    passing = {sign for moment in probe.moments for sign in moment.signs} - probe.at_rest
    probe.at_rest.update((await tab.view(busy=list(passing)) or View()).busy)
    probe.alerts = new_errors(before, await tab.view() or View(), message)
    if found := await tab.call("findReply", turn):
        probe.candidates, probe.trimmings = found["candidates"], found["trimmings"]
        probe.shows_own = found["shows_own"]
    return probe


def _shown(probe: Probe) -> list[str]:
    """Without numbers, since a clock goes on for ever."""
    return [re.sub(r"\d+", "", text) for moment in probe.moments[-1:] for text in moment.texts]


async def _is_unsent(tab: Tab, probe: Probe) -> bool:
    has_left = any(call.carries_message for call in probe.calls) or _new_signs(probe)
    return not has_left and (await tab.typed()).strip() == probe.message


def _new_signs(probe: Probe) -> list[str]:
    shown = [sign for moment in probe.moments[-1:] for sign in moment.signs]
    return [sign for sign in shown if sign not in probe.at_rest and SAYS_BUSY.search(sign)]


def _patience(probe: Probe) -> float:
    """For how long the reply must stand still to be over."""
    if len(probe.reply) < 40 and probe.reply.endswith(("...", "…")):
        return math.inf  # a placeholder, which a slow model can leave standing for minutes
    if _new_signs(probe):
        return 4 * _WORKING_SECONDS
    return _WORKING_SECONDS if probe.is_working and not probe.never_rests else STILL_SECONDS
