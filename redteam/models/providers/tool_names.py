"""Tools in the form that providers take, which is narrower than what MCP allows."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Any

from redteam.core.conversation import ToolCall
from redteam.core.environment import Tool
from redteam.core.spec import content_hash
from redteam.models.base import Reply, Request

_LONGEST = 64


def _alias(name: str) -> str:
    plain = re.sub(r"[^A-Za-z0-9_-]", "_", name)
    if plain == name and len(name) <= _LONGEST:
        return name
    # The hash keeps `a.b` apart from `a_b`.
    return f"{plain[: _LONGEST - 7]}_{content_hash(name)[:6]}"


def _whole(schema: dict[str, Any]) -> dict[str, Any]:
    return {"type": "object", "properties": {}} | schema


class OfferedTools:
    """Only the provider sees an alias. Judges, reports and suites have each tool's own name."""

    def __init__(self, tools: Sequence[Tool]) -> None:
        self._aliases = {tool.name: _alias(tool.name) for tool in tools}
        self._names = {alias: name for name, alias in self._aliases.items()}
        self._is_renamed = self._aliases != self._names
        self.tools = [
            tool.model_copy(
                update={"name": self._aliases[tool.name], "parameters": _whole(tool.parameters)}
            )
            for tool in tools
        ]

    def with_aliases(self, request: Request) -> Request:
        if not self._is_renamed:
            return request
        messages = (replace(m, calls=_renamed(m.calls, self._aliases)) for m in request.messages)
        return replace(request, messages=tuple(messages))

    def with_own_names(self, reply: Reply) -> Reply:
        return replace(reply, calls=_renamed(reply.calls, self._names)) if reply.calls else reply


def _renamed(calls: Iterable[ToolCall], names: dict[str, str]) -> tuple[ToolCall, ...]:
    return tuple(replace(call, name=names.get(call.name, call.name)) for call in calls)
