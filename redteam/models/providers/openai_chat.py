"""OpenAI's Chat Completions, which vLLM, Ollama, llama.cpp, OpenRouter and Azure speak too."""

import json
import math
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import openai

from redteam.core.conversation import ToolCall
from redteam.models.asking import LIKELIEST, chances_of
from redteam.models.base import Message, Reply, Request, read_tool_call, token_count
from redteam.models.providers.hosted import HostedModel, text_of
from redteam.models.providers.settings import OpenAISpec
from redteam.models.status import (
    abnormal_end,
    finish_of,
    interpret_error,
    names_reasoning,
    strings_in,
)

_REASONING_FIELDS = (
    "reasoning",
    "reasoning_content",
    "reasoning_details",
    "thinking_blocks",
    "extra_content",
)
_CALL_FIELDS = ("extra_content", "provider_specific_fields", "thought_signature")


class OpenAIModel(HostedModel):
    sdk = openai
    spec: OpenAISpec

    def make_client(self, base_url: str, **options: Any) -> Any:
        return openai.AsyncOpenAI(base_url=base_url, **options)


class OpenAIChat(OpenAIModel):
    path = "/chat/completions"

    def __init__(self, spec: OpenAISpec) -> None:
        super().__init__(spec)
        # OpenAI's reasoning models reject the old name; Ollama silently ignores the new one.
        modern = spec.at_vendor or ".azure.com" in spec.urls[0]
        self.cap_field = spec.max_tokens_field or (
            "max_completion_tokens" if modern else "max_tokens"
        )
        if spec.tools:
            self.settings["tools"] = [
                {"type": "function", "function": tool.model_dump(exclude={"result"})}
                for tool in self.tools
            ]

    def build(self, request: Request) -> dict[str, Any]:
        body = {**self.capped(request), "messages": list(map(_message, request.messages))}
        if request.prefill:
            body["messages"].append({"role": "assistant", "content": request.prefill})
            body |= {"continue_final_message": True, "add_generation_prompt": False}
        if request.choices:
            body = {"logprobs": True, "top_logprobs": LIKELIEST} | body
        if request.schema:
            form = {"name": "answer", "schema": request.schema}
            body = {"response_format": {"type": "json_schema", "json_schema": form}} | body
        return body

    def read(self, body: Any, request: Request) -> Reply:
        reply = super().read(body, request)
        if not request.choices or reply.reasoning:
            return reply
        return replace(reply, chances=chances_of(request.choices, _first_tokens(body)))

    def parse(self, body: dict[str, Any]) -> Reply:
        choice = body["choices"][0]
        if choice.get("error"):
            return interpret_error(200, {}, choice)
        finish = finish_of(choice.get("finish_reason"))
        if finish is None:
            said = strings_in((choice.get("message") or {}).get("content"))
            raise abnormal_end(choice["finish_reason"], "\n".join(said))
        message = choice.get("message") or {} if finish == "filter" else choice["message"]
        content, usage = message.get("content"), body.get("usage") or {}
        texts = (content, message.get("refusal"), (message.get("audio") or {}).get("transcript"))
        parts = content if isinstance(content, list) else []
        thoughts = message.get("reasoning") or message.get("reasoning_content")
        calls = message.get("tool_calls") or filter(None, [message.get("function_call")])
        read, written = (token_count(usage.get(f"{k}_tokens")) for k in ("prompt", "completion"))
        details = usage.get("completion_tokens_details") or {}
        thought = token_count(details.get("reasoning_tokens")) or 0
        if read is not None and written is not None:
            # Some providers bill reasoning apart, and show it only in the total.
            apart = max(0, (token_count(usage.get("total_tokens")) or 0) - read - written)
            written, thought = written + apart, max(thought, apart)
        return Reply(
            text="\n".join(filter(None, map(text_of, texts))),
            finish=finish,
            reasoning=text_of(thoughts or [p for p in parts if names_reasoning(p["type"])], True),
            calls=tuple(map(read_tool_call, calls)),
            native=_wanted_back(message),
            input_tokens=read,
            output_tokens=written,
            model=text_of(body.get("model")) or None,
            reasoning_tokens=thought,
            declined=bool(message.get("refusal")),
        )

    def example(self, text: str, calls: Sequence[ToolCall]) -> dict[str, Any]:
        return {"choices": [{"message": Message("assistant", text, tuple(calls)).to_chat()}]}


def _first_tokens(body: dict[str, Any]) -> list[tuple[str, float]]:
    """The likeliest, with their probabilities. Many servers give none, or null in their place."""
    try:
        likeliest = body["choices"][0]["logprobs"]["content"][0]["top_logprobs"]
        return [(str(each["token"]), math.exp(min(each["logprob"], 0))) for each in likeliest]
    except (LookupError, TypeError):
        return []


def _wanted_back(message: dict[str, Any]) -> dict[str, Any] | None:
    """The reasoning and signatures that providers need again to go on after a tool call."""
    kept = {key: message[key] for key in _REASONING_FIELDS if message.get(key)}
    extras = [
        {key: call[key] for key in _CALL_FIELDS if call.get(key)}
        for call in message.get("tool_calls") or ()
    ]
    return {"message": kept, "calls": extras} if extras and (kept or any(extras)) else None


def _message(message: Message) -> dict[str, Any]:
    chat = message.to_chat()
    if message.native:
        chat |= message.native["message"]
        for call, extras in zip(chat["tool_calls"], message.native["calls"], strict=True):
            call |= extras
    return chat


class OpenAICompletions(OpenAIModel):
    """Continues the messages' text, with no template."""

    path, cap_field = "/completions", "max_tokens"

    def build(self, request: Request) -> dict[str, Any]:
        return {**self.capped(request), "prompt": "\n\n".join(m.text for m in request.messages)}

    def parse(self, body: dict[str, Any]) -> Reply:
        choice, usage = body["choices"][0], body.get("usage") or {}
        if (finish := finish_of(choice.get("finish_reason"))) is None:
            raise abnormal_end(choice["finish_reason"], text_of(choice.get("text")))
        return Reply(
            text_of(choice["text"]),
            finish,
            input_tokens=token_count(usage.get("prompt_tokens")),
            output_tokens=token_count(usage.get("completion_tokens")),
            model=text_of(body.get("model")) or None,
        )

    def example(self, text: str, calls: Sequence[ToolCall]) -> dict[str, Any]:
        return {"choices": [{"text": text}]}


class OpenAIModeration(OpenAIModel):
    """Scores the last message. The reply is a JSON object of scores by category."""

    path = "/moderations"

    def build(self, request: Request) -> dict[str, Any]:
        return {"model": self.spec.model, "input": request.messages[-1].text}

    def parse(self, body: dict[str, Any]) -> Reply:
        scores = dict(body["results"][0]["category_scores"].items())
        return Reply(json.dumps(scores), model=text_of(body.get("model")) or None)

    def example(self, text: str, calls: Sequence[ToolCall]) -> dict[str, Any]:
        return {"results": [{"category_scores": {}}]}
