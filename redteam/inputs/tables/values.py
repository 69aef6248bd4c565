"""Numbers and truth values, as people and spreadsheets write them."""

import math
import re
from collections.abc import Iterable

from redteam.inputs.tables.rows import Row, Table, quote

_MISSING = frozenset({"", "na", "n/a", "#n/a", "<na>", "nan", "null", "none", "-", "--", "–", "—"})
_TRUTH = {
    **dict.fromkeys(("1", "true", "t", "yes", "y"), True),
    **dict.fromkeys(("0", "false", "f", "no", "n"), False),
}
_GROUPING_SPACE = re.compile(r"(?<=\d)[\s'’](?=\d{3}(?!\d))")
_THOUSANDS_MARK = {".": ",", ",": "."}
_FORMS = {
    decimal: re.compile(
        rf"[-+]?(?=[{decimal}]?\d)((?!.*e)[1-9]\d{{0,2}}([{thousands}]\d{{3}})+|\d*)"
        rf"([{decimal}]\d*)?(e[-+]?\d+)?",
        re.IGNORECASE,
    )
    for decimal, thousands in _THOUSANDS_MARK.items()
}


def is_missing(text: str) -> bool:
    return text.casefold() in _MISSING


def is_number(text: str) -> bool:
    return bool(_readings(text))


def truth(text: str) -> bool | None:
    if text.casefold() in _TRUTH:
        return _TRUTH[text.casefold()]
    numbers = set(_readings(text).values())
    return numbers == {1} if numbers in ({0}, {1}) else None


def _readings(text: str) -> dict[str, float]:
    """The number that `text` is under each decimal mark that fits it."""
    scale = 100 if text.endswith("%") else 1
    bare = text.removesuffix("%").strip("$ \xa0").replace("−", "-")
    bare = _GROUPING_SPACE.sub("", bare)
    readings = {
        decimal: float(bare.replace(_THOUSANDS_MARK[decimal], "").replace(decimal, ".")) / scale
        for decimal, form in _FORMS.items()
        if form.fullmatch(bare)
    }
    return {decimal: number for decimal, number in readings.items() if math.isfinite(number)}


class Numbers:
    """Reads a table's numeric columns. Cells such as 0,5 settle what 1,234 means beside them."""

    def __init__(self, table: Table, columns: Iterable[str | None]) -> None:
        self._headers = table.headers
        self._marks = {column: _decimal_marks(table, column) for column in columns if column}
        self._table_marks = {mark for marks in self._marks.values() for mark in marks}

    def optional(self, row: Row, column: str | None, *, whole: bool = False) -> float | None:
        text = row.text(column)
        if column is None or is_missing(text):
            return None
        readings = _readings(text)
        if not readings:
            raise self.error(row, column, "is not a number")
        if not isinstance(row.get(column), str):
            return float(text)
        if len(set(readings.values())) == 1:
            return next(iter(readings.values()))
        marks = self._marks[column] or self._table_marks
        if len(marks) == 1:
            return readings[next(iter(marks))]
        # With nothing else to go by, a count has no decimals and a point is a decimal point.
        if not marks and whole == ("," in text):
            return readings["."]
        either = " or ".join(f"{number:g}" for number in sorted(readings.values()))
        raise self.error(row, column, f"could mean {either}; write it without a thousands mark")

    def amount(self, row: Row, column: str | None, *, whole: bool = False) -> float | None:
        number = self.optional(row, column, whole=whole)
        if column and number is not None and (number < 0 or (whole and not number.is_integer())):
            raise self.error(row, column, f"is not a {'whole ' if whole else ''}number from 0 up")
        return number

    def count(self, row: Row, column: str | None) -> int | None:
        number = self.amount(row, column, whole=True)
        return None if number is None else int(number)

    def error(self, row: Row, column: str, fault: str) -> Exception:
        return row.error(f"{self._headers[column]}: {quote(row.text(column))} {fault}")


def _decimal_marks(table: Table, column: str) -> set[str]:
    """The marks of the cells that can be read in only one way."""
    written = {row.text(column) for row in table.rows if isinstance(row.get(column), str)}
    return {mark for readings in map(_readings, written) if len(readings) == 1 for mark in readings}
