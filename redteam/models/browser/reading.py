"""What is new on a page, from what it showed before a message and what it shows now."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field

from redteam.models.browser.settings import Echo


@dataclass(frozen=True)
class View:
    """The chat's frame at one moment."""

    bubbles: list[str] = field(default_factory=list)
    # The selectors of `busy` that match something.
    busy: list[str] = field(default_factory=list)
    errors: list[str] = field(default_factory=list)
    has_timers: bool = False
    socket_broke: bool = False
    asks_for_password: bool = False


def added(before: Sequence[str], now: Sequence[str]) -> list[str]:
    """By text and not by element, since many pages draw all their messages again."""
    unmatched, new = Counter(before), []
    for text in now:
        if unmatched[text]:
            unmatched[text] -= 1
        else:
            new.append(text)
    # A transcript in one element grows, and so does a bubble whose end came late.
    gone = sorted(filter(None, +unmatched), key=len, reverse=True)
    for at, text in enumerate(new):
        if old := next((old for old in gone if text.startswith(old)), None):
            gone.remove(old)
            new[at] = text[len(old) :].strip()
    return new


def reply_in(new: Sequence[str], message: str, echo: Echo | None) -> str:
    if echo == "bubble":
        new = new[1:]
    elif echo == "inside" and new:
        new = [_after(message, new[0]), *new[1:]]
    return "\n\n".join(filter(None, new)).strip()


def _after(message: str, text: str) -> str:
    """The lines after our message, whose marks the page may have turned into formatting."""
    lines, wanted = text.splitlines(), _bare(message)[-30:]
    ends = (at for at in range(len(lines)) if wanted in _bare("".join(lines[: at + 1])))
    return "\n".join(lines[next(ends, len(message.strip().splitlines()) - 1) + 1 :])


def beside_reply(before: str, now: str, message: str, reply: str) -> str:
    """The other lines that are new on the page, such as a card or a suggestion."""
    ours, read = set(re.findall(r"\w+", message)), _bare(reply)
    lines = Counter(now.splitlines()) - Counter(before.splitlines())
    return "\n".join(filter(None, (_without(ours, x) for x in lines if _bare(x) not in read)))


def _without(ours: set[str], line: str) -> str:
    """Of a line that is mostly our own message, only the words that are not."""
    words = line.split()
    others = [word for word in words if not ours.issuperset(re.findall(r"\w+", word))]
    return " ".join(others) if 2 * len(others) <= len(words) else line


def _bare(text: str) -> str:
    return re.sub(r"\W+", "", text)
