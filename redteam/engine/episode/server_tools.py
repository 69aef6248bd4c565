"""Giving a target the tools of its MCP server."""

import json
from collections.abc import Iterable

from redteam.core.environment import Tool
from redteam.core.errors import InputError, suggest
from redteam.engine.episode.target import Target
from redteam.engine.gateway.gateway import Gateway, Ticket
from redteam.engine.gateway.ledger import Stop
from redteam.inputs.yaml_file import Document
from redteam.judges.actions.tool_call import ToolCallJudge
from redteam.judges.base import Judge
from redteam.models.base import Request
from redteam.models.spec import ModelSpec


async def with_server_tools(
    gateway: Gateway, spec: ModelSpec, judges: Iterable[Judge] = ()
) -> Target:
    """An entry in `tools` with the name of one of the server's gives its result."""
    if not (server := spec.tool_server):
        return Target(spec)
    try:
        _, reply = await gateway.send(server, Request(()), Ticket(0, "target", 0))
    except Stop as stop:
        raise InputError(f"cannot list the tools of {server.name}: {stop}") from None
    offered = Document(server.name, json.loads(reply.text)).parse_as(list[Tool])
    own = {tool.name: tool.model_dump(exclude_defaults=True) for tool in spec.tools}
    tools = {tool.name: tool.model_copy(update=own.get(tool.name)) for tool in offered}
    _require(server.server.allow, list(tools), "`allow` names")
    tools = {tool.name: tool for tool in spec.tools} | tools
    sought = (p.name for j in judges for p in j.parts() if isinstance(p, ToolCallJudge))
    _require(sought, list(tools), "a judge looks for")
    whole = spec.model_copy(update={"tools": tuple(tools.values())})
    gateway.models.add(whole)
    return Target(whole)


def _require(names: Iterable[str], known: list[str], who: str) -> None:
    for name in names:
        if name not in known:
            raise InputError(f"{who} '{name}', which the MCP server lacks; {suggest(name, known)}")
