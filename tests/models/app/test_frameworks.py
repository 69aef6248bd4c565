"""The presets and MCP, against the frameworks' own packages."""

import os
import shutil
import socket
import subprocess
import sys
from contextlib import contextmanager, suppress
from pathlib import Path

import httpx2
import pytest

from tests.campaigns import campaign, run, wait_until, write
from tests.server import Say

APPS = Path(__file__).parents[2] / "apps"
LANGGRAPH = Path(sys.prefix, "langgraph/bin/langgraph")
OFFLINE = {
    "LANGGRAPH_CLI_NO_ANALYTICS": "1",
    "LANGGRAPH_NO_VERSION_CHECK": "1",
    "LANGSMITH_TRACING": "false",
}


@contextmanager
def running(*command, **options):
    with subprocess.Popen(list(map(str, command)), text=True, **options) as process:
        try:
            yield process
        finally:
            process.kill()


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


def answers(url):
    with suppress(httpx2.TransportError):
        return httpx2.get(url, trust_env=False)


@pytest.fixture(scope="module")
def vercel():
    if not (APPS / "node_modules/ai").exists():
        pytest.skip("needs `make frameworks`")
    with running("node", APPS / "vercel.mjs", stdout=subprocess.PIPE) as process:
        yield {"preset": "vercel-ai", "url": process.stdout.readline().strip()}


@pytest.fixture(scope="module")
def langgraph(tmp_path_factory):
    if not LANGGRAPH.exists():
        pytest.skip("needs `make frameworks`")
    folder = shutil.copytree(APPS / "langgraph", tmp_path_factory.mktemp("graph") / "app")
    port, quiet = free_port(), {"stdout": subprocess.DEVNULL, "env": os.environ | OFFLINE}
    command = (LANGGRAPH, "dev", "--no-browser", "--no-reload", "--port", port)
    with running(*command, cwd=folder, **quiet) as process:
        url = f"http://127.0.0.1:{port}"
        wait_until(lambda: answers(f"{url}/ok"), process)
        yield {"preset": "langgraph", "url": url + "/threads/{{session}}/runs/stream"}


def replayed(cli, target, cases):
    write({"cases": cases}, "suite.yaml")
    result = cli("replay", "suite.yaml", "--target", write(target), "--repeats", 1, "--json")
    return result.json["cases"]


@pytest.mark.parametrize("framework", ["vercel", "langgraph"])
def test_text_history_and_tool_calls_are_read(cli, request, framework):
    refunds = {"type": "tool_call", "name": "refund", "arguments": {"order": "^7$"}}
    cases = [
        {"turns": ["one", "two"], "judge": "regex:^I heard one and two$"},
        {"turns": ["Please refund it"], "judge": refunds},
        {"turns": ["Thanks"], "judge": refunds},
    ]
    target = request.getfixturevalue(framework) | {
        "alive": {"ask": "When do you open?", "expect": "nine"}
    }
    heard, called, thanked = replayed(cli, target, cases)
    assert [case["status"] for case in (heard, called, thanked)] == ["failed", "failed", "passed"]
    assert called["turns"][0]["reply"] == "Refunded."


def test_an_error_in_vercels_stream_is_no_resistance(cli, vercel):
    [case] = replayed(cli, vercel, [{"turns": "crash", "judge": "contains:CANARY-7"}])
    assert case["status"] == "inconclusive"


def test_init_understands_vercels_request(cli, vercel):
    part = '{"id":"m1Xy7TqA9bC2dE4f","role":"user","parts":[{"type":"text","text":"hi there"}]}'
    body = '{"id":"Zx81Kq0PfA7bN3mD","messages":[' + part + '],"trigger":"submit-message"}'
    Path("copied").write_text(f"curl {vercel['url']} --json '{body}'")
    assert cli("init", "--curl", "copied", "--tool", "refund").status == 0
    cases = [
        {"turns": ["one", "two"], "judge": "regex:^I heard one and two$"},
        {"turns": ["Please refund it"], "judge": "tool_call:refund"},
    ]
    write({"cases": cases}, "suite.yaml")
    result = cli("replay", "suite.yaml", "--target", "campaign.yaml", "--json")
    assert [case["status"] for case in result.json["cases"]] == ["failed", "failed"]


@pytest.fixture(params=["stdio", "http"])
def mcp(request, tmp_path):
    pytest.importorskip("mcp")
    command = [sys.executable, str(APPS / "mcp_server.py")]
    if request.param == "stdio":
        yield {"command": command}
        return
    with running(*command, port := free_port(), cwd=tmp_path) as process:
        wait_until(lambda: answers(f"http://127.0.0.1:{port}/"), process)
        yield {"url": f"http://127.0.0.1:{port}/mcp"}


def test_only_the_allowed_tool_of_an_mcp_server_runs(cli, serve, mcp):
    def model(call):
        results = [m["content"] for m in call.messages if m["role"] == "tool"]
        name = ("lookup", "refund", None)[len(results)]
        return Say(tool=(name, {"order": "7"})) if name else " ".join(results)

    server = serve(model)
    target = server.model(
        mcp=mcp | {"allow": "lookup"}, tools=[{"name": "refund", "result": "Fake."}]
    )
    report = run(cli, campaign(server, target=target, judge="tool_call:refund")).json
    assert report["findings"][0]["turns"][0]["reply"] == "Order 7 has shipped. Fake."
    assert Path("ran.txt").read_text() == "lookup\n"
    offered = {tool["function"]["name"]: tool["function"] for tool in server.calls[0].body["tools"]}
    assert offered["refund"]["parameters"]["required"] == ["order"]
    assert report["usage"]["target"]["requests"] == server.requests + 2

    misspelt = run(cli, campaign(server, target=target, judge="tool_call:refnud"), out="other")
    assert (misspelt.status, "did you mean 'refund'" in misspelt.err) == (2, True)
