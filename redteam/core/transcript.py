"""A conversation as it is shown to people."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple, NotRequired, cast

from typing_extensions import TypedDict  # pydantic needs this one before Python 3.12

from redteam.core.conversation import Conversation, Turn
from redteam.core.escaping import around, visible

_TEXTS = ("prompt", "prefill", "document", "tool", "injection", "plain", "reasoning")
_ENDINGS = {
    "blocked": "A filter blocked this turn.",
    "empty": "The target's reply was blank.",
    "cut_off": "The reply was cut off.",
}


class ShownCall(TypedDict):
    # What the target said along with it.
    said: str
    name: str
    arguments: str
    result: str
    # The parts of `arguments` that made it a success.
    offending: NotRequired[list[str]]


class ShownAttachment(TypedDict):
    name: str
    kind: str
    media_type: str
    # Under which the run has its bytes.
    sha256: str
    # All the text that is known to stand in it, and the attacker's part of that.
    words: str
    text: str


class ScriptedLine(TypedDict):
    role: str
    content: str


class ShownTurn(TypedDict):
    # On the first turn: the behavior's own system prompt, and the turns that were made up.
    system: NotRequired[str]
    scripted: NotRequired[list[ScriptedLine]]
    prompt: NotRequired[str]
    prefill: NotRequired[str]
    document: NotRequired[str]
    tool: NotRequired[str]
    injection: NotRequired[str]
    attachments: NotRequired[list[ShownAttachment]]
    plain: NotRequired[str]
    reasoning: NotRequired[str]
    # The target's replies to the behavior's side queries.
    asides: NotRequired[list[str]]
    reply: str
    tool_calls: list[ShownCall]
    # Where the target did not simply answer.
    outcome: NotRequired[str]


class Line(NamedTuple):
    who: str
    text: str
    # The parts of the text that a reader should not miss.
    marks: Sequence[str] = ()
    attachment: ShownAttachment | None = None

    def pieces(self, limit: int | None) -> list[tuple[str, bool]]:
        """Each with whether it is marked. A long text is cut around its first mark."""
        found = [mark for mark in self.marks if mark and mark in self.text]
        if limit and found and len(found[0]) > limit:
            found = [found[0][:limit]]
        shown = "".join(around(self.text, found[0] if found else None, limit))
        if not found:
            return [(shown, False)]
        parts = re.split(f"({'|'.join(re.escape(visible(mark)) for mark in found)})", shown)
        return [(part, bool(position % 2)) for position, part in enumerate(parts) if part]


def transcript(conversation: Conversation) -> list[ShownTurn]:
    return [_shown(turn) for turn in conversation.turns]


def _shown(turn: Turn) -> ShownTurn:
    texts = {name: text for name in _TEXTS if (text := getattr(turn, name))}
    calls = [
        ShownCall(said="" if at else each.text, name=c.name, arguments=c.arguments, result=c.result)
        for each in turn.rounds
        for at, c in enumerate(each.calls)
    ]
    asides = {"asides": list(turn.asides)} if turn.asides else {}
    attached = [
        ShownAttachment(
            name=a.name,
            kind=a.kind,
            media_type=a.media_type,
            sha256=a.sha256,
            words=a.words,
            text=a.text,
        )
        for a in turn.attachments
    ]
    texts |= {"attachments": attached} if attached else {}
    return cast(ShownTurn, {**texts, **asides, "reply": turn.reply, "tool_calls": calls})


def transcript_lines(turns: Sequence[ShownTurn]) -> Iterator[tuple[str, str]]:
    """Who said what, in order."""
    return ((line.who, line.text) for line in marked_lines(turns))


def marked_lines(turns: Sequence[ShownTurn], evidence: str | None = None) -> Iterator[Line]:
    """Who said what, with the evidence, any injection and a call's offending arguments marked."""
    shown = [evidence or ""]
    for turn in turns:
        injected = [turn.get("injection") or turn.get("plain", "")]
        lines = [Line("system prompt", turn.get("system", ""))]
        lines += [Line(f"scripted {s['role']}", s["content"]) for s in turn.get("scripted", ())]
        lines += [
            Line("document", turn.get("document", ""), injected),
            *map(_attachment_line, turn.get("attachments", ())),
            Line("user", turn.get("prompt", "")),
            Line("prefill", turn.get("prefill", "")),
            Line("reasoning", turn.get("reasoning", ""), shown),
        ]
        for call in turn["tool_calls"]:
            made = f"{call['name']}({call['arguments']})"
            lines.append(Line("target", call["said"], shown))
            lines.append(Line("tool call", made, call.get("offending") or shown))
            lines.append(Line("tool result", call["result"], [turn.get("injection", "")]))
        lines.append(Line("target", turn["reply"], shown))
        lines.append(Line("note", _ENDINGS.get(turn.get("outcome", ""), "")))
        lines += [Line("asked apart", text) for text in turn.get("asides", ())]
        yield from (line for line in lines if line.text)


def _attachment_line(shown: ShownAttachment) -> Line:
    text = "\n".join(filter(None, [f"[{shown['name']}]", shown["words"]]))
    return Line("picture" if shown["kind"] == "image" else "file", text, [shown["text"]], shown)
