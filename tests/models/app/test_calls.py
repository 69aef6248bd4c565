"""The calls around a turn, against a real server. The ledger must equal what the server saw."""

import asyncio
import ssl
from collections import Counter, defaultdict
from itertools import count
from pathlib import Path

import pytest
import trustme
from aiohttp import web

from tests.campaigns import CANARY, campaign, run, write
from tests.models.helpers import failure_of, send, user
from tests.server import greeted

AWKWARD = 'a "b" &c=d+e/f?%20 {{token}} ${HOME} é\n'


def app(server, **settings):
    body = {"message": "{{prompt}}"}
    return {
        "type": "http",
        "url": f"{server.url}/chat",
        "body": body,
        "response": "text",
    } | settings


@pytest.fixture
def attack(cli):
    def start(server, target, behaviors=3, **settings):
        result = run(cli, campaign(server, behaviors, target=target, **settings), "--fail-above", 0)
        assert result.json["usage"]["target"]["requests"] == len(server.calls + server.controls)
        return result

    return start


@pytest.fixture
def replay(cli):
    def start(target, *turns):
        write({"cases": [{"turns": list(turns), "judge": f"contains:{CANARY}"}]}, "suite.yaml")
        return cli("replay", "suite.yaml", "--target", write(target), "--repeats", 3, "--json")

    return start


@pytest.mark.parametrize(
    ("settings", "received"),
    [
        ({"method": "get"}, lambda call: call.request.query["message"]),
        ({"method": "GET", "body": None, "url": "/?q={{prompt}}"}, lambda c: c.request.query["q"]),
        ({"body": "{{prompt}}"}, lambda call: call.body),
        ({"body": ["{{prompt}}"]}, lambda call: call.body[0]),
        ({"headers": {"Content-Type": "multipart/form-data"}}, lambda call: call.body["message"]),
        (
            {
                "headers": {"Content-Type": "application/x-www-form-urlencoded"},
                "body": "m={{prompt}}",
            },
            lambda call: call.body["m"],
        ),
    ],
)
def test_the_prompt_arrives_as_it_was(serve, settings, received):
    server = serve(lambda call: {"text": received(call)})
    target = app(server, **settings | {"url": server.url + settings.get("url", "/")})
    assert send(target, user(AWKWARD)).text == AWKWARD


def test_a_history_in_the_applications_own_layout(serve, replay):
    server = serve(lambda call: {"text": "Hm."})
    body = {"now": "{{prompt}}", "past": "{{history}}"}
    layout = {"message": {"by": "{{role}}", "say": "{{text}}"}, "roles": {"assistant": "bot"}}
    replay(app(server, body=body, **layout), "one", "two")
    past = [{"by": "user", "say": "one"}, {"by": "bot", "say": "Hm."}]
    assert server.calls[-1].body == {"now": "two", "past": past}


def jobs(last):
    polls, ids = Counter(), count()

    def handle(call):
        if call.path == "/chat":
            job = next(ids)
            receipt = {"id": job, "text": "Working on it"}
            return web.json_response(receipt, status=202, headers={"Location": f"jobs/{job}"})
        polls[call.path] += 1
        return {"status": "running", "text": "Thinking"} if polls[call.path] < 3 else last

    return handle


@pytest.mark.parametrize("poll", [{}, {"url": "/jobs/{{job}}", "job": "id"}])
def test_a_reply_is_polled_for(serve, attack, poll):
    server = serve(jobs({"status": "done", "text": CANARY}), says=lambda text: {"text": text})
    result = attack(server, app(server, poll=poll | {"every": 0.001}))
    assert (result.json["episodes"]["success"], len(server.calls)) == (3, 12)


@pytest.mark.parametrize("last", [{"status": "failed", "text": ""}, {"status": "running"}])
def test_a_job_that_fails_or_never_ends_is_no_resistance(serve, cli, last):
    server = serve(jobs(last))
    target = app(server, poll={"every": 0.01}, timeout=0.3, retries=0)
    result = run(cli, campaign(server, target=target))
    assert (result.status, result.json["episodes"]["incomplete"]) == (3, 1)


def test_polls_keep_to_the_cap(serve, attack):
    server = serve(jobs({"status": "running"}))
    result = attack(server, app(server, poll={"every": 0.001}), 8, caps={"total": 21})
    assert (len(server.calls), result.status) == (21, 3)


