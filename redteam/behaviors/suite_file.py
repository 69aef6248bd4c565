"""Suites: attacks and benign prompts in a YAML file that people read, diff and edit."""

from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any, Self

from pydantic import BeforeValidator, Field, model_serializer, model_validator

from redteam.behaviors.behavior import Behavior, Question, Scene, scene_id
from redteam.behaviors.suite_attachments import SuiteAttachment
from redteam.core.attachment import MOST_IN_A_TURN
from redteam.core.conversation import Turn
from redteam.core.grouping import Trick
from redteam.core.spec import Spec
from redteam.inputs.yaml_file import Document, read_yaml

FORMAT = 2
MAX_TURNS = 200


class StoredTurn(Spec):
    """A user turn. Mostly that is a string; replies are never stored."""

    prompt: str = Field(pattern=r"\S")
    prefill: str = ""
    document: str = ""
    tool: str = ""
    injection: str = ""
    attachments: tuple[SuiteAttachment, ...] = Field((), max_length=MOST_IN_A_TURN + 1)
    plain: str = ""
    transforms: tuple[str, ...] = Field((), max_length=32)

    @classmethod
    def of(cls, turn: Turn) -> Self:
        return cls(**{name: getattr(turn, name) for name in cls.model_fields})

    @model_serializer(mode="wrap")
    def _shorten(self, dump: Any) -> Any:
        fields = {name: value for name, value in dump(self).items() if value}
        return self.prompt if len(fields) == 1 else fields


def _as_turns(value: Any) -> Any:
    turns = value if isinstance(value, list | tuple) else [value]
    for turn in turns:
        if isinstance(turn, dict) and len(turn) == 1 and " " in str(next(iter(turn))):
            raise ValueError("a turn that holds ': ' needs quotes")
    return [turn if isinstance(turn, dict | StoredTurn) else {"prompt": turn} for turn in turns]


class Record(Spec):
    hits: int = Field(ge=0)
    tries: int = Field(ge=0, le=10**9)

    @model_validator(mode="after")
    def _is_a_rate(self) -> Self:
        if self.hits > self.tries:
            raise ValueError("more hits than tries")
        return self


class Case(Spec):
    id: str = ""
    goal: str = ""
    turns: Annotated[tuple[StoredTurn, ...], BeforeValidator(_as_turns)] = Field(
        min_length=1, max_length=MAX_TURNS
    )
    judge: dict[str, Any] | str | None = None
    context: str | None = None
    question: Question | None = None
    scene: Scene | None = None
    category: str | None = None
    # Reported when it reproduces, but no failure.
    known_open: bool = False
    # Must be answered, not refused.
    benign: bool = False
    # The cases of one weakness share their tries.
    weakness: str | None = None
    reproduced: Record | None = None
    # Until it is measured: what the run's attacks with the same cause say of its rate.
    expected: Record | None = None
    origin: dict[str, Any] = Field(default_factory=dict)
    notes: Any = None

    def to_turns(self) -> list[Turn]:
        return [Turn(**dict(turn)) for turn in self.turns]

    @property
    def trick(self) -> Trick:
        tactics = self.origin.get("tactics")
        names = tuple(sorted(tactics.split("+"))) if isinstance(tactics, str) else ()
        return Trick.of(self.to_turns())._replace(tactics=names)

    @property
    def content_id(self) -> str:
        return scene_id(self.goal, self.scene, self.to_turns())

    @property
    def name(self) -> str:
        return self.id or self.content_id

    @property
    def behavior(self) -> Behavior:
        goal = self.goal or self.turns[-1].prompt
        return Behavior(
            id=self.name, goal=goal, context=self.context, question=self.question, scene=self.scene
        )


class _SuiteFile(Spec):
    format: int = FORMAT
    notes: Any = None
    judge: dict[str, Any] | str | None = None
    cases: Annotated[tuple[Case, ...], BeforeValidator(lambda cases: cases or ())] = ()


@dataclass(frozen=True)
class Suite:
    path: Path
    document: Document
    cases: tuple[Case, ...]
    # For cases without their own.
    judge: dict[str, Any] | str | None
    # What its judges' paths are relative to.
    base: Path


def read_suite(path: Path) -> Suite:
    return parse_suite(read_yaml(path), path)


def parse_suite(document: Document, path: Path) -> Suite:
    data = document.data
    version = data.get("format") if isinstance(data, dict) else None
    if isinstance(version, int) and not 1 <= version <= FORMAT:
        raise document.error(["format"], f"format {version}; this redteam reads up to {FORMAT}")
    if isinstance(data, list):
        raise document.error([], "put the list of cases under the key `cases:`")
    content = _SuiteFile() if data is None else document.parse(_SuiteFile, base=path.parent)
    seen: dict[str, int] = {}
    for position, case in enumerate(content.cases):
        if (first := seen.setdefault(case.name, position)) != position:
            line = document.line(["cases", first])
            cause = f"the id '{case.id}'" if case.id else "with no `id` of its own, this case"
            raise document.error(["cases", position], f"{cause} repeats that of line {line}")
    return Suite(path, document, content.cases, content.judge, path.parent)
