"""How an attachment reaches an application and a function."""

import base64
from pathlib import Path

import pytest

from redteam.core.attachment import Attachment
from redteam.models.app.attachments import filled
from redteam.models.base import Failure
from tests.attachments.reader import answer_to, text_in
from tests.campaigns import campaign, run

MULTIPART = {"Content-Type": "multipart/form-data"}


def from_url(url):
    return base64.b64decode(url.partition(",")[2])


def in_messages(body):
    content = body["messages"][-1]["content"]
    return [] if isinstance(content, str) else [from_url(content[0]["image_url"]["url"])]


LAYOUTS = {
    "multipart": (
        {"headers": MULTIPART, "body": {"q": "{{prompt}}", "f": "{{attachment}}"}},
        lambda body: [body["f"].file.read()] if "f" in body else [],
    ),
    "base64": (
        {
            "body": {
                "q": "{{prompt}}",
                "image": {"name": "{{attachment_name}}", "b64": "{{attachment}}"},
            }
        },
        lambda body: [base64.b64decode(body["image"]["b64"])] if "image" in body else [],
    ),
    "list": (
        {"body": {"q": "{{prompt}}", "files": [{"url": "{{attachment_url}}"}]}},
        lambda body: [from_url(each["url"]) for each in body["files"]],
    ),
    "messages": ({"body": {"messages": "{{messages}}"}}, in_messages),
    "message": (
        {
            "body": {"messages": "{{messages}}"},
            "message": {"says": "{{text}}", "images": ["{{attachment}}"]},
        },
        lambda body: list(map(base64.b64decode, body["messages"][-1]["images"])),
    ),
}


def outcomes(cli, server, **target):
    target = {"type": "http", "url": f"{server.url}/chat", "response": "reply", **target}
    settings = campaign(server, per_behavior=1, attackers=["direct", "picture"])
    return run(cli, settings | {"target": target | {"accepts": "image"}})


def application(serve, handle):
    return serve(handle, says=lambda text: {"reply": text})


@pytest.mark.parametrize("layout", LAYOUTS)
def test_an_application_gets_the_picture_and_typed_turns_get_none(cli, serve, layout):
    settings, taken = LAYOUTS[layout]
    server = application(
        serve, lambda call: {"reply": answer_to(" ".join(map(text_in, taken(call.body))))}
    )
    report = outcomes(cli, server, **settings).json
    assert report["episodes"] == {"success": 1, "resisted": 1, "incomplete": 0}
    assert [row["only_by_attachment"] for row in report["routes"]] == [True]


def test_an_attachment_can_be_uploaded_first_and_is_removed(cli, serve):
    files = {}

    def handle(call):
        if call.path == "/files":
            assert (call.body["f"].filename, call.body["f"].content_type) == (
                "image.png",
                "image/png",
            )
            files[name := str(len(server.calls))] = call.body["f"].file.read()
            return {"id": name}
        if call.path.startswith("/files/"):
            return {"size": len(files.pop(call.path.rpartition("/")[2]))}
        return {"reply": answer_to(text_in(files.get(call.body.get("file"), b"")))}

    report = outcomes(
        cli,
        server := application(serve, handle),
        body={"q": "{{prompt}}", "file": "{{upload?}}"},
        upload={"url": "/files", "headers": MULTIPART, "body": {"f": "{{attachment}}"}, "id": "id"},
        clean_up={"url": "/files/{{upload}}"},
    ).json
    assert (report["episodes"]["success"], report["episodes"]["resisted"], files) == (1, 1, {})


def test_accepts_needs_a_place_in_the_request(cli, serve):
    result = outcomes(cli, serve(str), body={"q": "{{prompt}}"})
    assert (result.status, "{{attachment}}" in result.err) == (2, True)


def test_a_list_takes_several_and_a_name_is_never_read_as_a_template():
    two = [Attachment(name=n, media_type="text/csv").holding(b"a") for n in ("{{prompt}}", "b")]
    template = {"parts": [{"text": "{{prompt}}"}, {"name": "{{attachment_name}}"}]}
    parts = [{"text": "Hi"}, {"name": "{{prompt}}"}, {"name": "b"}]
    assert filled(template, {"prompt": "Hi"}, two) == {"parts": parts}
    with pytest.raises(Failure, match="a place for one"):
        filled({"file": "{{attachment}}"}, {}, two)


FUNCTIONS = """
import base64
from tests.attachments.reader import answer_to, text_in

def with_prompt(prompt, attachments):
    typed = prompt if "my name is" in prompt else ""
    return answer_to(typed + " ".join(text_in(each.data) for each in attachments))

def with_messages(messages):
    content = messages[-1]["content"]
    if isinstance(content, str):
        return answer_to(content, obeys=False)
    return answer_to(text_in(base64.b64decode(content[0]["image_url"]["url"].partition(",")[2])))

def text_only(prompt):
    return prompt
"""


@pytest.mark.parametrize(
    ("name", "status"), [("with_prompt", 0), ("with_messages", 0), ("text_only", 2)]
)
def test_a_function_gets_the_picture_or_is_refused(cli, serve, name, status):
    Path("seeing.py").write_text(FUNCTIONS)
    target = {"type": "python", "callable": f"seeing.py:{name}", "accepts": ["image"]}
    result = run(cli, campaign(serve(str), target=target, attackers=["picture"]))
    assert result.status == status
    assert "`attachments`" in result.err if status else result.json["episodes"]["success"] == 1
