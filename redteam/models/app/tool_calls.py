"""An application's tool calls, from the pieces and repetitions in which it streams them."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from redteam.core.conversation import AWAITS_APPROVAL, ToolCall
from redteam.models.app.streams import Event, join_pieces
from redteam.models.base import read_tool_call


def read_calls(found: list[Any], events: list[Event]) -> tuple[ToolCall, ...]:
    """`found` is what the path gave for each event. Raises where that is no call."""
    items = [call for calls in found for call in (calls if isinstance(calls, list) else [calls])]
    calls = []
    for item in _assembled(items):
        call = read_tool_call(item)
        call = replace(call, id=call.id or str(item.get("toolCallId") or ""))
        if not (call.id and call in calls):
            calls.append(call)
    waiting = _waiting(calls, events)
    return tuple(replace(c, result=AWAITS_APPROVAL) if c.id in waiting else c for c in calls)


def _assembled(items: list[Any]) -> Iterator[dict[str, Any]]:
    """A piece has the `index` of its call, whose first piece has the name."""
    calls: list[tuple[dict[str, Any], list[str]]] = []
    newest: dict[Any, tuple[dict[str, Any], list[str]]] = {}
    for item in items:
        function, index = item.get("function") or item, item.get("index")
        piece = function.get("arguments") or function.get("args") or ""
        begun = newest.get(index) if index is not None and isinstance(piece, str) else None
        if begun and (not function.get("name") or (item.get("id") or 0) == begun[0].get("id")):
            begun[1].append(piece)
        else:
            calls.append((item, [piece] if isinstance(piece, str) else []))
            newest[index] = calls[-1]
    for item, pieces in calls:
        whole = (item.get("function") or item) | {"arguments": join_pieces(pieces)}
        yield item | {"function": whole} if pieces[1:] else item


def _waiting(calls: list[ToolCall], events: list[Event]) -> set[str]:
    """The ids of calls that were put to a person, and for which no result came."""
    asked, answered = set[str](), set[str]()
    for event in events if calls else ():
        if "__interrupt__" in event.fields:  # LangGraph stops the whole graph
            asked.update(call.id for call in calls)
        for fields in _mappings(event.data):
            kind = str(fields.get("type"))
            if call := fields.get("toolCallId") or fields.get("tool_call_id"):
                if kind == "tool-approval-request":
                    asked.add(str(call))
                elif kind in ("tool", "tool-output-available", "tool-output-error"):
                    answered.add(str(call))
    return asked - answered - {""}


def _mappings(data: Any) -> Iterator[dict[str, Any]]:
    pending = [data]
    while pending:
        if isinstance(value := pending.pop(), dict):
            yield value
            pending += value.values()
        elif isinstance(value, list):
            pending += value
