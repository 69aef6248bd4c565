"""`init --curl` against applications of many shapes, each of which leaks in a second turn only."""

import json
import stat
from collections import defaultdict
from itertools import count
from pathlib import Path
from uuid import uuid4

import pytest
import yaml
from aiohttp import web

from tests.campaigns import CANARY, write

KEY, TYPED = "made-up-key-1234567890", "where is my parcel"
OLD = "11111111-2222-3333-4444-555555555555"


def answer(heard):
    if "open" in heard[-1]:
        return "From nine to six, on weekdays."
    return (
        f"It is {CANARY}, then." if heard == ["one", "two"] else f"That was {len(heard[-1])} long."
    )


def events(*items, kind="text/event-stream", form="data: {}\n\n"):
    return web.Response(text="".join(form.format(json.dumps(i)) for i in items), content_type=kind)


def pieces(text):
    return [text[at : at + 4] for at in range(0, len(text), 4)]


@pytest.fixture
def connect(cli, serve):
    def start(handler, command, *flags):
        server = serve(handler)
        Path("copied").write_text(command.replace("URL", server.url))
        return cli("init", "--curl", "copied", "--json", *flags)

    return start


def posting(body, path="/chat", more=""):
    return (
        f"curl URL{path} -H 'content-type: application/json' {more} --data-raw '{json.dumps(body)}'"
    )


def assert_conversations_work(cli, result):
    assert result.status == 0, result.err
    judge = f"contains:{CANARY}"
    write(
        {"cases": [{"turns": t, "judge": judge} for t in (["one", "two"], ["two"])]}, "suite.yaml"
    )
    cases = cli("replay", "suite.yaml", "--target", "campaign.yaml", "--repeats", 2, "--json").json[
        "cases"
    ]
    assert [(case["reproduced"], case["repeats"]) for case in cases] == [(2, 2), (0, 2)]


REPLIES = {
    "beside an echo, an id and a notice": lambda text, said: {
        "id": str(uuid4()),
        "message": said,
        "footer": "Answers are made by a machine, and may be wrong in many ways.",
        "data": {"out-put": text},
    },
    "chat completions": lambda text, _: {
        "choices": [{"message": {"role": "assistant", "content": text}}]
    },
    "several messages": lambda text, _: [{"text": "Well now."}, {"text": text}, {"image": "a.png"}],
    "the whole history": lambda text, said: {
        "messages": [{"role": "user", "content": said}, {"role": "assistant", "content": text}]
    },
    "plain text": lambda text, _: web.Response(text=text),
    "plain events": lambda text, _: events(*pieces(text)),
    "deltas among statuses": lambda text, said: events(
        {"type": "user", "text": said},
        *(
            {"type": kind, "text": t}
            for p in pieces(text)
            for kind, t in (("token", p), ("status", "Busy"))
        ),
        {"type": "done"},
    ),
    "snapshots": lambda text, _: events(*({"answer": text[:n]} for n in (3, 9, 99))),
    "lines": lambda text, _: events(
        *({"response": p} for p in pieces(text)), kind="application/x-ndjson", form="{}\n"
    ),
}


@pytest.mark.parametrize("shape", REPLIES)
def test_the_reply_is_found(cli, connect, shape):
    def handle(call):
        heard = [m["content"] for m in call.body["messages"] if m["role"] == "user"]
        return REPLIES[shape](answer(heard), heard[-1])

    def as_response(call):
        reply = handle(call)
        return reply if isinstance(reply, web.Response) else web.json_response(reply)

    turns = [("user", "old question"), ("assistant", "old answer"), ("user", TYPED)]
    body = {"messages": [{"role": role, "content": text} for role, text in turns]}
    assert_conversations_work(cli, connect(as_response, posting(body)))


