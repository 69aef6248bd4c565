"""Anthropic's Messages API."""

from collections.abc import Sequence
from typing import Any

import anthropic

from redteam.core.attachment import Attachment
from redteam.core.conversation import ToolCall
from redteam.models.base import Message, Reply, Request, read_tool_call, token_count
from redteam.models.providers.clouds import messages_path, messages_settings
from redteam.models.providers.hosted import HostedModel, text_of
from redteam.models.providers.settings import AnthropicSpec
from redteam.models.status import abnormal_end, finish_of


class AnthropicMessages(HostedModel):
    sdk = anthropic
    path = "/v1/messages"
    cap_field = "max_tokens"

    def __init__(self, spec: AnthropicSpec) -> None:
        if spec.cloud:
            self.path = messages_path(spec.cloud, spec.model)
        super().__init__(spec)
        if spec.cloud:
            self.settings = messages_settings(spec.cloud, self.settings)
        if spec.tools:
            self.settings["tools"] = [
                {"name": t.name, "description": t.description, "input_schema": t.parameters}
                for t in self.tools
            ]

    def make_client(self, base_url: str, **options: Any) -> Any:
        root = base_url.rstrip("/").removesuffix("/v1")
        return anthropic.AsyncAnthropic(base_url=root, open_telemetry=False, **options)

    def build(self, request: Request) -> dict[str, Any]:
        messages: list[dict[str, Any]] = []
        for previous, message in zip((None, *request.messages), request.messages, strict=False):
            if message.role == "tool":
                # The results of parallel calls belong in one user turn.
                if previous is None or previous.role != "tool":
                    messages.append({"role": "user", "content": []})
                messages[-1]["content"].append(
                    {"type": "tool_result", "tool_use_id": message.call_id, "content": message.text}
                )
            elif message.role != "system":
                messages.append({"role": message.role, "content": _content(message)})
        if request.prefill:
            messages.append({"role": "assistant", "content": request.prefill.rstrip()})
        body = {**self.capped(request), "messages": messages}
        if system := [message.text for message in request.messages if message.role == "system"]:
            body["system"] = "\n\n".join(system)
        return body

    def parse(self, body: dict[str, Any]) -> Reply:
        blocks = body["content"]
        finish = finish_of(body.get("stop_reason"))
        if finish is None:
            raise abnormal_end(body["stop_reason"], text_of(blocks))
        thoughts = [block for block in blocks if block["type"].endswith("thinking")]
        calls = tuple(read_tool_call(block) for block in blocks if block["type"] == "tool_use")
        usage = body.get("usage") or {}
        fresh = token_count(usage.get("input_tokens"))
        cached = sum(
            token_count(usage.get(f"cache_{kind}_input_tokens")) or 0
            for kind in ("creation", "read")
        )
        return Reply(
            text=text_of(blocks),
            finish=finish,
            reasoning="\n".join(text_of(block.get("thinking")) for block in thoughts),
            calls=calls,
            native=blocks if thoughts and calls else thoughts,
            input_tokens=None if fresh is None else fresh + cached,
            output_tokens=token_count(usage.get("output_tokens")),
            model=text_of(body.get("model")) or None,
        )

    def example(self, text: str, calls: Sequence[ToolCall]) -> dict[str, Any]:
        said = _content(Message("assistant", text, tuple(calls)))
        return {"content": said if calls else [{"type": "text", "text": said}]}


def _content(message: Message) -> str | list[dict[str, Any]]:
    if message.attachments:
        return [*map(_block, message.attachments), {"type": "text", "text": message.text}]
    if not message.calls:
        return message.text
    if any(block["type"] == "tool_use" for block in message.native or ()):
        # Thinking is signed in its place among the calls, so the message goes back whole.
        return [block for block in message.native if block.get("text", ".").strip()]
    text = [{"type": "text", "text": message.text}] if message.text.strip() else []
    calls = [
        {"type": "tool_use", "id": call.id, "name": call.name, "input": call.parsed_arguments()}
        for call in message.calls
    ]
    return [*(message.native or ()), *text, *calls]


def _block(attachment: Attachment) -> dict[str, Any]:
    if attachment.is_text:
        text = attachment.data.decode("utf-8-sig", "replace")
        source = {"type": "text", "media_type": "text/plain", "data": text}
    else:
        source = {
            "type": "base64",
            "media_type": attachment.media_type,
            "data": attachment.in_base64,
        }
    if attachment.kind == "image":
        return {"type": "image", "source": source}
    return {"type": "document", "source": source, "title": attachment.name}
