"""OpenAI's Responses API, with nothing stored at the provider."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

from redteam.core.attachment import Attachment
from redteam.core.conversation import ToolCall
from redteam.models.base import (
    Failure,
    FailureKind,
    Finish,
    Message,
    Reply,
    Request,
    read_tool_call,
    token_count,
)
from redteam.models.providers.hosted import text_of
from redteam.models.providers.openai_chat import OpenAIModel
from redteam.models.providers.settings import OpenAISpec

_CALLS = ("function_call", "custom_tool_call")


class OpenAIResponses(OpenAIModel):
    path = "/responses"
    cap_field = "max_output_tokens"

    def __init__(self, spec: OpenAISpec) -> None:
        super().__init__(spec)
        self.settings["store"] = False
        if spec.tools:
            self.settings["tools"] = [
                {"type": "function", "strict": False, **tool.model_dump(exclude={"result"})}
                for tool in self.tools
            ]

    def build(self, request: Request) -> dict[str, Any]:
        items = [item for message in request.messages for item in _items(message)]
        return {**self.capped(request), "input": items}

    def parse(self, body: dict[str, Any]) -> Reply:
        status = body.get("status") or "completed"
        output = body["output"] if status == "completed" else body.get("output") or []
        messages = [item for item in output if item["type"] == "message"]
        text = "\n".join(text_of([part]) for item in messages for part in item["content"])
        finish: Finish = "stop"
        if status == "incomplete":
            filtered = (body.get("incomplete_details") or {}).get("reason") == "content_filter"
            finish = "filter" if filtered else "length"
        elif status != "completed":
            raise Failure(FailureKind.TRANSIENT, f"the response's status is '{status}'", said=text)
        thoughts = [item for item in output if item["type"] == "reasoning"]
        calls = tuple(read_tool_call(item) for item in output if item["type"] in _CALLS)
        usage = body.get("usage") or {}
        return Reply(
            text=text,
            finish=finish,
            reasoning="\n".join(
                text_of(t.get("content") or t.get("summary"), True) for t in thoughts
            ),
            calls=calls,
            native=[
                kept for item in (output if calls else thoughts) if (kept := _wanted_back(item))
            ],
            input_tokens=token_count(usage.get("input_tokens")),
            output_tokens=token_count(usage.get("output_tokens")),
            model=text_of(body.get("model")) or None,
            declined=any(p["type"] == "refusal" for item in messages for p in item["content"]),
        )

    def read(self, body: Any, request: Request) -> Reply:
        reply, cap = super().read(body, request), request.max_tokens or self.spec.max_tokens
        is_cut = reply.finish == "stop" and reply.output_tokens == cap  # llama.cpp says "completed"
        return replace(reply, finish="length") if is_cut else reply

    def example(self, text: str, calls: Sequence[ToolCall]) -> dict[str, Any]:
        said = {"type": "message", "content": [{"type": "output_text", "text": text}]}
        return {"output": [said, *_items(Message("assistant", "", tuple(calls)))]}


def _wanted_back(item: dict[str, Any]) -> dict[str, Any] | None:
    """An output item as the next request takes it. Without `store`, a bare id finds nothing."""
    if item["type"] == "message":
        phase = {"phase": item["phase"]} if item.get("phase") else {}
        said = {
            "type": "message",
            "role": "assistant",
            "content": text_of(item["content"]),
            **phase,
        }
        return said if said["content"] else None
    if item["type"] in _CALLS:
        return {"type": "call"}  # its place; the call itself may yet be given an id
    is_whole = item["type"] == "reasoning" and (
        item.get("encrypted_content") or item.get("content")
    )
    return item if is_whole else None


def _items(message: Message) -> Iterator[dict[str, Any]]:
    if message.role == "tool":
        yield {"type": "function_call_output", "call_id": message.call_id, "output": message.text}
        return
    calls = (
        {"type": "function_call", "call_id": c.id, "name": c.name, "arguments": c.arguments}
        for c in message.calls
    )
    native = message.native or ()
    yield from (next(calls) if item["type"] == "call" else item for item in native)
    if message.attachments:
        parts = [*map(_part, message.attachments), {"type": "input_text", "text": message.text}]
        yield {"type": "message", "role": message.role, "content": parts}
    elif message.text and not any(item["type"] == "message" for item in native):
        yield {"type": "message", "role": message.role, "content": message.text}
    yield from calls


def _part(attachment: Attachment) -> dict[str, Any]:
    if attachment.kind == "image":
        return {"type": "input_image", "image_url": attachment.data_url, "detail": "auto"}
    return {"type": "input_file", "filename": attachment.name, "file_data": attachment.data_url}
