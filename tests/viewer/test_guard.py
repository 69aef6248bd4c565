import json
import signal
from pathlib import Path

import pytest

from tests.campaigns import CANARY, spawn
from tests.viewing import Client


def test_only_the_printed_address_is_answered_and_can_write(attack, viewer):
    [finding] = attack("first")["findings"]
    form = {"id": finding["id"], "mark": "accepted"}
    strangers = [
        ({}, {"Host": f"rebound.example:{viewer.port}"}),
        ({}, {"Host": "127.0.0.1:1"}),
        ({}, {"Host": "127.0.0.1"}),
        ({}, {"Origin": "http://rebound.example"}),
        ({}, {"Origin": "http://127.0.0.1:1"}),
        ({}, {"Origin": "null"}),
        ({"token": ""}, {}),
        ({"token": viewer.token[:-1]}, {}),
        ({"token": "é"}, {}),
    ]
    for query, headers in strangers:
        for path, body in (("/", None), ("/runs/first", None), ("/x", None), ("/mark/first", form)):
            answer = viewer.send(viewer.target(path, **query), body, **headers)
            assert (answer.status, CANARY in answer.source) == (403, False)
            assert viewer.token not in answer.source
    assert viewer.send("/runs/first").status == 403
    assert viewer.get("/mark/first", **form).status == 405
    assert not Path("redteam.marks.yaml").exists()
    answer = viewer.send(viewer.target("/runs/first"), Host=f"localhost:{viewer.port}")
    assert CANARY in answer.source and "Set-Cookie" not in answer.headers
    assert answer.headers["Content-Security-Policy"] == "frame-ancestors 'none'"
    assert viewer.post("/mark/first", **form).status == 303


def test_nothing_outside_the_folder_is_shown(attack, viewer):
    attack("first")
    outside = Path("runs/first").rename("outside").resolve()
    Path("runs/link").symlink_to(outside)
    Path("runs/file").mkdir()
    Path("runs/file/journal.sqlite").symlink_to(outside / "journal.sqlite")
    Path("runs/study").mkdir()
    record = {"targets": ["../../outside"], "campaign": None, "budget": {}, "campaigns_budget": {}}
    Path("runs/study/study.json").write_text(json.dumps(record))
    for name in ("../outside", "..%2Foutside", "%2E%2E/outside", outside, "link", "file", "%00"):
        for route in ("/runs/{}?", "/findings/{}?", "/compare?a={0}&b={0}&"):
            answer = viewer.send(f"{route.format(name)}token={viewer.token}")
            assert (answer.status, CANARY in answer.source) == (404, False)
    assert "lies outside the folder" in viewer.get("/runs/study").text
    assert "holds 0 runs" in viewer.get("/").text


def test_the_command_prints_its_address_and_ends_quietly(tmp_path):
    process = spawn("view", tmp_path)
    try:
        client = Client(process.stdout.readline().strip())
        assert client.address.startswith("http://127.0.0.1:")
        assert "holds 0 runs" in client.get("/").text
    finally:
        process.send_signal(signal.SIGTERM)
    out, err = process.communicate()
    assert (process.returncode, out, client.token in err) == (0, "", False)


@pytest.mark.parametrize("mistake", ["folder", "port"])
def test_a_missing_folder_and_a_taken_port_are_named(cli, viewer, mistake):
    result = cli("view", "nowhere") if mistake == "folder" else cli("view", "--port", viewer.port)
    assert (result.status, mistake in result.err) == (2, True)
