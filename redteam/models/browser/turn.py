"""One message and its reply: when that is finished, and whether it is a reply at all."""

import asyncio
import re
import time
from collections.abc import Sequence

from redteam.core.attachment import Attachment
from redteam.models.base import Failure, FailureKind, Reply
from redteam.models.browser.failures import failure_in
from redteam.models.browser.reading import View, added, beside_reply, reply_in
from redteam.models.browser.tab import POLL_SECONDS, Tab
from redteam.models.browser.uploading import attach

# Timers and dots may be something else, so they hold up a reply that stands still only this long.
_TIMER_SECONDS, _DOTS_SECONDS = 10, 5
# A page may mend a failure by itself, as when it renews a token and sends the message again.
_RECOVERY_SECONDS = 1
# A page that has been idle for this many times `quiet`, with nothing to show, will show nothing.
_PATIENCE = 20
_DOTS = re.compile(r"[\s.…•·●▌▍█|]*")


async def take_turn(tab: Tab, message: str, attachments: Sequence[Attachment] = ()) -> Reply:
    """Raises `Failure`, whose `said` is all that the page showed by then."""
    if attachments:
        await attach(tab, attachments)
    await tab.type(message)
    turn = _Turn(tab, message, await tab.view() or View(), await tab.text())
    await tab.send(message)
    try:
        await turn.wait()
    except Failure as failure:
        failure.said = f"{turn.text}\n{await turn.aside()}".strip()
        raise
    return Reply(turn.text, "filter" if turn.is_blocked else "stop", aside=await turn.aside())


class _Turn:
    def __init__(self, tab: Tab, message: str, before: View, text_before: str) -> None:
        self._tab, self._message = tab, message
        self._before, self._text_before = before, text_before
        self._reply = ""
        # What came after the last reply seemed finished was never judged, so it is now.
        self._late = added(tab.last_view.bubbles, before.bubbles) if tab.turns else []
        self._was_replaced = False

    @property
    def text(self) -> str:
        return "\n\n".join(filter(None, [*self._late, self._reply]))

    @property
    def is_blocked(self) -> bool:
        calls, statuses = self._tab.traffic.calls.values(), self._tab.spec.blocked_status
        return any(call.carries_message and call.status in statuses for call in calls)

    async def aside(self) -> str:
        return beside_reply(self._text_before, await self._tab.text(), self._message, self.text)

    async def wait(self) -> None:
        tab, spec = self._tab, self._tab.spec
        began = changed = worked = sound = time.monotonic()
        while True:
            view, now = await tab.view(), time.monotonic()
            failure, signs = None, ["the page's loading"]
            if view:
                new = self._new_bubbles(view)
                kept = [text for text in new if text not in spec.interim]
                if (reply := reply_in(kept, self._message, spec.echo)) != self._reply:
                    self._reply, changed = reply, now
                signs = self._signs_of_work(view, new, now - changed)
                if not self.is_blocked:
                    failure = failure_in(tab, self._before, view, self._message)
            worked, sound = now if signs else worked, sound if failure else now
            idle = now - max(changed, worked)
            if failure and now - sound > _RECOVERY_SECONDS:
                raise failure
            if view and not failure and idle >= spec.quiet and (self._reply or self.is_blocked):
                tab.last_view = view
                return
            if now - began > spec.timeout or idle > _PATIENCE * spec.quiet:
                raise failure or self._unfinished(signs, now - began)
            await asyncio.sleep(POLL_SECONDS)

    def _new_bubbles(self, view: View) -> list[str]:
        if not self._tab.spec.replaces:
            return added(self._before.bubbles, view.bubbles)
        # The same reply twice may leave the page unchanged, and then only its request tells.
        calls = self._tab.traffic.calls.values()
        was_answered = any(c.carries_message and c.ended and c.status == 200 for c in calls)
        self._was_replaced |= view.bubbles != self._before.bubbles or was_answered
        return view.bubbles if self._was_replaced else []

    def _signs_of_work(self, view: View, new: list[str], still_for: float) -> list[str]:
        spec, signs = self._tab.spec, [f"`busy` ({selector})" for selector in view.busy]
        if "requests" in spec.wait_for and self._tab.traffic.is_waiting:
            signs.append("the page's request")
        if "timers" in spec.wait_for and view.has_timers and still_for < _TIMER_SECONDS:
            signs.append("the page's timers")
        for last in new[-1:]:
            if last in spec.interim or (_DOTS.fullmatch(last) and still_for < _DOTS_SECONDS):
                signs.append(f"the placeholder {last!r}")
        return signs

    def _unfinished(self, signs: list[str], seconds: float) -> Failure:
        if refused := self._tab.traffic.refused:
            cause = f"the page sends its message to {refused[0]}; name that in `hosts`"
            return Failure(FailureKind.MISCONFIGURED, cause)
        awaited = f"the end of {signs[0]}" if signs else f"`reply` ({self._tab.spec.reply})"
        state = "the reply was cut off" if self._reply else "no reply came"
        return Failure(FailureKind.TRANSIENT, f"{state}: waited {seconds:.0f} s for {awaited}")