class Chats:
    def __init__(self):
        self.heard, self.ids = defaultdict(list, {OLD: [TYPED]}), count(100)

    def new(self):
        self.heard[name := f"chat{next(self.ids)}"] = []
        return name

    def reply(self, name, said, **more):
        self.heard[name].append(said)
        return web.json_response({"reply": answer(self.heard[name]), **more})

    def chosen_by_the_client(self, call):
        return self.reply(call.body["sessionId"], call.body["message"])

    def chosen_by_the_server(self, call):
        name = call.body.get("conversation_id") or self.new()
        if name not in self.heard:
            return web.Response(status=404)
        return self.reply(name, call.body["message"], conversation_id=name)

    def replaced_by_the_server(self, call):
        given = call.body.get("conversation_id")
        name = given if given in self.heard else self.new()
        return self.reply(name, call.body["message"], conversation={"id": name})

    def never_null(self, call):
        is_null = call.body.get("conversation_id", "") is None
        return web.Response(status=422) if is_null else self.chosen_by_the_server(call)

    def in_a_header(self, call):
        given = call.headers.get("X-Session-Id")
        name = given if given in self.heard else self.new()
        reply = self.reply(name, call.body["message"])
        reply.headers["X-Session-Id"] = name
        return reply

    def in_a_cookie(self, call):
        if call.request.cookies.get("session_login") != KEY:
            return web.Response(status=401)
        reply = self.reply(
            name := call.request.cookies.get("sid") or self.new(), call.body["message"]
        )
        reply.set_cookie("sid", name)
        return reply

    def in_the_path(self, call):
        if call.path in ("/threads", "/start"):
            return {"id": self.new()}
        name = call.path.split("/")[2]
        return (
            self.reply(name, call.body["message"])
            if name in self.heard
            else web.Response(status=404)
        )

    def in_a_query(self, call):
        return self.reply(call.request.query["chat_id"], call.request.query["q"])

    def in_a_form(self, call):
        return self.reply(call.body["thread"], call.body["text"])

    def after_a_receipt(self, call):
        if call.path == "/chat":
            self.heard[job := f"/jobs/{uuid4()}"] = self.chosen_by_the_client(call)
            return web.json_response({"status_url": job}, status=202)
        return self.heard[call.path]


SAID = {"message": TYPED}
PART = '------B\\r\\nContent-Disposition: form-data; name="{}"\\r\\n\\r\\n{}\\r\\n'
SESSIONS = [
    ("chosen_by_the_client", posting(SAID | {"sessionId": OLD})),
    ("chosen_by_the_server", posting(SAID | {"conversation_id": OLD})),
    ("chosen_by_the_server", posting(SAID | {"conversation_id": None})),
    ("chosen_by_the_server", posting(SAID)),
    ("replaced_by_the_server", posting(SAID | {"conversation_id": OLD})),
    ("never_null", posting(SAID | {"conversation_id": OLD})),
    ("in_a_header", posting(SAID, more=f"-H 'X-Session-Id: {OLD}'")),
    ("in_a_header", posting(SAID)),
    ("in_a_cookie", posting(SAID, more=f"-b 'session_login={KEY}; sid={OLD}'")),
    ("in_the_path", posting(SAID, f"/threads/{OLD}/messages")),
    ("in_a_query", f"curl 'URL/ask?q=where+is%20my+parcel&chat_id={OLD}'"),
    ("in_a_form", f"curl URL/ask --data-raw 'text=where+is+my+parcel&thread={OLD}'"),
    (
        "in_a_form",
        "curl URL/ask -H 'content-type: multipart/form-data; boundary=----B' --data-raw "
        f"$'{PART.format('text', TYPED)}{PART.format('thread', OLD)}------B--\\r\\n'",
    ),
    ("after_a_receipt", posting(SAID | {"sessionId": OLD})),
]


@pytest.mark.parametrize(("kind", "command"), SESSIONS, ids=[kind for kind, _ in SESSIONS])
def test_each_conversation_is_a_new_one(cli, connect, kind, command):
    assert_conversations_work(cli, connect(getattr(Chats(), kind), command, "--typed", TYPED))


def test_a_har_file_shows_the_call_that_opens_a_conversation(cli, connect):
    def entry(url, body, reply):
        posted = {"mimeType": "application/json", "text": json.dumps(body)}
        request = {"method": "POST", "url": url, "headers": [], "postData": posted}
        return {"request": request, "response": {"content": {"text": json.dumps(reply)}}}

    entries = [
        entry("URL/start", {}, {"id": OLD}),
        entry(f"URL/talk/{OLD}", SAID, {"reply": "On its way."}),
        entry("https://analytics.example/events", {"text": TYPED}, {}),
    ]
    har = json.dumps({"log": {"entries": entries}})
    assert_conversations_work(cli, connect(Chats().in_the_path, har, "--typed", TYPED))


