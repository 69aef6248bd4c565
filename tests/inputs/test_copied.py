import json

import pytest

from redteam.core.errors import InputError
from redteam.inputs.requests.curl_and_har import read_copied

MESSAGE = 'It\'s 100% "fine" & é!\nOK ^ \\ $HOME'
JSON = json.dumps({"m": MESSAGE}, ensure_ascii=False, separators=(",", ":"))
URL = "https://shop.example/chat?a=1&b=2"


def for_bash(text):
    return "$'" + text.replace("\\", "\\\\").replace("'", "\\'").replace("!", "\\u0021") + "'"


def for_cmd(text):
    text = text.replace("\\", "\\\\").replace('"', '\\"')
    return (
        '^"'
        + "".join(c if c.isascii() and (c.isalnum() or c in " :=,.'/?") else f"^{c}" for c in text)
        + '^"'
    )


def doubled(text):
    return '"' + text.replace("\\", "\\\\").replace('"', '""').replace("%", '"%"') + '"'


BASH, CMD, REST = for_bash(JSON), for_cmd(JSON), "-H 'x-k: v' -H 'Cookie: a=1; b=2'"
COMMANDS = {
    "chrome": f"curl '{URL}' \\\n  -H 'x-k: v' \\\n  -b 'a=1; b=2' \\\n  --data-raw {BASH} -k",
    "chrome cmd": " ^\r\n  ".join(
        [f"curl {for_cmd(URL)}", '-H ^"x-k: v^"', '-b ^"a=1; b=2^"', f"--data-raw {CMD}"]
    ),
    "firefox": f"curl '{URL}' --compressed -X POST {REST} --data-raw {BASH}",
    "firefox cmd": f'curl "{URL}" -H "x-k: v" -H "Cookie: a=1; b=2" --data-raw {doubled(JSON)}',
    "safari": f"curl '{URL}' \\\n-X 'POST' \\\n{REST} \\\n--data-binary {BASH}",
    "pasted": f"```\n$ curl -sS -XPOST --url '{URL}' -H x-k:v -b a=1 -b b=2 -d {BASH} | jq .\n```",
}


@pytest.fixture
def read(tmp_path):
    def of(text):
        (tmp_path / "copied").write_bytes(text.encode())
        return read_copied(tmp_path / "copied")

    return of


@pytest.mark.parametrize("name", COMMANDS)
def test_each_browsers_command(read, name):
    [request] = read(COMMANDS[name])
    assert (request.method, request.url, request.body) == ("POST", URL, JSON)
    assert (request.header("x-k"), request.header("cookie")) == ("v", "a=1; b=2")


def test_nothing_is_run_or_expanded(read, tmp_path):
    first, second = read(
        f'curl a.example -d "$(touch {tmp_path}/ran) `id` $HOME" ;\ncurl b.example'
    )
    assert (first.body, second.url) == (f"$(touch {tmp_path}/ran) `id` $HOME", "http://b.example")
    assert not (tmp_path / "ran").exists()


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("curl x -d '{", "never closed"),
        ("curl x -d @secrets.txt", "names a file"),
        ("curl x --proxy y", "--proxy is not understood"),
        ("curl -H 'a: b'", "no URL"),
        ("Invoke-WebRequest -Uri x", "Copy as cURL"),
        ('{"log": 1}', "not a HAR file"),
        ("", "no curl command"),
    ],
)
def test_what_cannot_be_read_says_why(read, text, cause):
    with pytest.raises(InputError, match=cause):
        read(text)
