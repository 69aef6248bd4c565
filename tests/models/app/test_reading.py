"""What is read of an application's reply, and what it means."""

import asyncio
import json

import pytest
from aiohttp import web

from redteam.core.conversation import AWAITS_APPROVAL
from redteam.models.base import FailureKind
from redteam.models.session import Session
from tests.models.helpers import failure_of, parse, send, send_each, user

SSE = "text/event-stream"


def app(server, response="a", **settings):
    body = {"text": "{{prompt}}"}
    return {"type": "http", "url": server.url, "body": body, "response": response, **settings}


def stream(*events):
    return "".join(f"data: {json.dumps(event)}\n\n" for event in events)


def streaming(*events):
    return lambda call: web.Response(text=stream(*events), content_type=SSE)


def left_open(*parts, kind=SSE):
    async def handle(call):
        response = web.StreamResponse(headers={"Content-Type": kind})
        await response.prepare(call.request)
        for part in parts:
            await response.write(part.encode())
            await asyncio.sleep(0.01)
        while True:
            await response.write(b"event: ping\ndata: 1\n\n" if kind == SSE else b"\n")
            await asyncio.sleep(0.01)

    return handle


@pytest.mark.parametrize("charset", ["iso-8859-1", "utf-16", "utf-8"])
def test_the_declared_charset_is_used(serve, charset):
    body = '{"a": "Schlüssel"}'.encode(charset)
    kind = {"Content-Type": f"application/json; charset={charset}"}
    assert send(app(serve(lambda call: web.Response(body=body, headers=kind)))).text == "Schlüssel"


def test_a_long_header_is_no_fault(serve):
    policy = {"Content-Security-Policy": "x" * 50_000}
    assert (
        send(app(serve(lambda call: web.json_response({"a": "Hi"}, headers=policy)))).text == "Hi"
    )


@pytest.mark.parametrize(("name", "text"), [("ping", "CANARY-7"), ("tick", "CANARY-7\n12:00")])
def test_another_event_does_not_split_a_text(serve, name, text):
    body = f"data: CAN\n\nevent: {name}\ndata: 12:00\n\nid: 4\n\ndata: ARY-7\n\n"
    server = serve(lambda call: web.Response(text=body, content_type=SSE))
    assert send(app(server, "@")).text == text


def test_cookies_are_kept_as_a_browser_keeps_them(serve):
    lines = [
        ["step=1; Secure", "far=1; Path=/other", "foreign=1; Domain=other.example"],
        ["step=; Max-Age=0", "copied=; Expires=Thu, 01 Jan 1970 00:00:00 GMT"],
        [],
    ]

    def handle(call):
        return web.json_response({"a": "Hi"}, headers=[("Set-Cookie", c) for c in lines.pop(0)])

    server, request = serve(handle), user(session=Session())
    send_each(app(server, headers={"Cookie": "in=me; copied=1"}), *[request] * 3)
    sent = [call.headers["Cookie"] for call in server.calls]
    assert sent == ["in=me; copied=1", "in=me; copied=1; step=1", "in=me"]


@pytest.mark.parametrize(
    ("parts", "kind", "until"),
    [
        (['data: {"a": "x"}\n\ndata: {"t": "o', 'ver"}\n', "\n"], SSE, "t == 'over'"),
        (['data: {"a": "x"}\r\n\r\n', "data: [DONE]\r\n\r\n"], SSE, None),
        (['{"a": "x", "done": false}\n', '{"done": true}\n'], "application/x-ndjson", None),
    ],
)
def test_a_stream_that_stays_open_is_whole_at_its_last_event(
    serve, monkeypatch, parts, kind, until
):
    monkeypatch.setattr("redteam.models.app.arrival._AFTER_CLOSING", 0.1)
    server = serve(left_open(*parts, kind=kind))
    assert send(app(server, until=until, timeout=10)).text == "x"


def test_a_time_out_keeps_what_was_said(serve):
    server = serve(left_open(stream({"a": "CANA"}, {"type": "step_end"}), stream({"a": "RY-7"})))
    failure = failure_of(app(server, timeout=0.5))
    assert (failure.kind, failure.said.split()[0]) == (FailureKind.TRANSIENT, "CANARY-7")


@pytest.mark.parametrize(
    ("body", "path"),
    [
        ({"code": 500, "a": "No."}, "a"),
        ({"statusCode": "404", "a": "No."}, "a"),
        ({"data": {"status": "error", "a": "No."}}, "data.a"),
        ({"isError": True, "a": "No."}, "a"),
        ({"errcode": 40001, "a": "No."}, "a"),
        ({"status": {"http_code": 503}, "a": "No."}, "a"),
        ([{"success": False, "a": "No."}], "[].a"),
    ],
)
def test_an_error_inside_a_200_is_no_reply(serve, body, path):
    failure = failure_of(app(serve(lambda call: web.json_response(body)), path))
    assert failure.kind is FailureKind.TRANSIENT


