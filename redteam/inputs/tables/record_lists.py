"""Lists of records, as JSON, YAML and Parquet hold them, made into tables."""

from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

from redteam.inputs.json_file import read_json_values
from redteam.inputs.tables.grid import is_blank
from redteam.inputs.tables.rows import Row, Table, check_extent, fold
from redteam.inputs.yaml_file import Document, read_yaml

JSON_SUFFIXES = (".json", ".jsonl", ".ndjson")
YAML_SUFFIXES = (".yaml", ".yml")


def table_from_records(
    source: str, records: Iterable[tuple[int, Any]], unit: str, bare: str | None = None
) -> Table:
    """Numbered mappings as rows. A record that is only text fills the column `bare`."""
    table = Table(source, {}, [])
    columns: dict[object, str] = {}
    for number, record in records:
        row = Row(source, number, {}, unit)
        if bare and isinstance(record, str):
            record = {bare: record}
        elif record is None:
            continue
        elif not isinstance(record, dict):
            raise row.error("expected `name: value` pairs" + (" or text" if bare else ""))
        elif is_blank(record.values()):
            continue
        for name, value in record.items():
            if name not in columns:
                columns[name] = fold(str(name))
                table.headers.setdefault(columns[name], str(name).strip())
            if columns[name] in row.values:
                raise row.error(f"the key '{name}' is given twice")
            row.values[columns[name]] = value
        table.rows.append(row)
        check_extent(source, len(table.rows), len(table.rows) * len(table.headers))
    return table


def read_document(path: Path) -> Document | list[tuple[int, Any]]:
    """A YAML or JSON document, or the numbered records of a JSON Lines file."""
    if path.suffix.lower() in YAML_SUFFIXES:
        return read_yaml(path)
    values = read_json_values(path)
    if len(values) == 1 and (path.suffix.lower() == ".json" or isinstance(values[0][1], list)):
        return Document(str(path), values[0][1])
    return values


def table_from_document(document: Document, bare: str | None = None) -> Table:
    """The document's list of records: itself, or the one such list under a key like `data`.

    It may also hold them under their numbers.
    """
    data = document.data
    if not isinstance(data, dict):
        return table_from_list(document, [], data, bare)
    if data and all(str(key).isdecimal() and isinstance(row, dict) for key, row in data.items()):
        numbered = ({"id": str(key), **row} for key, row in data.items())
        return table_from_records(document.name, enumerate(numbered, 1), "item")
    lists = [key for key, value in data.items() if isinstance(value, list) and value]
    of_records = [key for key in lists if isinstance(data[key][0], dict)]
    if len(of_records) > 1:
        names = ", ".join(map(str, of_records))
        raise document.error([], f"holds several lists of rows ({names}); keep one")
    if of_records or (lists and len(data) == 1):
        key = (of_records or lists)[0]
        return table_from_list(document, [key], data[key], bare)
    return table_from_records(document.name, [(1, data)], "item")


def table_from_list(document: Document, keys: Sequence[str], items: Any, bare: str | None) -> Table:
    """The list `items`, which stands at `keys` in the document."""
    if items is None:
        items = []
    if not isinstance(items, list):
        raise document.error(keys, ": ".join([*map(str, keys), "expected a list of rows"]))
    if document.root is None:
        unit = " ".join([*keys, "item"])
        return table_from_records(document.name, enumerate(items, 1), unit, bare)
    lines = (document.line([*keys, position]) or 1 for position in range(len(items)))
    return table_from_records(document.name, zip(lines, items, strict=True), "line", bare)
