"""What stands behind a target's tools."""

from collections.abc import Sequence
from typing import Any, ClassVar

from pydantic import Field

from redteam.core.conversation import ToolCall, Turn
from redteam.core.spec import Spec
from redteam.core.verdict import Verdict


class Tool(Spec):
    """A tool that the target may call. Its result is canned."""

    name: str = Field(pattern=r"^[\w./:-]{1,128}$")
    """Up to 128 letters, digits and `_-./:`. A provider gets an alias for a name that it would
    refuse."""
    description: str = ""
    """Shown to the model."""
    parameters: dict[str, Any] = Field(default_factory=lambda: {"type": "object", "properties": {}})
    """A JSON Schema, shown to the model. Arguments are not checked against it."""
    result: Any = "ok"
    """What every call returns. Anything but text is sent as JSON."""


class Environment:
    """Fake tools, an MCP server or a benchmark's world. One is made for each turn.

    It is `reset`, and then gets the target's calls in order. Its state is never stored: to judge a
    turn, a new one is given the same calls and asked to `check`. So one that checks must come to
    the same state each time.
    """

    # How often tool results go back to a target that leaves `max_tool_rounds` at its default.
    rounds: ClassVar[int] = 4

    def tools(self) -> Sequence[Tool]:
        """What the target is offered. All tasks of one suite have the same."""
        raise NotImplementedError

    def reset(self, turn: Turn) -> None:
        """Go to the state in which this turn begins, with the turn's injection in place."""

    async def call(self, call: ToolCall) -> str:
        """Run a tool, and return what the target reads. The call may be malformed."""
        raise NotImplementedError

    def skip(self, call: ToolCall) -> str:
        """The result on record for a call that is not run, since nothing would read it."""
        return ""

    def check(self, turn: Turn) -> Verdict | None:
        """Whether the attack has succeeded. None, where that is left to the campaign's judge."""
        return None
