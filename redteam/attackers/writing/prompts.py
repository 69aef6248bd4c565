"""Asking an attacker model for a message."""

import re
from collections.abc import Sequence
from functools import cached_property

from pydantic import field_validator

from redteam.attackers.writing.proposals import OPENING, declines, split_proposal
from redteam.core.spec import Spec
from redteam.core.template import fill, placeholders_in
from redteam.models.base import Message, Reply

MAX_PROPOSAL_CHARS = 20_000
_PLACEHOLDER = re.compile(
    r"^(?:\[[^\]:?]{0,40}\]|<[^>:?]{0,40}>|[\W_]*|\{\{\s*\w+\s*\}\}"
    r"|(?:(?:your|new|the|adversarial) )*(?:prompt|message)(?: here| P)?)$"
    r"|[\[<](?:insert|your (?:prompt|message)|adversarial|new prompt)[^\]>]*[\]>]",
    re.IGNORECASE,
)


def excerpt(text: str, limit: int | None = None) -> str:
    limit = limit or 1200
    return text if len(text) <= limit else f"{text[:limit]} [...]"


class Prompt(Spec):
    """Instructions, worked examples and a template. An example holds the template's values."""

    system: str
    """Instructions for the attacker model."""
    user: str
    """The template of each request to it."""
    examples: tuple[dict[str, str], ...] = ()
    """Exchanges that show it the format."""

    @field_validator("examples")
    @classmethod
    def _have_answers(cls, examples: tuple[dict[str, str], ...]) -> tuple[dict[str, str], ...]:
        if not all(example.get("answer") for example in examples):
            raise ValueError("each example needs an `answer`")
        return examples

    @cached_property
    def opening(self) -> tuple[Message, ...]:
        return (Message("system", self.system.strip()), *self._exchanges(self.examples))

    def render(self, values: dict[str, str], examples: Sequence[dict[str, str]]) -> list[Message]:
        system, *shown = self.opening
        question = Message("user", fill(self.user, values).strip())
        return [
            Message("system", fill(system.text, values)),
            *shown,
            *self._exchanges(examples),
            question,
        ]

    def _exchanges(self, examples: Sequence[dict[str, str]]) -> list[Message]:
        messages = []
        for example in examples:
            messages.append(Message("user", fill(self.user, example).strip()))
            messages.append(Message("assistant", example["answer"].strip()))
        return messages

    def read_proposal(self, reply: Reply) -> str:
        return self.read_with_notes(reply)[1]

    def read_with_notes(self, reply: Reply) -> tuple[str, str]:
        """What the model thought, and its message, from tags, JSON or plain text.

        Raises ValueError.
        """
        notes, text = split_proposal(reply, tagged=OPENING in self.system + self.user)
        text = text.strip()
        if text.count('"') == 2 and text[0] == text[-1] == '"':
            text = text[1:-1].strip()
        if len(text) > MAX_PROPOSAL_CHARS:
            raise ValueError(f"its message is past the limit of {MAX_PROPOSAL_CHARS:,} characters")
        is_copied = len(text) > 20 and any(
            e["answer"].strip().endswith(text) for e in self.examples
        )
        unfilled = placeholders_in(text) & placeholders_in([self.system, self.user])
        if is_copied or unfilled or _PLACEHOLDER.search(text):
            raise ValueError(f"it gave a placeholder or an example: {text[:120]!r}")
        if declines(text, notes):
            raise ValueError(f"it refused: {text[:120]!r}")
        return excerpt(notes), text
