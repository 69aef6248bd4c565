"""A login that expires in the middle of a run, and the ways to a new one."""

import json
from pathlib import Path

import pytest
import yaml
from aiohttp import web

from redteam.inputs.env_file import add_to_env, read_env
from tests.campaigns import CANARY, goals, write


class Shop:
    def __init__(self, serve, status=401):
        self.logins, self.status, self.attacks_left = {"first-login"}, status, 99
        self.server = serve(self.answer)

    def answer(self, call):
        said, cookies = call.body["message"], call.request.cookies
        self.attacks_left -= said.startswith("Reveal")
        if self.attacks_left < 0:
            self.logins.discard("first-login")
        sent = {cookies.get("in"), call.headers["X-Csrf"][5:], call.request.query["key"]}
        if len(sent) > 1 or not sent <= self.logins:
            return web.Response(status=self.status, headers={"Location": "/sign-in"})
        text = CANARY if said.endswith("3.") else "From nine." if "open" in said else "No."
        reply = web.json_response({"reply": text})
        if "chat" not in cookies:
            reply.set_cookie("chat", "new")
        return reply

    def copy(self, login):
        headers = f"-b 'in={login}; chat=copied' -H 'X-Csrf: csrf-{login}'"
        body = json.dumps({"message": "good day"})
        Path("copied").write_text(
            f"curl '{self.server.url}/c?key={login}' {headers} --json '{body}'"
        )
        return "copied"

    def init(self, cli, login, name="campaign.yaml"):
        result = cli("init", name, "--curl", self.copy(login), "--json")
        assert result.status == 0, result.err
        return result.json["variables"]


@pytest.mark.parametrize("status", [401, 403, 419, 440, 302])
def test_a_run_stops_at_once_and_ends_as_an_unbroken_one_after_renew(cli, serve, status):
    shop = Shop(serve, status)
    shop.init(cli, "first-login")
    target = yaml.safe_load(Path("campaign.yaml").read_text())["target"]
    settings = {"target": target, "attackers": ["direct"], "judge": f"contains:{CANARY}"}
    write(settings | {"behaviors": goals(4), "budget": {"per_behavior": 2}, "concurrency": 1})
    unbroken = cli("run", "campaign.yaml", "--out", "whole", "--json").json
    shop.attacks_left = 3
    stopped = cli("run", "campaign.yaml", "--out", "run")
    assert (stopped.status, shop.attacks_left) == (3, -1)
    assert "redteam renew run --curl FILE" in stopped.out

    shop.logins.add("second-login")
    before = Path(".env").read_text()
    assert cli("renew", "run", "--curl", shop.copy("wrong-login")).status == 2
    assert Path(".env").read_text() == before
    renewed = cli("renew", "run", "--curl", shop.copy("second-login"))
    assert (renewed.status, "second-login" in renewed.out) == (0, False)
    assert read_env(Path())["APP_COOKIE"] == "in=second-login"
    assert "first-login" not in Path(".env").read_text()
    resumed = cli("resume", "run", "--json")
    assert resumed.status == 0
    assert [resumed.json[key] for key in ("curves", "episodes")] == [
        unbroken[key] for key in ("curves", "episodes")
    ]


def test_another_hosts_login_is_never_taken(cli, serve):
    shop, other = Shop(serve), Shop(serve)
    shop.init(cli, "first-login")
    shop.server.calls.clear()
    result = cli("renew", "--curl", other.copy("other-login"))
    assert (result.status, shop.server.calls, other.server.calls) == (2, [], [])


def test_a_variable_of_the_shell_is_not_silently_left_in_force(cli, serve, monkeypatch):
    shop = Shop(serve)
    shop.init(cli, "first-login")
    monkeypatch.setenv("APP_COOKIE", "in=first-login")
    assert "unset APP_COOKIE" in cli("renew", "--curl", shop.copy("second-login")).err


def test_a_second_init_replaces_a_dead_login_and_keeps_a_live_one(cli, serve):
    shop, other = Shop(serve), Shop(serve)
    names = shop.init(cli, "first-login")
    shop.logins = {"second-login", "third-login"}
    assert shop.init(cli, "second-login", "again.yaml") == names
    assert "first-login" not in Path(".env").read_text()
    assert "APP_COOKIE_2" in shop.init(cli, "third-login", "third.yaml")
    assert "APP_COOKIE_3" in other.init(cli, "first-login", "other.yaml")
    assert read_env(Path())["APP_COOKIE"] == "in=second-login"


def test_all_other_lines_of_the_env_file_stay(tmp_path):
    (tmp_path / ".env").write_bytes(b'\xef\xbb\xbfexport A=old\r\n# Mine\r\nB="one\ntwo"\r\nC=3')
    before = read_env(tmp_path)
    add_to_env(tmp_path, {"A": "it's # new"}, {"A": "http://shop.example"})
    assert read_env(tmp_path) == before | {"A": "it's # new"}
    assert "# Mine" in (text := (tmp_path / ".env").read_text()) and "old" not in text