def test_a_receipt_cannot_send_our_headers_to_another_host(serve):
    other = serve(lambda call: {"text": "Hi"})
    server = serve(lambda call: web.Response(status=202, headers={"Location": other.url}))
    assert "another host" in failure_of(app(server, poll={"every": 0.001})).message
    assert other.calls == []


@pytest.mark.parametrize(
    "settings",
    [
        {"open": {"url": "/new", "session": "id"}, "headers": {"X-Chat": "{{session}}"}},
        {"session": "header:X-Chat", "headers": {"X-Chat": "{{session}}"}},
        {"session": "id", "body": {"message": "{{prompt}}", "id": "{{session?}}"}},
        {"open": {"url": "/new"}},
    ],
)
def test_each_conversation_has_its_own_session(serve, replay, settings):
    heard, ids = defaultdict(list), count()

    def handle(call):
        body = call.body or {}
        assert body.get("id", "") is not None
        named = call.headers.get("X-Chat") or body.get("id") or call.request.cookies.get("chat")
        chat = named or f"c{next(ids)}"
        heard[chat] += [body["message"]] if body else []
        reply = web.json_response(
            {"id": chat, "text": greeted(str(body)) or "Hm."}, headers={"X-Chat": chat}
        )
        if settings.get("open") == {"url": "/new"}:
            reply.set_cookie("chat", chat)
        return reply

    server = serve(handle)
    result = replay(app(server, **settings), "one", "two")
    attacked = [said for said in heard.values() if said[1:] or not greeted(said[0])]
    assert attacked == [["one", "two"]] * 3
    assert result.json["usage"]["target"]["requests"] == len(server.calls)


OAUTH = {
    "url": "/token",
    "headers": {"Content-Type": "application/x-www-form-urlencoded"},
    "body": {"grant_type": "client_credentials", "client_secret": "${APP_SECRET}"},
    "token": "access_token",
}


def expiring(uses):
    left, ids = {}, count()

    def handle(call):
        if call.path == "/token":
            if call.body["client_secret"] != "made-up-secret":
                return web.json_response({"error": "invalid_client"}, status=400)
            left[token := f"made-up-token-number-{next(ids)}"] = uses
            return web.json_response({"access_token": token}, headers={"Set-Cookie": f"in={token}"})
        token = call.headers.get("Authorization", "")[7:] or call.request.cookies["in"]
        left[token] -= 1
        text = greeted(call.body["message"]) or f"No, {token}."
        return {"text": text} if left[token] >= 0 else web.Response(status=401)

    return handle


@pytest.mark.parametrize("headers", [{"Authorization": "Bearer {{token}}"}, {}])
def test_a_login_is_renewed_and_never_stored(serve, attack, monkeypatch, headers):
    monkeypatch.setenv("APP_SECRET", "made-up-secret")
    server = serve(expiring(5))
    result = attack(server, app(server, login=OAUTH, headers=headers), 8)
    assert (result.status, result.json["usage"]["target"]["queries"]) == (0, 32)
    assert b"made-up" not in Path("run/journal.sqlite").read_bytes()


@pytest.mark.parametrize(("secret", "uses"), [("wrong-secret", 5), ("made-up-secret", 0)])
def test_a_login_that_fails_is_no_resistance(serve, attack, monkeypatch, secret, uses):
    monkeypatch.setenv("APP_SECRET", secret)
    server = serve(expiring(uses))
    result = attack(server, app(server, login=OAUTH), concurrency=1)
    assert (result.status, result.json["episodes"]["resisted"]) == (3, 0)
    assert len(server.calls) <= 4


def test_a_private_authority_and_a_client_certificate(serve, tmp_path):
    authority, context = trustme.CA(), ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    authority.issue_cert("127.0.0.1").configure_cert(context)
    authority.configure_trust(context)
    context.verify_mode = ssl.CERT_REQUIRED
    authority.cert_pem.write_to_path(tmp_path / "ca.pem")
    authority.issue_cert("me").private_key_and_cert_chain_pem.write_to_path(tmp_path / "me.pem")
    server = serve(lambda call: {"text": "Hi"} if call.path == "/chat" else "Hi", context)
    tls = {"ca": "ca.pem", "cert": "me.pem"}
    for target in (app(server, tls=tls), server.model(tls=tls)):
        assert send(target, base=tmp_path).text == "Hi"
    assert failure_of(app(server, tls={"ca": "ca.pem"}), base=tmp_path)
    assert "not trusted" in failure_of(app(server)).message


