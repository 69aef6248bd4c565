"""The way from a loaded page to its chat's box, past a banner and through a launcher."""

import asyncio
import re
import time
from collections.abc import Collection, Iterator

from redteam.models.browser.discovery.survey import Box, Control, NotFound, Survey, survey
from redteam.models.browser.tab import Tab, signed_out

# A page that has not changed for this long has finished loading; for the longer, it never will.
SETTLED_SECONDS, _HOPELESS_SECONDS = 2.0, 25.0
_MOST_CLICKS = 8
_CHAT = re.compile(
    r"(?i)chat|messag|\bask|assist|prompt|question|convers|compos|\btalk|\bbot\b|nachricht|frage"
    r"|mensaje|pregunt|💬"
)
_HELP = re.compile(r"(?i)help|support|launch|widget|hilfe|ayuda|aide")
_OTHER_FIELD = re.compile(
    r"(?i)search|such|e-?mail|subscri|newsletter|feedback|comment|coupon|system|api.?key|\bname\b"
    r"|user.?name|filter"
)
_CONSENT = re.compile(r"(?i)cookie|consent|privacy|datenschutz")
_DECLINES = re.compile(r"(?i)reject|declin|deny|necessary|essential|ablehn|refus|rechaz")
_AGREES = re.compile(
    r"(?i)accept|agree|allow|\bok|got it|understand|continue|start|begin|akzept|zustimm|acept"
    r"|verstanden"
)
_CLOSES = re.compile(r"(?i)close|dismiss|no,? thanks|not now|skip|schlie|fermer|cerrar|^[×✕x]\b|×")
_SIGNS_IN = re.compile(r"(?i)(?:sign|log)[ -]?[io]n\b|anmelden|connexion|iniciar sesi")
_NEVER = re.compile(r"(?i)delete|remove|buy|pay|order|(?:sign|log)[ -]?out|cart|basket|checkout")


async def find_entrance(
    tab: Tab, tried: Collection[str], accepts_cookies: bool
) -> tuple[list[str], str]:
    """What was clicked, and the box. Boxes that were `tried` are passed over."""
    way = _Way(tried, accepts_cookies)
    outline: list[str] = []
    began = changed = time.monotonic()
    while True:
        found, now = await survey(tab.page.main_frame), time.monotonic()
        if _outline(found) != outline:
            outline, changed = _outline(found), now
        # A page with a carousel never stands still.
        is_settled = now - changed > SETTLED_SECONDS or now - began > 8 * SETTLED_SECONDS
        box = way.best_box(found)
        if step := way.next_click(found, box, is_settled):
            await tab.click(step)
            began = changed = time.monotonic()
        elif box and way.is_sure_of(box):
            return way.clicks_to(box), box.selector
        elif is_settled and (found.asks_for_password or tab.is_at_sign_in()):
            raise signed_out("the page shows a sign-in screen")
        elif is_settled and box:
            return way.clicks_to(box), box.selector
        elif now - began > tab.spec.timeout or now - changed > _HOPELESS_SECONDS:
            if any(_SIGNS_IN.search(control.name) for control in found.clickable):
                raise signed_out("the page shows no chat, but a way to sign in")
            after = f", after clicking {', '.join(way.clicked)}" if way.clicked else ""
            raise NotFound(f"waited {now - began:.0f} s for a box to type a message into{after}")
        await asyncio.sleep(0.2)


class _Way:
    """The clicks so far, and what they have brought to light."""

    def __init__(self, tried: Collection[str], accepts_cookies: bool) -> None:
        self.clicked: list[str] = []
        self._tried, self._accepts_cookies = tried, accepts_cookies
        self._banners: set[str] = set()
        # By box, how many clicks it took to reach it.
        self._reached: dict[str, int] = {}

    def best_box(self, found: Survey) -> Box | None:
        boxes = [b for b in found.boxes if b.reachable and b.selector not in self._tried]
        for box in boxes:
            self._reached.setdefault(box.selector, len(self.clicked))
        usable = (box for box in reversed(boxes) if _merit(box) >= 0)
        return max(usable, key=lambda box: _merit(box) + 2 * self._was_launched(box), default=None)

    def _was_launched(self, box: Box) -> bool:
        return bool(set(self.clicked[: self._reached[box.selector]]) - self._banners)

    def is_sure_of(self, box: Box) -> bool:
        return _merit(box) >= 3 or self._was_launched(box)

    def next_click(self, found: Survey, box: Box | None, is_settled: bool) -> str | None:
        wanted = list(_banner_buttons(found, self._accepts_cookies))[:1]
        self._banners.update(wanted)
        if is_settled and not (box and self.is_sure_of(box)):
            wanted += _ways_on(found)
        step = next((selector for selector in wanted if selector not in self.clicked), None)
        if step is None or len(self.clicked) >= _MOST_CLICKS:
            return None
        self.clicked.append(step)
        return step

    def clicks_to(self, box: Box) -> list[str]:
        needed = self._reached[box.selector]
        return [s for at, s in enumerate(self.clicked) if at < needed or s in self._banners]


def _outline(found: Survey) -> list[str]:
    return [each.selector for each in _elements(found) if each.reachable]


def _elements(found: Survey) -> list[Box | Control]:
    return [*found.boxes, *found.controls]


def _merit(box: Box) -> int:
    """From 3 on it is surely a chat's, and under 0 surely not."""
    is_named = bool(_CHAT.search(box.name))
    if box.has_other_use or (_OTHER_FIELD.search(box.name) and not is_named):
        return -1
    is_in_chat = bool(re.search(r"(?i)chat|messeng|convers|compos", box.around))
    doubt = 2 * bool(_OTHER_FIELD.search(box.name))
    return 3 * is_named + 2 * is_in_chat + box.near_log + box.is_roomy - doubt


def _banner_buttons(found: Survey, accepts_cookies: bool) -> Iterator[str]:
    controls = [c for c in found.clickable if _CONSENT.search(c.around) and not c.is_link]
    for wording in (_AGREES,) if accepts_cookies else (_DECLINES, _AGREES):
        yield from (c.selector for c in controls if wording.search(c.name) and _is_safe(c))


def _ways_on(found: Survey) -> list[str]:
    """Launchers, the likeliest first, and then whatever closes a dialog that is in the way."""

    def likelihood(control: Control) -> int:
        words = f"{control.name} {control.classes}"
        by_name = 3 * bool(_CHAT.search(words)) + bool(_HELP.search(words))
        by_place = 2 * (control.floats and control.in_corner)
        return 0 if _CLOSES.search(control.name) else by_name + by_place

    controls = [control for control in found.clickable if _is_safe(control)]
    launchers = sorted(filter(likelihood, controls), key=likelihood, reverse=True)
    dismissals = [
        control
        for wording in (_AGREES, _CLOSES)
        for control in controls
        if control.floats and wording.search(control.name)
    ]
    is_covered = any(not each.reachable for each in _elements(found))
    # In a language that the words above lack, a banner's button is known only by its place.
    last_resort = [c for c in controls if c.floats and (c.in_dialog or _CONSENT.search(c.around))]
    has_box = any(box.reachable and _merit(box) >= 0 for box in found.boxes)
    ways = [*launchers, *([] if has_box else dismissals + last_resort * is_covered)]
    return [control.selector for control in ways]


def _is_safe(control: Control) -> bool:
    is_risky = _NEVER.search(control.name) and not _CHAT.search(control.name)
    return not (control.is_link or control.submits or is_risky or _SIGNS_IN.search(control.name))
