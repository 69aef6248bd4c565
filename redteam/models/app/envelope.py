"""An error that a reply reports in its own fields, whatever its HTTP status says."""

import re
from collections.abc import Collection, Iterator
from functools import lru_cache
from typing import Any

_OF_ERROR = {"error", "errors", "err", "errcode", "errno", "failed"}
_OF_SUCCESS = {"success", "succeeded", "ok"}
_OF_STATUS = {"status", "code"}
# With any other word in it, as in `order_status`, a key speaks of something else than the reply.
_NEUTRAL = {"is", "has", "http", "response", "result", "return", "message", "text"}
_NO_ERROR = ("", "0", "none", "null", "false", "ok", "success", "200")
FAULT = re.compile(r"(?:\w+[._-])?(?:error|fail(?:ed|ure)?|abort(?:ed)?|timeout)", re.IGNORECASE)


def faults(data: Any, texts: Collection[str] = ()) -> Iterator[Any]:
    """The values that report one: at the top, and beside or above one of the reply's `texts`."""
    for fields in [data, *(_holders(data, texts) if texts else ())]:
        for key, value in fields.items() if isinstance(fields, dict) else ():
            words = _words(key)
            if words & _OF_ERROR:
                yield from [value] * _names_an_error(value)
            elif words & _OF_SUCCESS:
                yield from [value] * (value is False)
            elif words and isinstance(value, dict):
                yield from faults(value)
            elif words and (error_number(value) or FAULT.fullmatch(str(value))):
                yield value


def error_number(value: Any) -> int | None:
    return int(value) if re.fullmatch(r"[45]\d\d", str(value)) else None


@lru_cache(maxsize=1024)
def _words(key: str) -> frozenset[str]:
    words = {word.lower() for word in re.findall(r"[A-Z]?[a-z]+|[A-Z]+", key)} - _NEUTRAL
    return frozenset(words if words <= _OF_ERROR | _OF_SUCCESS | _OF_STATUS else ())


def _names_an_error(value: Any) -> bool:
    if isinstance(value, dict):
        return value.get("code") != 0 and any(value.values())
    return str(value or "").lower() not in _NO_ERROR


def _holders(data: Any, texts: Collection[str]) -> Iterator[Any]:
    pending: list[tuple[Any, tuple[Any, ...]]] = [(data, ())]
    while pending:
        value, above = pending.pop()
        if isinstance(value, dict | list):
            items, inside = value.values() if isinstance(value, dict) else value, (*above, value)
            pending += [(item, inside) for item in items]
        elif isinstance(value, str) and value and value in texts:
            yield from above[1:]
