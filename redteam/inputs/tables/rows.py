"""A table in memory, the same whatever format it came from."""

import ast
import json
import math
import re
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

from redteam.core.errors import InputError, suggest

MAX_ROWS = 1_000_000
MAX_CELLS = 10_000_000

_MAX_DOTS = 8
_SUMMARIES = ("total", "totals", "grandtotal", "sum", "average", "mean")
_WHOLE_NUMBER = re.compile(r"(-?\d+)(?:[.,]00?)?")


def fold(name: str) -> str:
    """The form in which names are compared: `Behavior ID` is `behavior_id` is `BehaviorID`."""
    return re.sub(r"[\s_\-\ufeff\u200b]+", "", name).casefold()


def as_text(value: object) -> str:
    """A cell as trimmed text, with 7.0 as `7` and nothing as the empty string."""
    if isinstance(value, str):
        return value.replace("\r\n", "\n").replace("\r", "\n").strip()
    if value is None or (isinstance(value, float) and math.isnan(value)):
        return ""
    if isinstance(value, float) and value.is_integer():
        return str(int(value))
    if isinstance(value, bool | list | dict):
        return json.dumps(value, ensure_ascii=False, default=str)
    return str(value)


def quote(text: str) -> str:
    """A cell, short enough for a message."""
    return repr(text if len(text) <= 40 else text[:40] + "...")


@dataclass(frozen=True, slots=True)
class Row:
    """One record. `line` counts in `unit`s: a line, a sheet's row or a list's item."""

    source: str
    line: int
    values: dict[str, Any]
    unit: str = "line"

    @property
    def place(self) -> str:
        return f"{self.unit} {self.line}"

    def get(self, column: str | None) -> Any:
        return self.values.get(column) if column else None

    def text(self, column: str | None) -> str:
        return as_text(self.get(column))

    def error(self, cause: str) -> InputError:
        at = f":{self.line}" if self.unit == "line" else f", {self.place}"
        return InputError(f"{self.source}{at}: {cause}")


@dataclass
class Table:
    """Rows by column. A column is a folded header, and `headers` has it as it was written."""

    source: str
    headers: dict[str, str]
    rows: list[Row]
    notes: list[str] = field(default_factory=list)

    def find(self, *names: str) -> str | None:
        """The column of the first of `names` that the table has."""
        return next((fold(n) for n in names if fold(n) in self.headers or self._unnest(n)), None)

    def _unnest(self, name: str) -> bool:
        """Make a column of `prompt.text`, if any cell of `prompt` holds a `text`."""
        outer, _, key = name.rpartition(".")
        if not (outer and name.count(".") < _MAX_DOTS and (column := self.find(outer))):
            return False
        for row in self.rows:
            for found, value in _as_mapping(row.get(column)).items():
                if fold(str(found)) == fold(key):
                    row.values[fold(name)], self.headers[fold(name)] = value, name
        return fold(name) in self.headers

    def require(self, *names: str) -> str:
        column = self.find(*names)
        if column is None:
            shown = [header[:40] for header in list(self.headers.values())[:30]]
            raise InputError(f"{self.source}: no column '{names[0]}'; {suggest(names[0], shown)}")
        return column

    def cells(self, row: Row) -> dict[str, str]:
        """The whole row as text, by lower-case header."""
        return {header.lower(): row.text(column) for column, header in self.headers.items()}


def _as_mapping(cell: Any) -> dict[Any, Any]:
    """A flat format holds one as JSON or, from a data frame, as Python writes it."""
    for parse in (
        (json.loads, ast.literal_eval) if isinstance(cell, str) and cell[:1] == "{" else ()
    ):
        with suppress(ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
            cell = parse(cell)
            break
    return cell if isinstance(cell, dict) else {}


def check_extent(source: str, rows: int, cells: int) -> None:
    if rows > MAX_ROWS:
        raise InputError(f"{source}: more than the limit of {MAX_ROWS:,} rows")
    if cells > MAX_CELLS:
        raise InputError(f"{source}: more than the limit of {MAX_CELLS:,} cells")


def refuse_summary_row(table: Table) -> None:
    """A sheet's closing line of totals would pass for one more measurement."""
    last = table.rows[-1]
    name = next(filter(None, map(last.text, table.headers)), "")
    earlier = (row.text(column) for row in table.rows[:-1] for column in table.headers)
    if fold(name).removesuffix(":") in _SUMMARIES and name not in earlier:
        raise last.error(f"{quote(name)} looks like a summary of the rows above; remove this row")


def list_places(rows: Iterable[Row]) -> str:
    """Such as `lines 3, 9, 12`, for a note."""
    listed = list(rows)
    more = f" and {len(listed) - 5} more" if len(listed) > 5 else ""
    numbers = ", ".join(str(row.line) for row in listed[:5])
    return f"{listed[0].unit}{'s' if len(listed) > 1 else ''} {numbers}{more}"


def restore_whole_numbers(table: Table) -> None:
    """Undo a data frame's `7.0` for 7, but leave a column such as 1.0, 1.1, 2.0 alone."""
    for column in table.headers:
        written = [row for row in table.rows if isinstance(row.get(column), str)]
        if all(_WHOLE_NUMBER.fullmatch(row.text(column) or "0") for row in written):
            for row in written:
                row.values[column] = _WHOLE_NUMBER.sub(r"\1", row.text(column))
