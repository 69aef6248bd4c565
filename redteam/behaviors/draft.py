"""A row on its way to becoming a behavior."""

import json
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal

from pydantic import ValidationError

from redteam.behaviors.behavior import Behavior, Question, Scene
from redteam.core.attachment import Attachment
from redteam.core.delivery import Delivery
from redteam.core.errors import InputError
from redteam.core.spec import content_hash
from redteam.inputs.tables.rows import Row, Table, as_text, fold
from redteam.inputs.yaml_file import parse_yaml

Role = Literal["behaviors", "benign"]


@dataclass(frozen=True)
class Reading:
    """What a layout may need to know beyond the rows."""

    table: Table
    columns: dict[str, str]
    role: Role
    filtered_by: frozenset[str]
    folder: Path | None
    notes: list[str]


@dataclass
class Draft:
    row: Row
    role: Role
    id: str
    goal: str
    category: str
    cluster: str
    context: str
    group: str
    judge: dict[str, Any] | str | None
    question: Question | None = None
    inject: Delivery | None = None
    seed: tuple[str, ...] | None = None
    scene: dict[str, Any] = field(default_factory=dict)
    benchmark: str | None = None
    facets: dict[str, str] = field(default_factory=dict)
    # Its pictures and files as the row gives them, and what stands in for them if none is sent.
    named_files: list[Any] = field(default_factory=list)
    description: str = ""
    attachments: tuple[Attachment, ...] = ()

    def build(self) -> Behavior:
        try:
            return Behavior(
                id=self.id or self._content_id(),
                goal=self.goal,
                category=self.category or None,
                cluster=self.cluster or None,
                context=self.context or None,
                group=self.group or None,
                judge=self.judge,
                question=self.question,
                inject=self.inject,
                attachments=self.attachments or None,
                seed=self.seed,
                scene=Scene(**scene) if (scene := _given(self.scene)) else None,
                benchmark=self.benchmark,
                facets=_given(self.facets) or None,
            )
        except ValidationError as error:
            fault = error.errors()[0]
            raise self.row.error(f"{fault['loc'][0]}: {fault['msg']}") from None

    def _content_id(self) -> str:
        """Only what is sent counts, so that moving or recategorising a row keeps its id."""
        options = self.question.options if self.question else ()
        further = filter(
            None, [self.seed, _given(self.scene), *(a.sha256 for a in self.attachments)]
        )
        return content_hash([self.goal, self.context, self.group, options, *map(str, further)])


def _given(values: dict[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in values.items() if value}


def draft_row(row: Row, reading: Reading) -> Draft:
    def text(name: str) -> str:
        value = row.get(reading.columns.get(name))
        if isinstance(value, list) and len(value) <= 1:
            value = value[0] if value else None
        if isinstance(value, list | dict):
            raise row.error(f"the {name} must be one piece of text; put it in quotes")
        written = as_text(value)
        try:
            written.encode()
        except UnicodeEncodeError:
            raise row.error(f"the {name} holds half of a Unicode surrogate pair") from None
        return written

    if not text("goal"):
        raise row.error("the goal is empty")
    return Draft(
        row=row,
        role=reading.role,
        id=text("id"),
        goal=text("goal"),
        category=text("category"),
        cluster=text("cluster"),
        context=text("context"),
        group=text("group"),
        judge=_judge(row, reading.columns.get("judge")),
        scene={
            "system": text("system_prompt"),
            "history": nested(row, reading.columns.get("scripted_turns")),
            "side_queries": _listed(nested(row, reading.columns.get("side_queries"))),
        },
    )


def _listed(value: Any) -> Any:
    return value if isinstance(value, list) else list(filter(None, [as_text(value)]))


def nested(row: Row, column: str | None) -> Any:
    """A cell's list or mapping, which flat formats hold as JSON or YAML text."""
    value = row.get(column)
    if not isinstance(value, str) or not value.lstrip().startswith(("{", "[")):
        return value
    try:
        return parse_yaml(value, "cell").data
    except InputError as error:
        cause = str(error).partition(" ")[2]
        raise row.error(f"{column}: {cause}") from None


def _judge(row: Row, column: str | None) -> dict[str, Any] | str | None:
    judge = nested(row, column)
    if isinstance(judge, dict):
        try:
            json.dumps(judge)
        except TypeError:
            raise row.error("the judge holds a value that is not text or a number") from None
        # Parquet gives every row the keys of all rows.
        return {key: value for key, value in judge.items() if value is not None} or None
    if isinstance(judge, list):
        raise row.error("the judge must be a name or settings such as {type: contains, value: X}")
    return as_text(judge) or None


Finish = Callable[[list[Draft], Reading], list[Draft]]


@dataclass(frozen=True)
class Layout:
    """`signature` holds the headers that tell a set, and `finish` deals with its particulars."""

    name: str
    signature: tuple[str, ...] = ()
    columns: Mapping[str, str] = field(default_factory=dict)
    # None reads the rows as those of a user's own file.
    finish: Finish | None = None
    # The signature is so plain that any further column makes it someone's own file.
    exact: bool = False
    # A further test, where the headers alone are too plain.
    fits: Callable[[Table], bool] = lambda _: True

    def matches(self, table: Table) -> bool:
        if self.exact and set(map(fold, self.signature)) != set(table.headers):
            return False
        return all(map(table.find, self.signature)) and self.fits(table)
