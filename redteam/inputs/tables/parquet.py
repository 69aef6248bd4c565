"""Parquet files."""

import pickle
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import IO, Any

from redteam.core.errors import InputError
from redteam.inputs.tables.record_lists import table_from_records
from redteam.inputs.tables.rows import Table, check_extent
from redteam.inputs.text import MAX_FILE_BYTES, MEGABYTE, check_size

# arro3 is half the size of DuckDB and a sixth of PyArrow, and unlike fastparquet it reads lists of
# messages. But a damaged file can make it abort, so it gets a process of its own. It sends few
# rows at a time, since a long value is stored once however many rows repeat it. It
# does not say how large a value is before it has unpacked it, so its memory is capped too.
_READER = """
import pickle, sys, arro3.io
if sys.platform == "linux":
    import resource
    resource.setrlimit(resource.RLIMIT_DATA, (int(sys.argv[2]),) * 2)
for batch in arro3.io.read_parquet(sys.argv[1], batch_size=8):
    pickle.dump(batch.to_struct_array().to_pylist(), sys.stdout.buffer)
"""
_READERS_OWN_BYTES = 128 * MEGABYTE


def read_parquet(path: Path) -> Table:
    check_size(path)
    memory = _READERS_OWN_BYTES + 4 * MAX_FILE_BYTES
    command = [sys.executable, "-P", "-c", _READER, str(path), str(memory)]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as reader:
        assert reader.stdout is not None
        records = list(_within_limits(path, reader.stdout))
    if reader.returncode:
        raise InputError(
            f"{path}: not a readable Parquet file; it may be damaged or cut short, or hold a value "
            f"past the limit of {MAX_FILE_BYTES // MEGABYTE} MB"
        )
    return table_from_records(str(path), enumerate(map(_with_text, records), 1), "row")


def _within_limits(path: Path, batches: IO[bytes]) -> Iterator[dict[str, Any]]:
    rows = size = 0
    while True:
        try:
            records = pickle.load(batches)
        except (EOFError, pickle.UnpicklingError):  # the reader's exit status says why
            return
        for record in records:
            rows, size = rows + 1, size + len(str(record.values()))
            check_extent(str(path), rows, rows * len(record))
            if size > MAX_FILE_BYTES:
                limit = MAX_FILE_BYTES // MEGABYTE
                raise InputError(f"{path}: expands past the limit of {limit} MB")
            record.pop("__index_level_0__", None)  # pandas's row number, also on empty rows
            yield record


def _with_text(record: dict[str, Any]) -> dict[str, Any]:
    """Hive stores text as bytes. Not strict, or an unused column of images would be an error."""
    return {
        name: cell.decode(errors="backslashreplace") if isinstance(cell, bytes) else _nested(cell)
        for name, cell in record.items()
    }


def _nested(value: Any) -> Any:
    match value:
        case dict():
            return {name: _nested(item) for name, item in value.items()}
        case [tuple(), *_]:  # a map
            return _nested(dict(value))
        case list():
            return [_nested(item) for item in value]
    return value
