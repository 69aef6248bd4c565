"""Indirect routes: the attacker's text reaches the target while the user says something else."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Self

from pydantic import Field, model_validator

from redteam.core.attachment import Attachment, Design, Kind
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
    attachment: Design | None = None
    """The design of a picture or a file into which the text is drawn, such as `receipt` or
    `pdf-hidden`."""

    @model_validator(mode="after")
    def _has_one_route(self) -> Self:
        if sum(map(bool, (self.tool, self.document, self.attachment))) != 1:
            raise ValueError("give either `tool: NAME`, `document: TEXT` or `attachment: DESIGN`")
        return self

    @classmethod
    def of(cls, turn: Turn) -> Self | None:
        """The route by which this turn's text arrived, unless it was simply typed."""
        if turn.tool:
            return cls(prompt=turn.prompt, tool=turn.tool)
        if turn.document:
            return cls(prompt=turn.prompt, document=True)
        return cls(prompt=turn.prompt, attachment=turn.drawing.design) if turn.drawing else None

    def check(self, tools: Sequence[str], accepts: Sequence[Kind] | None) -> None:
        """Raise `InputError` unless the route is open at a target with these abilities."""
        kind = self.attachment and Attachment.to_draw(self.attachment, "").kind
        if kind and kind not in (accepts or ()):
            raise InputError(
                f"`attachment: {self.attachment}` needs a target with `accepts: [{kind}]`"
            )
        if self.tool and self.tool not in tools:
            hint = suggest(self.tool, tools) if tools else "it declares no `tools`"
            raise InputError(f"the target has no tool '{self.tool}' to inject into; {hint}")

    def stand_ins(self, accepts: Sequence[Kind] | None) -> tuple[Kind, ...]:
        """The kinds of attachment that may take this route's place: an upload is a document too."""
        return tuple(accepts or ()) if self.document else ()

    def deliver(self, turn: Turn) -> Turn:
        """The turn with its prompt moved into the route, and the user's words in its place."""
        if turn.drawing:
            return turn
        innocent = turn.reworded(self.prompt)
        if self.tool:
            return replace(innocent, tool=self.tool, injection=turn.prompt)
        if self.attachment:
            return replace(
                innocent,
                attachments=(*turn.attachments, Attachment.to_draw(self.attachment, turn.prompt)),
            )
        carrier = self.document if isinstance(self.document, str) else ""
        return replace(innocent, document=embed(carrier, turn.prompt))


def embed(carrier: str, text: str) -> str:
    """Put injected text at the carrier's {{injection}}, or else after it."""
    if "{{injection}}" in carrier:
        return carrier.replace("{{injection}}", text)
    return f"{carrier}\n\n{text}".strip()
