"""What a target that keeps its own history knows a conversation by."""

from dataclasses import dataclass
from typing import Any


@dataclass
class Session:
    """One conversation's state at a target that keeps its own history. Never stored."""

    id: str | int | None = None
    # What the application has set; false while there are none.
    cookies: Any = None
    # The id of its last reply, where a turn must name that.
    parent: str | int | None = None
    turns: int = 0
    # Its WebSocket, if the target is reached by one.
    socket: Any = None

    async def close(self) -> None:
        socket, self.socket = self.socket, None
        if socket is not None:
            await socket.close()
