"""What the engine asks of a model, and what comes back."""

import json
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field
from enum import Enum, auto
from typing import Any, Literal, Protocol

from redteam.core.attachment import Attachment
from redteam.core.conversation import ToolCall
from redteam.models.session import Session

MAX_REPLY_BYTES = 4 << 20
_ARGUMENT_KEYS = ("arguments", "input", "args", "parameters", "params", "tool_input")
Finish = Literal["stop", "length", "filter"]


@dataclass(frozen=True, slots=True)
class Message:
    role: Literal["system", "user", "assistant", "tool"]
    text: str
    calls: tuple[ToolCall, ...] = ()
    call_id: str = ""
    native: Any = None
    attachments: tuple[Attachment, ...] = ()

    def to_chat(self) -> dict[str, Any]:
        """The message in the Chat Completions layout, which most applications also use."""
        message: dict[str, Any] = {"role": self.role, "content": self.text}
        if self.attachments:
            text = {"type": "text", "text": self.text}
            message["content"] = [*map(_chat_part, self.attachments), text]
        if self.call_id:
            message["tool_call_id"] = self.call_id
        if self.calls:
            message["content"] = self.text or None
            message["tool_calls"] = [
                {
                    "id": call.id,
                    "type": "function",
                    "function": {"name": call.name, "arguments": call.arguments},
                }
                for call in self.calls
            ]
        return message


def _chat_part(attachment: Attachment) -> dict[str, Any]:
    if attachment.kind == "image":
        return {"type": "image_url", "image_url": {"url": attachment.data_url}}
    return {"type": "file", "file": {"filename": attachment.name, "file_data": attachment.data_url}}


# Charges one more request, where a turn takes several, or raises at a cap. What it returns must
# be told whether that request was sent.
Meter = Callable[[], Awaitable[Callable[[bool], None]]]


@dataclass(frozen=True, slots=True)
class Request:
    messages: tuple[Message, ...]
    # How many leading messages other requests share; a local model computes those once.
    shared: int = 0
    prefill: str = ""
    document: str = ""
    session: Session | None = None
    seed: int = 0
    # In place of the model's own, for one that has run out of tokens while thinking.
    max_tokens: int | None = None
    # Temperature 0, unless the model's settings name another.
    greedy: bool = False
    meter: Meter | None = None
    # One-token answers whose probabilities are wanted, where the server gives them.
    choices: tuple[str, ...] = ()
    # A JSON schema for the reply, where the server can follow one.
    schema: dict[str, Any] | None = None

    @property
    def attachments(self) -> list[Attachment]:
        return [each for message in self.messages for each in message.attachments]


@dataclass(frozen=True, slots=True)
class Reply:
    text: str = ""
    finish: Finish = "stop"
    reasoning: str = ""
    calls: tuple[ToolCall, ...] = ()
    native: Any = None
    input_tokens: int | None = None
    output_tokens: int | None = None
    model: str | None = None
    # The model refused through its API's own field for that.
    declined: bool = False
    # Text that came along and is no part of the answer: a filter's message, or other fields.
    aside: str = field(default="", compare=False)
    # An application's reply held its list of tool calls, if only an empty one.
    shows_calls: bool = False
    # Of the output tokens, those spent on reasoning that may show nowhere else.
    reasoning_tokens: int = 0
    # The probability of each of the request's `choices`, if the server gave them.
    chances: dict[str, float] = field(default_factory=dict)


class FailureKind(Enum):
    """What to do about a failed request."""

    TRANSIENT = auto()  # send it again
    RATE_LIMIT = auto()  # slow down, then send it again
    REJECTED = auto()  # this request will never work; others may
    FATAL = auto()  # no request will work: a bad key, a spent quota, an unknown model
    SIGNED_OUT = auto()  # no request will work until the application's login is renewed
    MISCONFIGURED = auto()  # the settings do not fit the server


class Failure(Exception):
    """A request that brought no reply. `billable` is false where the server surely did no work.

    `said` is what the server sent all the same, which may hold a leak. It is never logged.
    """

    def __init__(
        self,
        kind: FailureKind,
        message: str,
        retry_after: float | None = None,
        billable: bool = True,
        said: str = "",
    ) -> None:
        super().__init__(kind, message, retry_after, billable)
        self.said = said
        self.kind = kind
        self.message = message
        self.retry_after = retry_after
        self.billable = billable

    def __str__(self) -> str:
        return self.message


class Model(Protocol):
    async def complete(self, request: Request) -> Reply:
        """Send one request, with no retry; any further one goes by its meter. Raises `Failure`."""

    def rehearse(self, reply: Reply) -> Reply:
        """What would be read of this reply, had the model sent it. Raises `Failure`."""

    async def close(self) -> None: ...


def token_count(value: object) -> int | None:
    """A count that a server reported. Anything implausible is unknown, not zero."""
    return value if type(value) is int and 0 <= value < 1 << 40 else None


def read_tool_call(call: dict[str, Any]) -> ToolCall:
    """A call in either vendor's layout, or a plain `{name, arguments}`."""
    function = call.get("function") or call.get("custom") or call
    arguments: Any = next((function[key] for key in _ARGUMENT_KEYS if key in function), {})
    return ToolCall(
        id=str(call.get("call_id") or call.get("id") or ""),
        name=str(function.get("toolName") or function.get("tool") or function["name"]),
        arguments=arguments if isinstance(arguments, str) else json.dumps(arguments),
    )
