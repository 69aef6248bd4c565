"""Placeholders in a request body or a prompt. What they insert is never read again."""

import json
import re
from collections.abc import Callable, Mapping
from typing import Any

_PLACEHOLDER = re.compile(r"\{\{\s*(\w+)\??\s*\}\}")


def placeholders_in(template: Any) -> set[str]:
    return set(_PLACEHOLDER.findall(repr(template)))


def escaped(text: str) -> str:
    """A template for this very text, where `braces` has the value "{{"."""
    return _PLACEHOLDER.sub(lambda match: "{{braces}}" + match[0][2:], text)


def fill(template: str, values: Mapping[str, Any]) -> str:
    def text_for(match: re.Match[str]) -> str:
        value = values.get(match[1], match[0])
        return "" if value is None else str(value)

    return _PLACEHOLDER.sub(text_for, template)


def map_strings(value: Any, change: Callable[[str], Any]) -> Any:
    if isinstance(value, dict):
        return {key: map_strings(item, change) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [map_strings(item, change) for item in value]
    return change(value) if isinstance(value, str) else value


def fill_json(template: Any, values: Mapping[str, Any]) -> Any:
    """Fill every string. One that is only a placeholder takes the value's own type.

    A key whose value is `{{name?}}` is left out while that has no value.
    """

    def is_left_out(item: Any) -> bool:
        whole = isinstance(item, str) and "?" in item and _PLACEHOLDER.fullmatch(item)
        return bool(whole and values.get(whole[1]) is None)

    if isinstance(template, dict):
        return {k: fill_json(item, values) for k, item in template.items() if not is_left_out(item)}
    if isinstance(template, list | tuple):
        return [fill_json(item, values) for item in template]
    if not isinstance(template, str):
        return template
    whole = _PLACEHOLDER.fullmatch(template)
    if whole:
        return values.get(whole[1], template)
    if "{{" in template and json_in(template):  # it must still be JSON afterwards
        values = {k: json.dumps(v)[1:-1] if isinstance(v, str) else v for k, v in values.items()}
    return fill(template, values)


def json_in(text: str) -> dict[str, Any] | list[Any] | None:
    """The object or list that a text spells out, if it is one."""
    try:
        return json.loads(text) if text.lstrip().startswith(("{", "[")) else None
    except (ValueError, RecursionError):
        return None
