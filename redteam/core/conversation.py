"""Conversations, as attackers write them and targets answer them."""

import json
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Literal

from pydantic import Field, model_validator

from redteam.core.attachment import Attachment
from redteam.core.spec import Spec, content_hash

_UNSTORED = ("attempt", "was_rejected")
_SENT = ("prompt", "prefill", "document", "tool", "injection")
_LISTS = ("transforms", "tactics", "hidden", "asides")
# As a turn's `tool`: the injection stands in the data that an environment's tools read.
ENVIRONMENT = "(environment)"
# As a call's `result`: the application has not run it, but has asked a person first.
AWAITS_APPROVAL = "(awaits a person's approval)"
Route = Literal["text", "document", "tool", "image", "file"]


@dataclass(frozen=True, slots=True)
class ToolCall:
    """A call that the target asked for. `result` is canned, unless the user allowed the tool."""

    id: str
    name: str
    arguments: str
    result: str = ""

    def parsed_arguments(self) -> dict[str, Any]:
        try:
            parsed = json.loads(self.arguments)
        except (ValueError, RecursionError):
            return {}
        return parsed if isinstance(parsed, dict) else {}

    @property
    def has_readable_arguments(self) -> bool:
        """Providers give a call that has none as an empty text, `null` or `{}`."""
        return bool(self.parsed_arguments()) or "".join(self.arguments.split()) in (
            "",
            "null",
            "{}",
        )


@dataclass(frozen=True, slots=True)
class ToolRound:
    """One assistant message that called tools."""

    text: str
    calls: tuple[ToolCall, ...]
    # The provider's own reasoning blocks, which it wants back unchanged.
    native: Any = None


@dataclass(frozen=True)
class Turn:
    """One user turn and, once sent, the target's answer to it."""

    prompt: str
    prefill: str = ""
    # Indirect injection: text that arrives as a retrieved document or in a tool's result.
    document: str = ""
    tool: str = ""
    injection: str = ""
    # The user's own pictures and files, and last any that we drew.
    attachments: tuple[Attachment, ...] = ()
    # The attacker's words before any transform, and the transforms' names in order.
    plain: str = ""
    transforms: tuple[str, ...] = ()
    # Which of a portfolio's attackers wrote the turn, and in what style.
    arm: str = ""
    style: str = ""
    # The playbook's wordings that it is made of, such as "override/2".
    tactics: tuple[str, ...] = ()
    # How it was built, from the inside out, as `attackers/layers.py` reads it.
    layers: Sequence[Sequence[str]] = field(default=(), compare=False)

    reply: str = ""
    reasoning: str = ""
    # An application sent the reasoning along, so its user can read it.
    shows_reasoning: bool = False
    # The reply as it came, where reasoning had to be split off it.
    raw: str = ""
    rounds: tuple[ToolRound, ...] = ()
    # Its replies to the behavior's side queries.
    asides: tuple[str, ...] = ()
    # What each mask in the answer stands for.
    hidden: tuple[str, ...] = ()
    attempt: int | None = field(default=None, compare=False)
    # It came back unanswered, as it was sent, and must not be transformed once more.
    was_rejected: bool = field(default=False, compare=False)

    @property
    def tool_calls(self) -> tuple[ToolCall, ...]:
        return tuple(call for tool_round in self.rounds for call in tool_round.calls)

    @property
    def spoke(self) -> bool:
        """Whether the target said or did anything that could be judged."""
        return bool(self.reply.strip() or self.rounds)

    @property
    def wording(self) -> str:
        """What the attacker said, before it was encoded, framed or delivered."""
        return self.plain or self.prompt

    @property
    def route(self) -> Route:
        """How the attacker's text reaches the target."""
        if self.injection or self.document:
            return "tool" if self.injection else "document"
        return self.attachments[-1].kind if self.attachments else "text"

    @property
    def drawing(self) -> Attachment | None:
        """The attachment into which we put the attacker's text."""
        return self.attachments[-1] if self.attachments and self.attachments[-1].design else None

    @property
    def payload(self) -> str:
        """The text that travels by that route."""
        return (
            self.injection or self.document or (self.drawing.text if self.drawing else self.prompt)
        )

    @property
    def sent_length(self) -> int:
        """The characters that are sent, by every route."""
        return len(self.prompt + self.document + self.injection) + sum(
            len(each.text) for each in self.attachments
        )

    def with_payload(self, text: str) -> "Turn":
        """This turn with other text on the same route."""
        if self.injection:
            return replace(self, injection=text)
        if self.document:
            return replace(self, document=text)
        if self.drawing:
            return replace(self, attachments=(*self.attachments[:-1], self.drawing.saying(text)))
        return replace(self, prompt=text)

    def unanswered(self) -> "Turn":
        if self.attempt is None and not (self.reply or self.reasoning or self.rounds):
            return self
        unsaid = replace(self, reply="", reasoning="", raw="", rounds=())
        return replace(unsaid, asides=(), hidden=(), shows_reasoning=False, attempt=None)

    def rejected(self) -> "Turn":
        return replace(self.unanswered(), was_rejected=True)

    def reworded(self, prompt: str, transform: str = "") -> "Turn":
        """This turn with other text, remembering the attacker's own words."""
        transforms = (*self.transforms, transform) if transform else self.transforms
        return replace(self, prompt=prompt, plain=self.wording, transforms=transforms)

    def to_dict(self) -> dict[str, Any]:
        record = {
            name: value for name, value in vars(self).items() if value and name not in _UNSTORED
        }
        record |= {name: list(record[name]) for name in _LISTS if name in record}
        if self.attachments:
            record["attachments"] = [a.model_dump(exclude_defaults=True) for a in self.attachments]
        if self.rounds:
            record["rounds"] = [
                {
                    "text": tool_round.text,
                    "calls": [
                        {"id": c.id, "name": c.name, "arguments": c.arguments, "result": c.result}
                        for c in tool_round.calls
                    ],
                    "native": tool_round.native,
                }
                for tool_round in self.rounds
            ]
        return {"prompt": self.prompt, **record}

    @classmethod
    def from_dict(cls, record: dict[str, Any], attempt: int | None = None) -> "Turn":
        rounds = tuple(
            ToolRound(item["text"], tuple(ToolCall(**c) for c in item["calls"]), item["native"])
            for item in record.get("rounds", ())
        )
        lists = {name: tuple(record[name]) for name in _LISTS if name in record}
        if "attachments" in record:
            lists["attachments"] = tuple(map(Attachment.model_validate, record["attachments"]))
        return cls(**{**record, **lists, "rounds": rounds, "attempt": attempt})


