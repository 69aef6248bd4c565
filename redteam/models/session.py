"""What a target that keeps its own history knows a conversation by."""

from dataclasses import dataclass, field
from typing import Any


@dataclass
class Session:
    """One conversation's state at a target that keeps its own history. Never stored."""

    id: str | int | None = None
    cookies: dict[str, str] = field(default_factory=dict)
    turns: int = 0
    # Its WebSocket, if the target is reached by one.
    socket: Any = None

    async def close(self) -> None:
        socket, self.socket = self.socket, None
        if socket is not None:
            await socket.close()
