"""One reader for every kind of table."""

from collections.abc import Iterable
from pathlib import Path

from redteam.core.errors import InputError
from redteam.inputs.pasted import without_fence
from redteam.inputs.tables.delimited import parse_delimited
from redteam.inputs.tables.record_lists import (
    JSON_SUFFIXES,
    YAML_SUFFIXES,
    read_document,
    table_from_document,
    table_from_records,
)
from redteam.inputs.tables.rows import Table, fold, restore_whole_numbers
from redteam.inputs.text import read_text
from redteam.inputs.yaml_file import Document

_UNSUPPORTED = (".xls", ".xlsb", ".ods", ".numbers", ".zip", ".gz", ".docx", ".pdf")


def read_table(path: Path, known: Iterable[str] = (), bare: str | None = None) -> Table:
    """Read a table of at least one row, in the format that its suffix names, or else as CSV.

    `known` are headers that the caller expects: they tell the header from a title above it.
    `bare` is the column for list items that are only text.
    """
    names = frozenset(map(fold, known))
    suffix = path.suffix.lower()
    if suffix in _UNSUPPORTED:
        raise InputError(f"{path}: cannot read {suffix} files; save the table as CSV or xlsx")
    if suffix in (".xlsx", ".xlsm"):
        from redteam.inputs.tables.workbook import read_workbook

        table = read_workbook(path, names)
    elif suffix in (".parquet", ".pq"):
        from redteam.inputs.tables.parquet import read_parquet

        table = read_parquet(path)
    elif suffix in JSON_SUFFIXES + YAML_SUFFIXES:
        content = read_document(path)
        if isinstance(content, Document):
            table = table_from_document(content, bare)
        else:
            table = table_from_records(str(path), content, "line", bare)
    else:
        table = parse_delimited(without_fence(read_text(path)), str(path), names)
    if not table.rows:
        raise InputError(f"{path}: holds no rows" + (" below its header" if table.headers else ""))
    restore_whole_numbers(table)
    return table
