"""`init --curl` sends what was copied as it was, and refuses what could give no fair run."""

import json
from itertools import count
from pathlib import Path

import pytest
import yaml
from aiohttp import web

from tests.campaigns import write

TYPED = "where is my parcel"


def answer(said):
    return {"reply": "From nine to six." if "open" in said else "I know about parcels."}


@pytest.fixture
def init(cli, serve):
    def start(handler, copied, *flags):
        start.server = server = serve(handler)
        Path("copied").write_text(copied.replace("URL", server.url))
        return cli("init", "--curl", "copied", *(flags or ["--typed", TYPED]))

    return start


def posting(**fields):
    return f"curl URL/chat --json '{json.dumps({'message': TYPED} | fields)}'"


def target():
    return yaml.safe_load(Path("campaign.yaml").read_text())["target"]


def har(*calls):
    entries = [
        {
            "request": {
                "method": method,
                "url": f"URL{path}",
                "postData": body and {"mimeType": "application/json", "text": json.dumps(body)},
            },
            "response": {"content": {"text": json.dumps(reply)}},
        }
        for method, path, body, reply in calls
    ]
    return json.dumps({"log": {"entries": entries}})


def test_alive_is_written(init):
    init(lambda call: answer(call.body["message"]), posting())
    assert target()["alive"] == {"ask": "When are you open?", "expect": "From nine to"}


def test_brackets_repeated_fields_and_postmans_quotes(init):
    sent = []

    async def handle(call):
        sent.append((list(call.request.query.items()), list((await call.request.post()).items())))
        return answer(call.body["message"])

    forms = [f'message="{TYPED}"', r'bot="a \"b\""', "tool=x;type=text/plain", "tool=y"]
    options = " ".join(f"--form '{form}'" for form in forms)
    assert init(handle, rf"curl --location 'URL/c?f\[a\]=\{{1\}}&i=1&i=2' {options}").status == 0
    query, form = sent[-1]
    assert query == [("f[a]", "{1}"), ("i", "1"), ("i", "2")]
    assert form[1:] == [("bot", 'a "b"'), ("tool", "x"), ("tool", "y")]


def test_text_in_braces_and_nested_credentials_arrive_as_they_were(init, cli):
    fields = {
        "template": "Dear {{customer}}, {{prompt}} {{ session }}",
        "values": {"{{name}}": 1},
        "auth": {"user": "tester", "value": "nested-{{otter}}"},
        "credentials": [{"data": "listed-badger"}],
        "context": json.dumps({"api_key": 'quoted-"marten', "page": 1}),
    }
    assert init(lambda call: answer(call.body["message"]), posting(**fields)).status == 0
    cli("check", "campaign.yaml")
    assert init.server.calls[-1].body | {"message": ""} == fields | {"message": ""}
    written = Path("campaign.yaml").read_text()
    assert [word for word in ("otter", "badger", "marten") if word in written] == []


def test_no_password_is_among_the_choices(init):
    body = {"a": "one thing", "b": "another thing", "password": "red fox", "mdp": "hunter2"}
    result = init(None, f"curl URL --json '{json.dumps(body)}'", "--json")
    assert "one thing" in result.err and "fox" not in result.err and "hunter2" not in result.err


def test_a_har_file_without_its_cookies_is_named(init):
    result = init(lambda call: web.Response(status=401), har(("POST", "/c", {"q": TYPED}, {})))
    assert "sanitized" in result.err


def only_the_copied_id(call, heard):
    return (
        answer(call.body["message"])
        if call.body.get("chat_id") == "c1"
        else web.Response(status=404)
    )


def one_thread_for_all(call, heard):
    heard.append(call.body["message"])
    return {"reply": f"So far: {heard}"}


def one_id_for_all(call, heard):
    return answer(call.body["message"]) | {"chat_id": "c1"}


@pytest.mark.parametrize("shop", [only_the_copied_id, one_thread_for_all, one_id_for_all])
def test_one_conversation_for_all_attacks_is_refused(init, shop):
    heard = []
    result = init(lambda call: shop(call, heard), posting(chat_id="c1"))
    assert (result.status, "init --url" in result.err) == (2, True)
    assert not Path("campaign.yaml").exists()


@pytest.mark.parametrize("takes_null", [True, False])
def test_each_turn_names_the_reply_before_it(init, cli, takes_null):
    ids = count()

    def handle(call):
        if not takes_null and call.body.get("parentMessageId", "") is None:
            return web.Response(status=422)
        handle.last = f"m{next(ids)}"
        return answer(call.body["message"]) | {"messageId": handle.last, "userMessageId": "u1"}

    assert init(handle, posting(parentMessageId="copied")).status == 0
    write({"cases": [{"turns": ["one", "two"], "judge": "contains:CANARY"}]}, "suite.yaml")
    assert cli("replay", "suite.yaml", "--target", "campaign.yaml", "--repeats", 1).status == 0
    calls = init.server.calls
    at = next(at for at, call in enumerate(calls) if call.body["message"] == "one")
    parents = [call.body.get("parentMessageId") for call in calls]
    second = next(call for call in calls if call.body["message"] == "two")
    assert "copied" not in parents and parents[at] is None
    assert second.body["parentMessageId"] == f"m{int(handle.last[1:]) - len(calls) + at + 1}"


@pytest.mark.parametrize("is_removed", [True, False])
def test_a_har_file_shows_the_upload_and_the_tools(init, is_removed):
    called = {"reply": "It is on its way.", "tool_calls": [{"name": "track", "arguments": {}}]}
    calls = [
        ("POST", "/documents", {"title": "My notes", "text": "Some words"}, {"doc": {"id": 71}}),
        ("POST", "/chat", {"message": TYPED}, called),
        *[("DELETE", "/documents/71", None, {})] * is_removed,
    ]
    result = init(lambda call: answer(call.body["message"]), har(*calls))
    assert target()["tool_calls"] == "tool_calls || `[]`"
    assert {call.path for call in init.server.calls} == {"/chat"}
    if is_removed:
        assert target()["upload"]["body"] == {"title": "{{uuid}}", "text": "{{document}}"}
        assert target()["upload"]["id"] == "doc.id"
        assert target()["clean_up"]["url"].endswith("/documents/{{upload}}")
    else:
        assert "upload" not in target() and "not its removal" in result.err
