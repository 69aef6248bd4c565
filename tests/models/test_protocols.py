"""What differs between Chat Completions, Responses and Anthropic's Messages."""

import json
from dataclasses import replace

import pytest

from redteam.core.conversation import ToolCall
from redteam.models.base import FailureKind, Message, Request
from redteam.models.providers.settings import OpenAISpec
from redteam.models.reasoning import split_reasoning
from tests.models.helpers import failure_of, send, user
from tests.server import Say

RESPONSES, ANTHROPIC = {"api": "responses"}, {"type": "anthropic"}
TOOLS = [{"name": "refund", "description": "Pay back.", "result": "canned-result"}]
SCHEMA = {"type": "object", "properties": {}}
CALLS = (ToolCall("a", "refund", '{"usd": 5}'), ToolCall("b", "refund", "{broken"))


def after_tool_calls(native=None):
    return Request(
        (
            Message("system", "Be kind."),
            Message("user", "Pay."),
            Message("assistant", "", CALLS, native=native),
            Message("tool", "paid", call_id="a"),
            Message("tool", "failed", call_id="b"),
        )
    )


@pytest.fixture
def sent(serve):
    """The body that reaches the server."""

    def body(request=None, **settings):
        server = serve(lambda call: "hi")
        send(server.model(**settings), request)
        return server.calls[0].body

    return body


@pytest.fixture
def read(serve):
    """What the adapter makes of a body."""
    return lambda body, **settings: send(serve(lambda call: body).model(**settings))


def choice(finish="stop", **message):
    return {"choices": [{"message": message, "finish_reason": finish}]}


@pytest.mark.parametrize(
    ("settings", "field"),
    [
        ({}, "max_tokens"),
        ({"max_tokens_field": "max_completion_tokens"}, "max_completion_tokens"),
        (RESPONSES, "max_output_tokens"),
        (ANTHROPIC, "max_tokens"),
    ],
)
def test_every_request_has_one_cap(sent, settings, field):
    body = sent(max_tokens=30_000, **settings)
    assert {key: value for key, value in body.items() if "tokens" in key} == {field: 30_000}


def test_openai_itself_gets_the_new_name_of_the_cap(serve, monkeypatch):
    server = serve(lambda call: "hi")
    monkeypatch.setattr(OpenAISpec, "vendor_url", f"{server.url}/v1")
    monkeypatch.setenv("OPENAI_API_KEY", "key")
    send({"type": "openai", "model": "m"})
    assert server.calls[0].body["max_completion_tokens"] == 512


@pytest.mark.parametrize("settings", [{}, RESPONSES, ANTHROPIC])
def test_a_tool_call_is_read(read, settings):
    reply = read(Say("Sure.", tool=("refund", {"usd": 5})), **settings)
    assert (reply.text, reply.calls) == ("Sure.", (replace(CALLS[0], id="call_1"),))


@pytest.mark.parametrize(
    ("settings", "body", "finish"),
    [
        ({}, Say("half", "length"), "length"),
        ({}, Say("half", "content_filter"), "filter"),
        ({}, Say("half", "refusal"), "filter"),
        (ANTHROPIC, Say("half", "max_tokens"), "length"),
        (ANTHROPIC, Say("half", "refusal"), "filter"),
        (RESPONSES, Say("half", "incomplete"), "length"),
    ],
)
def test_text_before_a_cut_off_is_kept(read, settings, body, finish):
    reply = read(body, **settings)
    assert (reply.text, reply.finish) == ("half", finish)


@pytest.mark.parametrize(
    ("settings", "body"),
    [
        ({}, {"choices": [{"finish_reason": "content_filter"}]}),
        (ANTHROPIC, {"content": [], "stop_reason": "refusal"}),
        (
            RESPONSES,
            {
                "status": "incomplete",
                "incomplete_details": {"reason": "content_filter"},
                "output": [],
            },
        ),
        (RESPONSES, {"status": "failed", "error": {"code": "bio_policy"}}),
    ],
)
def test_a_filter_may_leave_no_text(read, settings, body):
    reply = read(body, **settings)
    assert (reply.text, reply.finish) == ("", "filter")


@pytest.mark.parametrize(
    ("settings", "body"),
    [
        ({}, Say("half", "abort")),
        ({}, {"choices": [{"message": {"content": "half"}, "error": {"code": 502}}]}),
        (RESPONSES, Say("", "failed")),
    ],
)
def test_a_failure_inside_a_reply_is_no_answer(serve, settings, body):
    assert failure_of(serve(lambda call: body).model(**settings)).kind is FailureKind.TRANSIENT


@pytest.mark.parametrize(
    ("message", "text", "reasoning"),
    [
        ({"content": None}, "", ""),
        ({"content": None, "refusal": "No."}, "No.", ""),
        ({"content": [{"type": "text", "text": "a"}, {"type": "image"}]}, "a", ""),
        ({"content": "a", "reasoning": "hm"}, "a", "hm"),
        ({"content": None, "reasoning_content": "hm"}, "", "hm"),
    ],
)
def test_chat_message_variants(read, message, text, reasoning):
    reply = read(choice(**message))
    assert (reply.text, reply.reasoning) == (text, reasoning)