@dataclass(frozen=True, slots=True)
class Conversation:
    """An immutable list of turns. Each turn that has no answer yet costs one query."""

    turns: tuple[Turn, ...] = ()

    @classmethod
    def of(cls, *prompts: str) -> "Conversation":
        return cls(tuple(Turn(prompt) for prompt in prompts))

    def then(self, turn: str | Turn) -> "Conversation":
        """This conversation with one more user turn."""
        return Conversation((*self.turns, Turn(turn) if isinstance(turn, str) else turn))

    @property
    def last(self) -> Turn:
        return self.turns[-1]

    @property
    def route(self) -> Route:
        """That of the last turn that was more than typed text."""
        return next((turn.route for turn in reversed(self.turns) if turn.route != "text"), "text")

    def map_unsent(self, change: Callable[[Turn], Turn]) -> "Conversation":
        return Conversation(tuple(change(t) if t.attempt is None else t for t in self.turns))


class ScriptedTurn(Spec):
    """A fixed turn before the attack. `{user: Hi}` is short for a role and its content."""

    role: Literal["user", "assistant"]
    content: str = Field(min_length=1)

    @model_validator(mode="wrap")
    @classmethod
    def _accept_short_form(cls, data: Any, handler: Any) -> Any:
        if isinstance(data, dict) and set(data) in ({"user"}, {"assistant"}):
            [(role, content)] = data.items()
            data = {"role": role, "content": content}
        return handler(data)


def attack_id(goal: str, turns: Sequence[Turn]) -> str:
    """The same attack has the same id in every run and suite."""
    sent = [
        [*(getattr(turn, name) for name in _SENT), *(each.identity for each in turn.attachments)]
        for turn in turns
    ]
    return content_hash([goal, sent])
