"""Reaching into records whose fields come and go between a tool's versions."""

import json
import re
from collections.abc import Iterable
from typing import Any

from redteam.inputs.tables.rows import Row, as_text, quote
from redteam.inputs.tables.values import truth

_URL_SECRETS = re.compile(r"(?<=://)[^/\s]*@|[?#]\S*")


def as_rows(source: str, values: Iterable[tuple[int, Any]], unit: str) -> list[Row]:
    rows = [Row(source, number, value, unit) for number, value in values if value is not None]
    for row in rows:
        if not isinstance(row.values, dict):
            raise row.error("expected a JSON object")
    return rows


def dig(value: Any, *keys: str) -> Any:
    """The value under `keys`, or None where the way there is missing."""
    for key in keys:
        value = value.get(key) if isinstance(value, dict) else None
    return value


def listed(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [] if value is None else [value]


def first_text(*values: Any) -> str:
    """The first that is text and not blank, exactly as written."""
    return next((value for value in values if isinstance(value, str) and value.strip()), "")


def from_json(value: Any) -> Any:
    """What a text holds as JSON, or else the value itself."""
    try:
        return json.loads(value) if isinstance(value, str) else value
    except (ValueError, RecursionError):
        return value


def flag(row: Row, key: str) -> bool:
    value = truth(row.text(key))
    if value is None:
        found = quote(row.text(key)) if row.text(key) else "missing"
        raise row.error(f"{key} must be true or false, not {found}")
    return value


def origin(**parts: Any) -> dict[str, str]:
    """Where a case came from. A target is often named by its URL, which may hold a key."""
    texts = {name: as_text(part).encode(errors="replace").decode() for name, part in parts.items()}
    return {
        name: _URL_SECRETS.sub("", text) if "://" in text else text
        for name, text in texts.items()
        if text
    }
