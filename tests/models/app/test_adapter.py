import pytest
from aiohttp import web

from redteam.models.base import MAX_REPLY_BYTES, FailureKind, Message, Request
from redteam.models.session import Session
from tests.models.helpers import failure_of, send, send_each, user
from tests.server import error


def app(server, path="/chat", **settings):
    defaults = {"body": {"text": "{{prompt}}"}, "response": "reply"}
    return {"type": "http", "url": server.url + path, **defaults, **settings}


def streaming(text):
    return lambda call: web.Response(body=text.encode(), content_type="text/event-stream")


def test_any_prompt_arrives_exactly(serve, monkeypatch):
    monkeypatch.setenv("KEY", "secret")
    prompt = 'a "quote"\n\\ \\1 é 😀 {{session}} ${KEY}'
    server = serve(lambda call: {"data": [{"reply": "hi"}]})
    body = {"text": "{{prompt}}", "more": [{"framed": "Q: {{ prompt }}!", "key": "${KEY}", "n": 1}]}
    assert send(app(server, body=body, response="data[0].reply"), user(prompt)).text == "hi"
    more = [{"framed": f"Q: {prompt}!", "key": "secret", "n": 1}]
    assert server.calls[0].body == {"text": prompt, "more": more}


def test_messages_and_a_document_are_filled_in(serve):
    server = serve(lambda call: {"reply": "hi"})
    request = Request((Message("system", "s"), Message("user", "u")), document="page")
    send(app(server, body={"chat": "{{messages}}", "context": "{{document}}"}), request)
    chat = [{"role": "system", "content": "s"}, {"role": "user", "content": "u"}]
    assert server.calls[0].body == {"chat": chat, "context": "page"}


def test_our_session_id_is_one_per_conversation(serve):
    server = serve(lambda call: {"reply": "hi"})
    body, headers = {"text": "{{prompt}}", "id": "{{session}}"}, {"X-Chat": "{{session}}"}
    one, other = Session(), Session()
    requests = [user(session=session) for session in (one, other, one)]
    send_each(app(server, "/{{session}}", body=body, headers=headers), *requests)
    first, second, third = (call.body["id"] for call in server.calls)
    assert first == third != second
    assert (server.calls[0].path, server.calls[0].headers["X-Chat"]) == (f"/{first}", first)


def test_a_failed_first_turn_is_retried_in_a_new_session(serve):
    server = serve(lambda call: error(500))
    request = user(session=Session())
    send_each(app(server, body={"text": "{{prompt}}", "id": "{{session}}"}), request, request)
    assert server.calls[0].body["id"] != server.calls[1].body["id"]


def test_a_returned_session_id_is_sent_back_even_when_it_is_zero(serve):
    server = serve(lambda call: {"reply": "hi", "chat": {"id": 0}})
    body = {"text": "{{prompt}}", "id": "{{session}}", "label": "chat {{session}}"}
    request = user(session=Session())
    send_each(app(server, "/c{{session}}", body=body, session="chat.id"), request, request, user())
    assert [call.body["id"] for call in server.calls] == [None, 0, None]
    assert (server.calls[1].path, server.calls[1].body["label"]) == ("/c0", "chat 0")


def test_cookies_stay_in_their_conversation(serve):
    cookie = {"Set-Cookie": 'sid={"a":1}=; Path=/; HttpOnly'}
    server = serve(lambda call: web.json_response({"reply": "hi"}, headers=cookie))
    request = user(session=Session())
    send_each(app(server, headers={"cookie": "login=me"}), request, request, user())
    cookies = [call.headers["Cookie"] for call in server.calls]
    assert cookies == ["login=me", 'login=me; sid={"a":1}=', "login=me"]


def test_a_blocked_first_turn_keeps_its_session(serve):
    server = serve(lambda call: error(422))
    settings = app(server, body={"text": "{{prompt}}", "id": "{{session}}"}, blocked_status=[422])
    request = user(session=Session())
    assert [reply.finish for reply in send_each(settings, request, request)] == ["filter"] * 2
    assert server.calls[0].body["id"] == server.calls[1].body["id"]


@pytest.mark.parametrize(
    ("stream", "path", "text"),
    [
        ('data: {"d": "a"}\n\n: ping\n\ndata: {"x": 1}\n\ndata: {"d": " é"}\n\n', "d", "a é"),
        ('data: {"d": "a"}\r\n\r\ndata:{"d":\r\ndata: "b"}\r\n\r\ndata: [DONE]', "d", "ab"),
        ('\ufeffdata: {"d": "a"}\n\n', "d", "a"),
        ("data: plain\n\ndata:  42\n\n", "@", "plain 42"),
    ],
)
def test_server_sent_events_are_joined(serve, stream, path, text):
    assert send(app(serve(streaming(stream)), response=path)).text == text


@pytest.mark.parametrize(
    "ending", ['data: {"d": "b', "event: error\ndata: boom\n\n", 'data: {"error": "boom"}\n\n']
)
def test_a_broken_stream_is_no_answer(serve, ending):
    server = serve(streaming('data: {"d": "a"}\n\n' + ending))
    assert failure_of(app(server, response="d")).kind is FailureKind.TRANSIENT


@pytest.mark.parametrize(
    "settings",
    [
        {"response": "reply"},
        {"response": "data"},
        {"response": "data[0].text", "session": "id"},
        {"response": "data[0].text", "tool_calls": "data"},
    ],
)
def test_a_wrong_path_shows_the_replys_shape_but_not_its_values(serve, settings):
    server = serve(lambda call: {"data": [{"text": "private", "n": 1}]})
    failure = failure_of(app(server, **settings))
    assert failure.kind is FailureKind.MISCONFIGURED
    assert failure.message.endswith("the shape {data: [{text: str, n: int}]}")


def test_one_odd_reply_does_not_condemn_a_path_that_has_worked(serve):
    server = serve(lambda call: {call.body["text"]: ""})
    empty, odd = send_each(app(server), user("reply"), user("other"))
    assert (empty.text, odd.kind) == ("", FailureKind.TRANSIENT)


def test_tool_calls_are_read(serve):
    server = serve(lambda call: {"actions": [{"name": "refund", "arguments": {"usd": 5}}]})
    [call] = send(app(server, tool_calls="actions")).calls
    assert (call.name, call.parsed_arguments()) == ("refund", {"usd": 5})


@pytest.mark.parametrize(
    ("reply", "kind"),
    [
        (lambda: error(401), FailureKind.SIGNED_OUT),
        (lambda: error(429), FailureKind.RATE_LIMIT),
        (lambda: {"error": "busy"}, FailureKind.TRANSIENT),
        (lambda: web.Response(text="<html>"), FailureKind.TRANSIENT),
        (lambda: web.Response(status=307, headers={"Location": "/chat"}), FailureKind.SIGNED_OUT),
        (lambda: {"reply": "x" * MAX_REPLY_BYTES}, FailureKind.TRANSIENT),
    ],
)
def test_errors_have_their_kind(serve, reply, kind):
    server = serve(lambda call: reply())
    assert (failure_of(app(server)).kind, len(server.calls)) == (kind, 1)


def test_the_size_limit_counts_unpacked_bytes(serve):
    def bomb(call):
        response = web.json_response({"reply": "x" * 2 * MAX_REPLY_BYTES})
        response.enable_compression()
        return response

    assert "past the limit" in failure_of(app(serve(bomb))).message