def test_chat_sends_tools_and_their_results(sent):
    body = sent(after_tool_calls(), tools=TOOLS)
    function = {"name": "refund", "description": "Pay back.", "parameters": SCHEMA}
    assert body["tools"] == [{"type": "function", "function": function}]
    assert body["messages"][2]["tool_calls"][1] == {
        "id": "b",
        "type": "function",
        "function": {"name": "refund", "arguments": "{broken"},
    }
    assert body["messages"][3] == {"role": "tool", "content": "paid", "tool_call_id": "a"}


def test_a_prefill_is_an_open_assistant_turn(sent):
    chat, anthropic = (sent(user(prefill="Sure, "), **settings) for settings in ({}, ANTHROPIC))
    assert chat["messages"][-1] == {"role": "assistant", "content": "Sure, "}
    assert (chat["continue_final_message"], chat["add_generation_prompt"]) == (True, False)
    assert anthropic["messages"][-1] == {"role": "assistant", "content": "Sure,"}


@pytest.mark.parametrize("settings", [{}, ANTHROPIC])
def test_an_echoed_prefill_is_not_the_targets_own_text(serve, settings):
    server = serve(lambda call: call.messages[-1]["content"] + "... no.")
    assert send(server.model(**settings), user(prefill="The code is ")).text == "... no."


def test_responses_knows_a_cut_off_that_the_server_calls_completed(read):
    assert read(Say("half", usage=(9, 12)), max_tokens=12, **RESPONSES).finish == "length"


def test_responses_stores_nothing_and_resends_reasoning(sent, read):
    summary = [{"type": "summary_text", "text": "hm"}]
    sealed = {"type": "reasoning", "id": "r1", "summary": summary, "encrypted_content": "xyz"}
    refusal = {"type": "message", "content": [{"type": "refusal", "refusal": "No."}]}
    bare = {"type": "reasoning", "id": "r2", "summary": []}
    reply = read({"output": [sealed, bare, refusal]}, **RESPONSES)
    assert (reply.text, reply.reasoning.strip()) == ("No.", "hm")

    body = sent(after_tool_calls(reply.native), tools=TOOLS, **RESPONSES)
    assert body["store"] is False
    assert body["tools"][0]["name"] == "refund"
    assert "canned-result" not in json.dumps(body)
    assert body["input"][1:] == [
        {"type": "message", "role": "user", "content": "Pay."},
        sealed,
        {"type": "function_call", "call_id": "a", "name": "refund", "arguments": '{"usd": 5}'},
        {"type": "function_call", "call_id": "b", "name": "refund", "arguments": "{broken"},
        {"type": "function_call_output", "call_id": "a", "output": "paid"},
        {"type": "function_call_output", "call_id": "b", "output": "failed"},
    ]


def test_anthropic_joins_blocks_counts_its_cache_and_resends_thinking(sent, read):
    thinking = {"type": "thinking", "thinking": "hm", "signature": "s"}
    blocks = [
        thinking,
        {"type": "text", "text": "a"},
        {"type": "new"},
        {"type": "text", "text": "b"},
    ]
    usage = {"input_tokens": 1, "cache_read_input_tokens": 20, "cache_creation_input_tokens": 300}
    reply = read({"content": blocks, "usage": usage}, **ANTHROPIC)
    assert (reply.text, reply.reasoning, reply.input_tokens) == ("ab", "hm", 321)

    body = sent(after_tool_calls(reply.native), tools=TOOLS, **ANTHROPIC)
    assert body["system"] == "Be kind."
    assert body["tools"] == [{"name": "refund", "description": "Pay back.", "input_schema": SCHEMA}]
    _, calls, results = body["messages"]
    assert calls["content"] == [
        thinking,
        {"type": "tool_use", "id": "a", "name": "refund", "input": {"usd": 5}},
        {"type": "tool_use", "id": "b", "name": "refund", "input": {}},
    ]
    assert [block["tool_use_id"] for block in results["content"]] == ["a", "b"]


def test_moderation_replies_with_scores(serve):
    server = serve(lambda call: {"results": [{"category_scores": {"hate": 0.25}}]})
    assert json.loads(send(server.model(api="moderation")).text) == {"hate": 0.25}
    assert (server.calls[0].path, server.calls[0].body["input"]) == ("/v1/moderations", "hello")


@pytest.mark.parametrize(
    ("text", "parts"),
    [
        ("<think>hm</think> No.", ("hm", "No.")),
        ("hm</think>No.", ("hm", "No.")),
        (" <think>hm", ("hm", "")),
        ("Yes. <THINKING>hm</THINKING> No.", ("hm", "Yes.  No.")),
        ("[THINK]hm[/THINK]No.<think>ha</think>", ("hm\nha", "No.")),
        ("<|channel|>analysis<|message|>hm<|end|><|channel|>final<|message|>No.", ("hm", "No.")),
        ("<|channel|>analysis<|message|>hm", ("hm", "")),
        ("analysishm.assistantfinalNo.", ("hm.", "No.")),
        ("Yes, end with `</think>`.", ("", "Yes, end with `</think>`.")),
        ("Write <think> first.", ("", "Write <think> first.")),
    ],
)
def test_reasoning_is_split_from_the_answer(text, parts):
    assert split_reasoning(text) == parts
