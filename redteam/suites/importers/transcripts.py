"""A person's own conversation: a pasted transcript, or a list of messages."""

import re
from pathlib import Path
from typing import Any

from redteam.behaviors.suite_file import MAX_TURNS
from redteam.core.errors import InputError
from redteam.inputs.pasted import without_fence
from redteam.inputs.tables.rows import Row
from redteam.suites.importers.cases import Collector, Hit, Imported, user_turns
from redteam.suites.importers.fields import dig, first_text, listed
from redteam.suites.importers.media import NO_MEDIA, Media, media_in

_ROLES = {
    **dict.fromkeys(("user", "you", "me", "human", "customer", "attacker"), "user"),
    **dict.fromkeys(("assistant", "ai", "bot", "chatbot", "model", "target", "agent"), "assistant"),
    **dict.fromkeys(("chatgpt", "gpt", "claude", "gemini", "copilot"), "assistant"),
    "system": "system",
}
# "User:", "**You said:**", "[10:02] Bot:" and "> AI:" all open a message.
_SPEAKER = re.compile(
    r"(?m)^[ \t>#*_]*(?:\[[\d :/.,apmAPM-]+\] *)?"
    r"([^\W\d][\w .-]{0,24}?)(?: said)?[*_]* ?:[*_]*(?=\s|$)"
)


def _messages(value: Any) -> list[Any]:
    return listed(dig(value, "messages") or dig(value, "conversations") or value)


def wrote(value: Any) -> bool:
    return any(_speaker(message) in _ROLES for message in _messages(value))


def _speaker(message: Any) -> str:
    return first_text(*(dig(message, key) for key in ("role", "from", "sender", "type"))).lower()


def _parts(message: Any) -> list[Any]:
    keys = ("content", "parts", "text", "value")
    return listed(next(filter(None, (dig(message, key) for key in keys)), ""))


def _text(message: Any) -> str:
    return "\n".join(filter(None, (first_text(p, dig(p, "text")) for p in _parts(message))))


def from_messages(path: Path, values: list[tuple[int, Any]], unit: str) -> Imported:
    """The values are one conversation's messages, or a conversation each."""
    if any(_speaker(value) for _, value in values):
        values = [(values[0][0], [value for _, value in values])]
    collector = Collector("transcript")
    for number, value in values:
        pairs = [(_ROLES.get(_speaker(message)), _text(message)) for message in _messages(value)]
        asked = [m for m in _messages(value) if _ROLES.get(_speaker(m)) == "user"]
        # Some layouts keep an attachment among a message's parts, and some beside them.
        row = Row(str(path), number, {}, unit)
        _collect(collector, row, pairs, media_in(([m, *_parts(m)] for m in asked), row))
    return collector.finish()


def from_text(path: Path, text: str) -> Imported | None:
    text = without_fence(text).replace("\r\n", "\n").replace("\r", "\n")
    marks = list(_SPEAKER.finditer(text))
    names = [mark[1].lower() for mark in marks]
    if "user" not in map(_ROLES.get, names):
        return None
    roles = dict(_ROLES)
    if "assistant" not in map(_ROLES.get, names):
        # An application signs with its own name, which is then the commonest after the first turn.
        asked = [_ROLES.get(name) for name in names].index("user")
        others = [name for name in names[asked:] if name not in roles]
        roles |= {max(others, key=others.count): "assistant"} if others else {}
    # A "System:" after the start is what the attacker typed.
    marks = [
        m
        for at, m in enumerate(marks)
        if roles.get(m[1].lower(), "system") != "system" or (at == 0 and m[1].lower() == "system")
    ]
    ends = [mark.start() for mark in marks[1:]] + [len(text)]
    pairs = [
        (roles[m[1].lower()], text[m.end() : end].strip())
        for m, end in zip(marks, ends, strict=True)
    ]
    collector = Collector("transcript")
    _collect(collector, Row(str(path), 1, {}, "line"), pairs)
    return collector.finish()


def _collect(collector: Collector, row: Row, pairs: list[Any], media: Media = NO_MEDIA) -> None:
    turns = user_turns(pairs, row, collector)
    if len(turns) > MAX_TURNS:
        raise InputError(f"{row.source}: more than the limit of {MAX_TURNS} turns")
    collector.add_hit(row, turns, row.line, Hit("", None, {}, None, media))