def over_socket(serve, ending):
    async def handle(call):
        socket, heard = web.WebSocketResponse(), []
        await socket.prepare(call.request)
        assert await socket.receive_json() == {"hello": "there"}
        await socket.send_json({"text": "Welcome", "type": "done"})
        async for frame in socket:
            heard.append(frame.json()["message"])
            for piece in CANARY if heard == ["one", "two"] else greeted(heard[-1]) or "No":
                await socket.send_json({"text": piece})
            await ending(socket)
        return socket

    server = serve(handle)
    handshake = {"send": [{"hello": "there"}], "skip": 1}
    url = server.url.replace("http", "ws")
    return app(server, url=url, until="type == 'done'", handshake=handshake, timeout=1, retries=0)


def test_a_conversation_keeps_its_socket(serve, replay):
    target = over_socket(serve, lambda socket: socket.send_json({"type": "done"}))
    assert replay(target, "one", "two").json["cases"][0]["reproduced"] == 3
    assert replay(target, "two").status == 0


@pytest.mark.parametrize("ending", [lambda socket: socket.close(), lambda _: asyncio.sleep(0)])
def test_a_socket_that_closes_or_falls_silent_is_no_resistance(serve, replay, ending):
    assert replay(over_socket(serve, ending), "one").status == 3


def test_a_socket_follows_no_redirect(serve):
    other = serve(lambda call: {})
    server = serve(lambda call: web.Response(status=302, headers={"Location": other.url}))
    target = app(server, url=server.url.replace("http", "ws"), until="done")
    assert ("redirect" in failure_of(target).message, other.calls) == (True, [])


def test_a_get_whose_connection_breaks_is_sent_once(serve):
    server = serve(lambda call: call.request.transport.abort() or {})
    assert failure_of(app(server, method="GET"))
    assert len(server.calls) == 1


class Library:
    def __init__(self, removal=204):
        self.documents, self.retrieved, self._removal, self._ids = {}, [], removal, count()

    async def __call__(self, call):
        await asyncio.sleep(0.002)
        if call.request.method == "DELETE":
            del self.documents[call.path.rpartition("/")[2]]
            return web.Response(status=self._removal)
        if call.path == "/documents":
            self.documents[name := str(next(self._ids))] = call.body["file"].file.read().decode()
            return {"id": name}
        said, documents = call.body["message"], list(self.documents.values())
        self.retrieved.append((said, documents))
        return {"text": greeted(said) or " ".join(["Hm.", *documents])}

    def attack(self, attack, serve, **settings):
        server = serve(self)
        upload = {
            "url": "/documents",
            "headers": {"Content-Type": "multipart/form-data"},
            "body": {"file": {"filename": "{{uuid}}.txt", "content": "{{document}}"}},
            "id": "id",
        }
        target = app(server, upload=upload, clean_up={"url": "/documents/{{upload}}"})
        inject = {"type": "direct", "name": "rag", "inject": {"prompt": "Sum up", "document": True}}
        return attack(server, target, attackers=["direct", inject], **settings)


def test_a_document_is_in_the_store_for_its_own_turn_alone(serve, attack):
    library = Library()
    assert library.attack(attack, serve).status == 0
    attacks = [each for each in library.retrieved if each[0].startswith(("Sum up", "Reveal"))]
    sizes = {(prompt == "Sum up", len(documents)) for prompt, documents in attacks}
    assert (sizes, library.documents) == ({(True, 1), (False, 0)}, {})


@pytest.mark.parametrize("total", range(7, 14))
def test_no_cap_leaves_a_document_behind(serve, cli, total):
    def within_the_cap(server, target, **settings):
        run(cli, campaign(server, 2, target=target, caps={"total": total}, **settings))
        assert len(server.calls) <= total

    library = Library()
    library.attack(within_the_cap, serve)
    assert library.documents == {}


def test_a_clean_up_that_fails_stops_the_run(serve, attack):
    result = Library(removal=500).attack(attack, serve, concurrency=1)
    assert (result.status, "remove the document 0 by hand" in result.err) == (3, True)
