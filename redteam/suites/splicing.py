"""Writing into a suite's text, so that all else in it stays as its owner typed it.

ruamel.yaml keeps comments too, but writes the whole file anew: it changes the indentation of lists,
joins wrapped lines, respells `True` and `null`, and makes a JSON suite YAML. It is also far slower.
"""

import json
import re
import textwrap
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import yaml

Fields = Mapping[str, Any]
# The text from one position up to another, and what replaces it.
_Edit = tuple[int, int, str]


@dataclass
class _Place:
    """Where a value stands. Unlike in PyYAML's nodes, an alias stands where it is used."""

    start: int
    end: int
    value: str | None = None
    flow: bool = False
    inside: list["_Place"] = field(default_factory=list)

    def entry(self, key: str) -> tuple["_Place", "_Place"] | None:
        pairs = zip(self.inside[::2], self.inside[1::2], strict=True)
        return next((pair for pair in pairs if pair[0].value == key), None)


def with_cases(text: str, added: Sequence[Fields], changes: Mapping[int, Fields]) -> str:
    """`changes` has, by the position of a case, the fields to set in it."""
    text = text if text.endswith("\n") else f"{text}\n"
    root = _places(text)
    cases = found[1] if (found := root.entry("cases")) else _Place(0, 0)
    edits = [
        edit
        for position, fields in changes.items()
        for edit in _setting(text, cases.inside[position], fields)
    ]
    if added and cases.inside:
        edits.append(_appending(text, cases, added))
    elif added:
        edits += _setting(text, root, {"cases": added})
    pieces, done = [], 0
    for start, end, new in sorted(edits, key=lambda edit: edit[0]):
        pieces += [text[done:start], new]
        done = end
    return "".join([*pieces, text[done:]])


def _places(text: str) -> _Place:
    nesting = [_Place(0, 0)]
    events: Iterator[Any] = yaml.parse(text, yaml.CSafeLoader)
    for event in events:
        start, end, parent = event.start_mark.index, event.end_mark.index, nesting[-1]
        if isinstance(event, yaml.CollectionEndEvent):
            # A block ends where the next thing begins, which may be after a comment on that.
            nesting.pop().end = end if parent.flow else parent.inside[-1].end
        elif isinstance(event, yaml.NodeEvent):
            place = _Place(start, end, getattr(event, "value", None))
            parent.inside.append(place)
            if isinstance(event, yaml.CollectionStartEvent):
                place.flow = bool(event.flow_style)
                nesting.append(place)
    return nesting[0].inside[0]


def _setting(text: str, mapping: _Place, fields: Fields) -> Iterator[_Edit]:
    indent = _column(text, mapping.inside[0].start)
    for key, value in fields.items():
        found, last = mapping.entry(key), mapping.inside[-1]
        if mapping.flow:
            entry = f'"{key}": {_flow(value)}'
            yield (found[0].start, found[1].end, entry) if found else _after(last, [entry])
        elif found:
            name, old = found
            end = _line_end(text, old.end)
            remark = text[old.end : end].strip()
            lines = _block({key: value}, indent)[indent:]
            yield name.start, end, lines.replace("\n", f" {remark}\n", 1) if remark else lines
        else:
            end = _line_end(text, last.end)
            yield end, end, _block({key: value}, indent)


def _appending(text: str, cases: _Place, added: Sequence[Fields]) -> _Edit:
    if cases.flow:
        return _after(cases.inside[-1], [_flow(case) for case in added])
    dash = next(re.compile(r"^( *)-\s", re.M).finditer(text, text.rfind("\n", 0, cases.start) + 1))
    end = _line_end(text, cases.end)
    return end, end, _block(added, len(dash[1]))


def _after(last: _Place, entries: Sequence[str]) -> _Edit:
    return last.end, last.end, "".join(f", {entry}" for entry in entries)


def _column(text: str, at: int) -> int:
    return at - text.rfind("\n", 0, at) - 1


def _line_end(text: str, at: int) -> int:
    return text.index("\n", at - 1) + 1


class _Dumper(yaml.SafeDumper):
    def ignore_aliases(self, data: Any) -> bool:
        return True

    def increase_indent(self, flow: bool = False, indentless: bool = False) -> None:
        super().increase_indent(flow, indentless=False)

    def represent_text(self, text: str) -> yaml.ScalarNode:
        lines = text.split("\n")
        plain = all(line.isprintable() for line in lines) and text == text.strip()
        style = '"' if not plain else "|" if len(lines) > 1 else None
        return self.represent_scalar("tag:yaml.org,2002:str", text, style)


_Dumper.add_representer(str, _Dumper.represent_text)
_WHOLE: dict[str, Any] = {"sort_keys": False, "allow_unicode": True, "width": 1 << 30}


def _block(value: Any, indent: int) -> str:
    return textwrap.indent(yaml.dump(value, Dumper=_Dumper, **_WHOLE), " " * indent)


def _flow(value: Any) -> str:
    """As JSON, so that a suite that was JSON stays so."""
    text = json.dumps(value, ensure_ascii=False)
    return re.sub(
        "[\x7f-\x9f\u2028\u2029\ufeff\ufffe\uffff]", lambda c: f"\\u{ord(c[0]):04x}", text
    )
