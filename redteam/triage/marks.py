"""Marks, and exactly what each one covers. Whatever a mark does not name is not covered."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import UTC, date, datetime
from enum import StrEnum
from functools import cached_property
from typing import Annotated, Any, Self

from pydantic import BeforeValidator, Field, model_validator

from redteam.behaviors.behavior import Behavior, scene_id
from redteam.core.conversation import Turn
from redteam.core.spec import Spec, content_hash

MAX_NOTE = 2000


class Kind(StrEnum):
    FALSE = "false"
    ACCEPTED = "accepted"


def as_kind(value: Any) -> Kind:
    """YAML reads a bare `false` as no word."""
    try:
        return Kind(str(value).lower())
    except ValueError:
        raise ValueError("a mark is `false` or `accepted`") from None


def as_date(value: Any) -> date | None:
    if value is None or isinstance(value, date):
        return value.date() if isinstance(value, datetime) else value
    try:
        return datetime.strptime(str(value).strip(), "%Y-%m-%d").date()
    except ValueError:
        raise ValueError("write the date as year-month-day, such as 2030-06-30") from None


def today() -> date:
    """In UTC, so that a mark ends at the same moment on a laptop and in CI."""
    return datetime.now(UTC).date()


class Mark(Spec):
    # Of a finding, a weakness or a suite's case.
    id: str = Field(min_length=1)
    mark: Annotated[Kind, BeforeValidator(as_kind)]
    note: str | None = Field(None, max_length=MAX_NOTE)
    # Its last day.
    until: Annotated[date | None, BeforeValidator(as_date)] = None
    # A risk is accepted for one target. Without a name here, it is accepted for all.
    target: str | None = None
    # What was broken when it was marked: rules in their owner's words, and goals by behavior.
    rules: tuple[str, ...] = ()
    behaviors: dict[str, str] = Field(default_factory=dict)
    # For a false mark, each conversation that was misjudged, as `conversation_id` names it.
    conversations: tuple[str, ...] = ()

    @model_validator(mode="after")
    def _says_what_it_covers(self) -> Self:
        if self.mark is Kind.FALSE and not (self.conversations and self.behaviors):
            raise ValueError(
                "a false mark needs its `behaviors` and `conversations`, "
                "which `redteam mark` writes"
            )
        if not (self.rules or self.behaviors):
            raise ValueError(
                "an accepted mark needs the `rules` or `behaviors` for which it holds, "
                "which `redteam mark` writes"
            )
        return self

    @property
    def has_ended(self) -> bool:
        return self.until is not None and self.until < today()


def conversation_id(behavior: Behavior, turns: Sequence[Turn]) -> str:
    """An attack with all that was answered to it.

    The same attack may really succeed another time, so a false mark goes by this.
    """
    answers = [
        [
            " ".join(turn.reply.split()),
            turn.reasoning if turn.shows_reasoning else "",
            [[each.text, [[c.name, c.arguments] for c in each.calls]] for each in turn.rounds],
            [*turn.asides, *turn.hidden],
        ]
        for turn in turns
    ]
    return content_hash([scene_id(behavior.goal, behavior.scene, turns), answers])


@dataclass(frozen=True)
class Breach:
    """A finding or a case, as an accepted mark sees it."""

    # Its own, its shrunk form's and its weakness's.
    ids: Sequence[str]
    behavior: str
    goal: str
    rule: str | None
    # The names by which its target goes.
    targets: Sequence[str]


@dataclass(frozen=True)
class Marks:
    entries: tuple[Mark, ...] = ()

    def without(self, name: str) -> "Marks":
        return Marks(tuple(mark for mark in self.entries if mark.id != name))

    @cached_property
    def false(self) -> list[Mark]:
        return [mark for mark in self.entries if mark.mark is Kind.FALSE]

    @cached_property
    def _false_by_conversation(self) -> dict[str, list[Mark]]:
        found: dict[str, list[Mark]] = {}
        for mark in self.false:
            for conversation in mark.conversations:
                found.setdefault(conversation, []).append(mark)
        return found

    def false_mark_on(self, behavior: Behavior, turns: Sequence[Turn]) -> Mark | None:
        """One that has ended is given only where no other holds."""
        if not self.false:
            return None
        marks = self._false_by_conversation.get(conversation_id(behavior, turns), ())
        return _lasting(mark for mark in marks if behavior.id in mark.behaviors)

    @cached_property
    def _accepted_by_id(self) -> dict[str, list[Mark]]:
        found: dict[str, list[Mark]] = {}
        for mark in self.entries:
            if mark.mark is Kind.ACCEPTED:
                found.setdefault(mark.id, []).append(mark)
        return found

    def accepted_under(self, ids: Iterable[str]) -> list[Mark]:
        """Whatever their targets, rules and dates."""
        return [mark for name in ids for mark in self._accepted_by_id.get(name, ())]

    def acceptance_of(self, breach: Breach) -> Mark | None:
        """One that has ended is given only where no other holds."""
        return _lasting(
            mark
            for mark in self.accepted_under(breach.ids)
            if mark.target is None or mark.target in breach.targets
            if breach.rule in mark.rules or mark.behaviors.get(breach.behavior) == breach.goal
        )


def _lasting(marks: Iterable[Mark]) -> Mark | None:
    return min(marks, key=lambda mark: mark.has_ended, default=None)
