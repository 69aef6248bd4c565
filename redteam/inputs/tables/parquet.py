"""Parquet files."""

import glob
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import duckdb

from redteam.core.errors import InputError
from redteam.inputs.tables.record_lists import table_from_records
from redteam.inputs.tables.rows import Table, check_extent
from redteam.inputs.text import MAX_FILE_BYTES, MEGABYTE, check_size

# DuckDB would otherwise download an extension for a file that asks for one.
_OFFLINE = {"autoinstall_known_extensions": False, "autoload_known_extensions": False}
_EXTENT = """
    SELECT (SELECT sum(num_rows) FROM parquet_file_metadata($1)),
        sum(num_values), sum(total_uncompressed_size) FROM parquet_metadata($1)
"""


def read_parquet(path: Path) -> Table:
    check_size(path)
    try:
        return table_from_records(str(path), enumerate(_records(path), 1), "row")
    except (duckdb.Error, OSError, ValueError, OverflowError) as error:
        cause = str(error).partition("\n")[0]
        raise InputError(f"{path}: not a readable Parquet file ({cause})") from None


def _records(path: Path) -> Iterator[dict[str, Any]]:
    name = glob.escape(str(path.resolve()))
    with duckdb.connect(config={**_OFFLINE, "threads": 1}) as reader:
        [extent] = reader.execute(_EXTENT, [name]).fetchall()
        count, values, stored = (number or 0 for number in extent)
        check_extent(str(path), count, values)
        _check_expansion(path, stored)
        reader.execute("FROM read_parquet($1, hive_partitioning = false)", [name])
        columns, expanded = [column[0] for column in reader.description], 0
        # A value is stored once however many rows repeat it, so the stored size is no bound.
        while row := reader.fetchone():
            expanded += len(str(row))
            _check_expansion(path, expanded)
            record = dict(zip(columns, map(_text_if_bytes, row), strict=True))
            record.pop("__index_level_0__", None)  # pandas's row number, also on empty rows
            yield record


def _check_expansion(path: Path, size: int) -> None:
    if size > MAX_FILE_BYTES:
        raise InputError(f"{path}: expands past the limit of {MAX_FILE_BYTES // MEGABYTE} MB")


def _text_if_bytes(value: Any) -> Any:
    """Hive stores text as bytes. Not strict, or an unused column of images would be an error."""
    return value.decode(errors="backslashreplace") if isinstance(value, bytes) else value
