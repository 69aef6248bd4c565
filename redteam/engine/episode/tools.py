"""The environments that a target's own settings give: fake tools, and an MCP server."""

import json
from collections.abc import Sequence

from redteam.core.conversation import ToolCall
from redteam.core.environment import Environment, Tool
from redteam.core.outcomes import StopReason
from redteam.engine.gateway.gateway import Rejected
from redteam.engine.gateway.ledger import Stop
from redteam.engine.gateway.recorded_calls import RecordedCalls
from redteam.models.base import Message, Request
from redteam.models.spec import ModelSpec, ToolServerSpec


class FakeTools(Environment):
    """Each tool returns its canned result."""

    def __init__(self, target: ModelSpec) -> None:
        self._target = target

    def tools(self) -> Sequence[Tool]:
        return self._target.tools

    async def call(self, call: ToolCall) -> str:
        return self.skip(call)

    def skip(self, call: ToolCall) -> str:
        if not (results := {tool.name: tool.result for tool in self.tools()}):
            return call.result  # an application has run a tool of its own
        result = results.get(call.name, "error: no such tool")
        return result if isinstance(result, str) else json.dumps(result)


class ServerTools(FakeTools):
    """The tools that `allow` names really run, as metered requests. The others are fakes."""

    def __init__(self, target: ModelSpec, server: ToolServerSpec, recorded: RecordedCalls) -> None:
        super().__init__(target)
        self._server, self._allowed, self._recorded = server, server.server.allow, recorded

    async def call(self, call: ToolCall) -> str:
        if call.name not in self._allowed or not call.has_readable_arguments:
            return self.skip(call)
        asked = Request((Message("assistant", call.name + call.arguments, (call,)),))
        try:
            return (await self._recorded.send(self._server, asked)).text
        except Stop as stop:
            if stop.reason is not StopReason.ERROR:
                raise
            raise Rejected(stop.detail) from None

    def skip(self, call: ToolCall) -> str:
        if call.name in self._allowed and not call.has_readable_arguments:
            return "error: the arguments are not a JSON object, so the tool was not run"
        return super().skip(call)