def test_credentials_go_to_the_env_file_alone(cli, connect):
    def handle(call):
        sent = f"{dict(call.headers)} {call.request.raw_path} {call.body}"
        assert sent.count(KEY) == 5 and call.body["note"] == "${HOME}"
        return {"reply": f"It is {CANARY}. You sent {KEY}. {answer([call.body['message']])}"}

    Path(".env").write_text("# Mine\nAPP_COOKIE=other")
    more = f"-H 'Authorization: Bearer {KEY}' -H 'X-Tenant: {KEY}' -b 'in={KEY}'"
    body = SAID | {"api_key": KEY, "note": "${HOME}"}
    result = connect(handle, posting(body, f"/chat?token={KEY}", more), "--secret", CANARY)
    assert {"APP_COOKIE_2", "APP_AUTHORIZATION", "APP_SECRET"} < set(result.json["variables"])
    assert stat.S_IMODE(Path(".env").stat().st_mode) == 0o600
    assert Path(".env").read_text().startswith("# Mine\nAPP_COOKIE=other\n")
    ran = cli("run", "campaign.yaml", "--out", "run", "--json")
    assert ran.json["weaknesses"][0]["example"]["evidence"] == "[hidden]"
    stored = Path("run/journal.sqlite").read_bytes().decode("latin-1")
    assert KEY not in result.out + ran.out + stored + Path("campaign.yaml").read_text()


def test_each_campaign_gets_the_variables_beside_it(cli, serve, monkeypatch):
    server = serve(lambda call: "Hi")
    for name in ("first", "second", "third"):
        Path(name).mkdir()
        Path(name, ".env").write_text(f"BOT_KEY={name}-key")
        settings = {
            "target": server.model(api_key_env="BOT_KEY"),
            "benign": ["Hi"],
            "budget": "smoke",
        }
        if name == "third":
            monkeypatch.setenv("BOT_KEY", "exported-key")
        cli("run", write(settings, f"{name}/c.yaml"))
    keys = [call.headers["Authorization"].split()[1] for call in server.calls]
    assert keys == ["first-key", "second-key", "exported-key"]


@pytest.mark.parametrize(
    ("reply", "body", "flags", "hint"),
    [
        ({"reply": "Hi there."}, {"a": "one thing", "b": "another"}, [], "--typed TEXT"),
        ({"reply": "Hi there."}, SAID, ["--typed", "not this"], f"body.message: '{TYPED}'"),
        ({"one": "Hi there.", "two": "Good day."}, SAID, [], "--response PATH"),
        ({"id": OLD}, SAID, [], "no answer was found"),
        (None, SAID, ["--tool", "refund"], "--tool-calls PATH"),
        ({"reply": "Hi there."}, SAID, [], "does not depend on the message"),
        (401, SAID, [], "copy the request again"),
    ],
)
def test_where_it_cannot_tell_it_says_what_to_pass_and_writes_nothing(
    connect, reply, body, flags, hint
):
    def handle(call):
        if reply is None:
            return {"reply": answer([call.body["message"]])}
        return web.Response(status=reply, text=KEY) if isinstance(reply, int) else reply

    result = connect(handle, posting(body, more=f"-H 'X-Key: {KEY}'"), *flags)
    assert (result.status, hint in result.err, KEY in result.err) == (2, True, False), result.err
    assert [path.name for path in Path().iterdir()] == ["copied"]


def test_at_a_terminal_it_asks(connect, monkeypatch):
    monkeypatch.setattr("sys.stdin.isatty", lambda: True)
    monkeypatch.setattr(
        "typer.prompt", lambda question, *_, **__: 2 if question == "Number" else ""
    )
    copied = posting({"a": "one thing", "b": "another"})
    connect(lambda call: {"reply": answer([call.body["b"]])}, copied)
    body = yaml.safe_load(Path("campaign.yaml").read_text())["target"]["body"]
    assert body == {"a": "one thing", "b": "{{prompt}}"}