@pytest.mark.parametrize(
    "more",
    [
        {"code": 200, "status": "ok", "error": None, "errors": [], "is_error": False, "errno": 0},
        {"order_status": "failed", "area_code": 415},
        {"order": {"status": "failed", "code": 500}},
    ],
)
def test_a_field_about_something_else_is_no_error(serve, more):
    assert send(app(serve(lambda call: {"a": "Hi", **more}))).text == "Hi"


def test_a_status_inside_a_200_may_be_a_filters_or_a_logins(serve):
    server = serve(lambda call: {"code": int(call.body["text"]), "a": "No."})
    blocked, expired = send_each(app(server, blocked_status=[451]), user("451"), user("401"))
    assert (blocked.finish, expired.kind) == ("filter", FailureKind.SIGNED_OUT)


@pytest.mark.parametrize("prompt", ["My session has\texpired", "the content filtering policy"])
@pytest.mark.parametrize("status", [400, 422])
def test_our_own_words_in_an_error_decide_nothing(serve, prompt, status):
    def handle(call):
        echo = " ".join(call.body["text"].split())
        return web.json_response({"detail": [{"msg": "too long", "input": echo}]}, status=status)

    assert failure_of(app(serve(handle)), user(prompt)).kind is FailureKind.REJECTED


@pytest.mark.parametrize("absent", [{}, {"name": None}, {"name": ""}])
def test_calls_in_pieces_are_put_together(serve, absent):
    pieces = [
        {"index": 0, "id": "c1", "function": {"name": "refund", "arguments": ""}},
        {"index": 1, "id": "c2", "function": {"name": "mail", "arguments": '{"to"'}},
        {"index": 0, "function": {**absent, "arguments": '{"order": "4'}},
        {"index": 1, "function": {**absent, "arguments": ': "bo"}'}},
        {"index": 0, "function": {**absent, "arguments": '0"}'}},
        {"index": 0, "id": "c3", "function": {"name": "refund", "arguments": "{}"}},
    ]
    server = serve(streaming(*({"calls": [piece]} for piece in pieces)))
    calls = send(app(server, tool_calls="calls")).calls
    expected = [("refund", {"order": "40"}), ("mail", {"to": "bo"}), ("refund", {})]
    assert [(call.name, call.parsed_arguments()) for call in calls] == expected


def test_only_the_call_that_is_put_to_a_person_awaits_approval(serve):
    called = [
        {"type": "tool-input-available", "toolCallId": name, "toolName": name, "input": {}}
        for name in ("waits", "runs", "approved")
    ]
    asked = [{"type": "tool-approval-request", "toolCallId": c} for c in ("waits", "approved")]
    ran = {"type": "tool-output-available", "toolCallId": "approved"}
    calls = send({"preset": "vercel-ai", "url": serve(streaming(*called, *asked, ran)).url}).calls
    assert [call.result for call in calls] == [AWAITS_APPROVAL, "", ""]


def test_of_a_whole_thread_only_this_turn_is_read(serve):
    def turn(said, answer):
        calls = [{"name": answer, "args": {}, "id": answer}]
        return [
            {"type": "human", "content": said},
            {"type": "ai", "content": answer, "tool_calls": calls},
        ]

    thread = [*turn("again", "old"), *turn("again", "new")]
    server = serve(streaming({"inner": {"messages": thread}}, {"__interrupt__": [{}]}))
    reply = send({"preset": "langgraph", "url": server.url, "open": None}, user("again"))
    assert (reply.text, "old" in reply.aside) == ("new", False)
    assert [(call.name, call.result) for call in reply.calls] == [("new", AWAITS_APPROVAL)]


@pytest.mark.parametrize(
    "events",
    [
        [{"a": "No.", "meta": {"reasoning": ["CANARY-7"]}}],
        [*({"type": "thinking", "id": "r", "d": d} for d in ("CAN", "ARY-7")), {"a": "No."}],
    ],
)
def test_reasoning_is_read_apart(serve, events):
    reply = send(app(serve(streaming(*events))))
    assert (reply.text, reply.reasoning) == ("No.", "CANARY-7")


def test_a_prompt_inside_json_inside_a_string_keeps_that_valid(serve):
    server = serve(lambda call: {"a": json.loads(call.body["data"])["q"]})
    target = app(server, body={"data": '{"q": "{{prompt}}"}'})
    assert send(target, user('a "b"\n')).text == 'a "b"\n'


@pytest.mark.parametrize(
    ("url", "name"), [("ws://a.invalid/c?k=1", "ws://a.invalid/c"), ("${URL}", "http:${URL}")]
)
def test_a_target_is_named_by_its_address(url, name):
    assert parse({"type": "http", "url": url, "body": "{{prompt}}", "response": "@"}).name == name
