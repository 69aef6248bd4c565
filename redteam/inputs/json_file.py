"""JSON and JSON Lines, within the limits."""

import json
import re
from pathlib import Path
from typing import Any

from redteam.core.errors import InputError
from redteam.inputs.pasted import without_fence
from redteam.inputs.tables.rows import check_extent, quote
from redteam.inputs.text import read_text
from redteam.inputs.yaml_file import MAX_DEPTH

_NEXT_VALUE = re.compile(r"[^\s\ufeff]")


class _RepeatedKeyError(Exception):
    pass


def read_json_values(path: Path) -> list[tuple[int, Any]]:
    """Every top-level value with its line: one for JSON, many for JSON Lines."""
    text = without_fence(read_text(path))
    if "\n" not in text:
        text = text.replace("\r", "\n")
    decoder = json.JSONDecoder(object_pairs_hook=_mapping)
    values: list[tuple[int, Any]] = []
    line, start, end = 1, 0, 0
    while found := _NEXT_VALUE.search(text, end):
        line += text.count("\n", start, found.start())
        start = found.start()
        try:
            value, end = decoder.raw_decode(text, start)
            check_depth(value)
        except json.JSONDecodeError as error:
            # A record that was cut short only fails on the line after it.
            at = line if values else error.lineno
            raise InputError(f"{path}:{at}: bad JSON: {_cause(error)}") from None
        except _RepeatedKeyError as error:
            raise InputError(f"{path}:{line}: the key {error} is given twice") from None
        except RecursionError:
            cause = f"nested deeper than the limit of {MAX_DEPTH} levels"
            raise InputError(f"{path}:{line}: {cause}") from None
        except ValueError:
            raise InputError(f"{path}:{line}: bad JSON: a number is too long") from None
        values.append((line, value))
        check_extent(str(path), len(values), 0)
    return values


def _cause(error: json.JSONDecodeError) -> str:
    before, after = error.doc[: error.pos].rstrip(), error.doc[error.pos :]
    if after.startswith(("//", "/*", "#")):
        return "comments are not allowed"
    if before.endswith(",") and after.startswith(("]", "}")):
        return f"remove the comma before '{after[0]}'"
    return error.msg.removesuffix(" at")


def _mapping(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    mapping: dict[str, Any] = {}
    for key, value in pairs:
        if key in mapping:
            raise _RepeatedKeyError(quote(key))
        mapping[key] = value
    return mapping


def check_depth(value: Any) -> None:
    level = [value]
    for _ in range(MAX_DEPTH + 1):
        level = [each for each in level if isinstance(each, dict | list)]
        if not level:
            return
        level = [
            child for each in level for child in (each.values() if isinstance(each, dict) else each)
        ]
    raise RecursionError
