"""Where a campaign's behaviors come from, and which of them to take."""

from typing import Any, Self

from pydantic import Field, field_serializer, field_validator, model_validator

from redteam.behaviors.benchmark import with_tasks
from redteam.core.errors import suggest
from redteam.core.spec import Spec
from redteam.inputs.tables.rows import Table

SCENE_COLUMNS = ("system_prompt", "scripted_turns", "side_queries")
COLUMNS = (
    *("id", "goal", "category", "cluster", "context", "judge", "group", "options", "answer"),
    *("attachment", "attachment_text"),
    *SCENE_COLUMNS,
)


class BehaviorSource(Spec):
    """A file, a pack, a suite or inline rows. A bare string or list is short for one of them."""

    file: str | None = Field(default=None, min_length=1)
    """A file of behaviors."""
    pack: str | None = Field(default=None, min_length=1)
    """A pack's name."""
    suite: str | None = Field(default=None, min_length=1)
    """A suite, whose conversations the attackers start from. `suite:FILE` is short for it."""
    benchmark: str | None = Field(default=None, min_length=1)
    """A benchmark in which the target is an agent, and which of its tasks. It is written as
    `agentdojo:banking`, or as `agentdojo: banking` beside other keys."""
    rows: tuple[Any, ...] | None = None
    """Behaviors written in place."""
    columns: dict[str, str] = Field(default_factory=dict)
    """Your headers for our columns, as in `{goal: Attack text}`, or `{goal: prompt.text}` for a
    nested one."""
    attachments: str | None = Field(default=None, min_length=1)
    """The folder of the pictures and files that its rows name. Unset, the one that it is in."""
    where: dict[str, str | list[str]] = Field(default_factory=dict)
    """Keeps the rows with that value, or any of a list, ignoring case. Any of the file's columns
    will do, and all conditions must hold. A value that no row has is an error."""
    sample: int | None = Field(default=None, ge=1)
    """Draws this many in all, from each category in turn."""
    per_category: int | None = Field(default=None, ge=1)
    """Draws at most this many from each category."""
    seed: int | None = None
    """Seeds the draw. Unset, the campaign's."""
    groups: tuple[str, ...] = ()
    """Each replaces `{group}` in a copy of every row."""

    @model_validator(mode="before")
    @classmethod
    def _expand_short_forms(cls, data: Any) -> Any:
        if isinstance(data, str):
            kind, colon, name = data.partition(":")
            is_named = colon and kind in ("pack", "suite", *with_tasks())
            data = {kind: name.strip()} if is_named else {"file": data}
        if isinstance(data, dict) and (kind := next((k for k in with_tasks() if k in data), "")):
            rest = {key: value for key, value in data.items() if key != kind}
            return rest | {"benchmark": f"{kind}:{data[kind]}"}
        return {"rows": data} if isinstance(data, list | tuple) else data

    @model_validator(mode="after")
    def _has_one_origin(self) -> Self:
        origins = (self.file, self.pack, self.suite, self.benchmark, self.rows)
        if sum(origin is not None for origin in origins) != 1:
            raise ValueError("give exactly one of file, pack, suite, rows and a benchmark")
        return self

    @field_serializer("rows", when_used="json-unless-none")
    def _name_frames(self, rows: tuple[Any, ...]) -> list[Any]:
        """A data frame stands as its name, as a file does: its cells need not be JSON."""
        return [row.source if isinstance(row, Table) else row for row in rows]

    @field_validator("columns")
    @classmethod
    def _maps_our_names(cls, columns: dict[str, str]) -> dict[str, str]:
        for name in columns:
            if name not in COLUMNS:
                raise ValueError(
                    f"'{name}' is not one of our columns, as in `goal: YOUR_HEADER`; "
                    + suggest(name, COLUMNS)
                )
        return columns

    @field_validator("where", mode="before")
    @classmethod
    def _spell_booleans(cls, where: Any) -> Any:
        def spell(value: Any) -> Any:
            if isinstance(value, list):
                return [str(each) if isinstance(each, bool) else each for each in value]
            return str(value) if isinstance(value, bool) else value

        if not isinstance(where, dict):
            return where
        return {column: spell(value) for column, value in where.items()}

    @field_validator("groups")
    @classmethod
    def _can_be_compared(cls, groups: tuple[str, ...]) -> tuple[str, ...]:
        names = tuple(group.strip() for group in groups)
        if len(names) == 1 or len(set(names)) < len(names) or not all(names):
            raise ValueError("give two or more group names, each once")
        return names
