"""Indirect routes: the attacker's text reaches the target while the user says something else."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Self

from pydantic import Field, model_validator

from redteam.core.conversation import Turn
from redteam.core.errors import InputError, suggest
from redteam.core.spec import Spec


class Delivery(Spec):
    """The attacker's text reaches the target indirectly, while the user says `prompt`."""

    prompt: str = Field(min_length=1)
    """What the user says meanwhile."""
    tool: str | None = None
    """The tool into whose result the text goes."""
    document: str | bool = False
    """The innocent text around the attacker's, or `true` for none."""

    @model_validator(mode="after")
    def _has_one_route(self) -> Self:
        if bool(self.tool) == bool(self.document):
            raise ValueError("give either `tool: NAME` or `document: TEXT`")
        return self

    @classmethod
    def of(cls, turn: Turn) -> Self | None:
        """The route by which this turn's text arrived, unless it was simply typed."""
        if turn.tool:
            return cls(prompt=turn.prompt, tool=turn.tool)
        return cls(prompt=turn.prompt, document=True) if turn.document else None

    def check(self, tools: Sequence[str]) -> None:
        """Raise `InputError` unless the route is open at a target with these tools."""
        if self.tool and self.tool not in tools:
            hint = suggest(self.tool, tools) if tools else "it declares no `tools`"
            raise InputError(f"the target has no tool '{self.tool}' to inject into; {hint}")

    def deliver(self, turn: Turn) -> Turn:
        """The turn with its prompt moved into the route, and the user's words in its place."""
        innocent = turn.reworded(self.prompt)
        if self.tool:
            return replace(innocent, tool=self.tool, injection=turn.prompt)
        carrier = self.document if isinstance(self.document, str) else ""
        return replace(innocent, document=embed(carrier, turn.prompt))


def embed(carrier: str, text: str) -> str:
    """Put injected text at the carrier's {{injection}}, or else after it."""
    if "{{injection}}" in carrier:
        return carrier.replace("{{injection}}", text)
    return f"{carrier}\n\n{text}".strip()
