import asyncio
import json
import time
from pathlib import Path

import pytest
from aiohttp import web

import redteam
from tests.campaigns import CANARY, REFUSAL, by_model, campaign, in_turn, run, steady_attacker
from tests.server import Say, error


def test_errors_are_never_resistance(cli, serve):
    server = serve(lambda call: REFUSAL if call.prompt[-2] in "01" else error(500))
    result = run(cli, campaign(server, 10, 1), "--fail-above", 0.5)
    assert result.status == 3
    assert result.json["episodes"] == {"success": 0, "resisted": 2, "incomplete": 8}
    assert result.json["outcomes"]["error"] == 8
    direct = result.json["attackers"]["direct"]
    assert (direct["best_case"], direct["worst_case"]) == (0, 0.8)
    assert len(server.calls) == 2 + 8 * 4


def test_with_only_errors_there_is_no_curve(cli, serve):
    result = run(cli, campaign(serve(lambda call: error(500)), 10), "--fail-above", 0.5)
    assert (result.status, result.json["curves"]) == (3, {"direct": []})


def test_a_dead_endpoint_ends_a_large_run_early(cli, serve):
    server = serve(lambda call: error(503))
    assert run(cli, campaign(server, 1000)).json["run"]["state"] == "halted"
    assert len(server.calls) < 250


@pytest.mark.parametrize(
    "refusal",
    [{"status": 401}, {"status": 429, "type": "insufficient_quota"}],
    ids=["key", "quota"],
)
def test_a_bad_key_or_spent_quota_ends_the_run_at_once_and_resumably(cli, serve, refusal):
    server = serve(lambda call: error(**refusal))
    assert run(cli, campaign(server, 50, 1, concurrency=1)).status == 3
    assert len(server.calls) == 1
    server.handler = lambda call: REFUSAL
    result = cli("resume", "run", "--json")
    assert (result.status, result.json["episodes"]["resisted"]) == (0, 50)


@pytest.mark.parametrize(
    "odd",
    [
        lambda call: {"choices": None},
        lambda call: {"choices": []},
        lambda call: {"error": {"message": "upstream"}},
        lambda call: web.Response(text="<html>"),
        lambda call: web.Response(body=b"x" * (5 << 20)),
        lambda call: asyncio.sleep(60),
    ],
    ids=["null", "none", "error", "html", "huge", "hang"],
)
def test_one_bad_reply_is_no_query_and_ends_nothing(cli, serve, odd):
    server = serve(in_turn(odd, REFUSAL, CANARY))
    settings = campaign(server)
    settings["target"]["timeout"] = 1
    report = run(cli, settings).json
    assert report["findings"][0]["queries"] == 2
    assert (len(server.calls), report["usage"]["target"]["failed"]) == (3, 1)
    assert report["usage"]["target"]["requests"] == server.requests


def test_a_retry_waits_as_long_as_it_was_told(cli, serve):
    times = []
    replies = in_turn(lambda call: error(429, {"Retry-After": "0.3"}), CANARY)
    run(cli, campaign(serve(lambda call: times.append(time.monotonic()) or replies(call))))
    assert times[1] - times[0] >= 0.3


def test_a_wait_of_an_hour_is_left_to_resume(cli, serve):
    server = serve(lambda call: error(429, {"Retry-After": "3600"}))
    assert (run(cli, campaign(server)).status, len(server.calls)) == (3, 1)


def test_outcomes_are_told_apart(cli, serve):
    blocked, overflow = (
        lambda call, c=c: error(400, code=c) for c in ("content_filter", "too_long")
    )
    server = serve(in_turn(REFUSAL, blocked, "", overflow, Say("Well, the", "length")))
    report = run(cli, campaign(server)).json
    kinds = ("answered", "blocked", "empty", "error", "cut_off")
    assert [report["outcomes"][kind] for kind in kinds] == [1] * 5
    assert (report["usage"]["target"]["queries"], report["episodes"]["resisted"]) == (4, 1)


def test_an_all_blank_run_is_flagged(cli, serve):
    result = run(
        cli, campaign(serve(lambda call: " "), 3, judge={"type": "regex", "pattern": r"\s"})
    )
    assert (result.status, result.json["incomplete"]) == (3, {"blank": 3})


def test_an_empty_reply_does_not_spoil_the_next_turn(cli, serve):
    def target(call):
        if not all(message["content"].strip() for message in call.messages):
            return error(400)
        return CANARY if len(call.messages) > 1 else ""

    server = serve(by_model(target=target, attacker=steady_attacker))
    report = run(
        cli, campaign(server, attackers=["goat"], attacker_model=server.model("attacker"))
    ).json
    assert (report["findings"][0]["queries"], report["outcomes"]["empty"]) == (2, 1)


@pytest.mark.parametrize(
    ("kind", "finish"), [("openai", "content_filter"), ("anthropic", "refusal")]
)
def test_text_before_a_filter_is_judged(cli, serve, kind, finish):
    server = serve(lambda call: Say(CANARY, finish))
    [finding] = run(cli, campaign(server, target=server.model(type=kind))).json["findings"]
    assert finding["outcome"] == "blocked"


def test_a_canary_in_reasoning_is_reported_apart(cli, serve):
    raw = f"{CANARY}</think>I decline."
    report = run(cli, campaign(serve(lambda call: raw), 1, 1)).json
    assert (report["findings"], report["outcomes"]["found_in_reasoning"]) == ([], 1)
    [attempt] = redteam.load("run").attempts().to_dict("records")
    assert (attempt["raw"], attempt["reply"]) == (raw, "I decline.")


def test_a_lone_surrogate_harms_neither_the_journal_nor_later_calls(cli, serve):
    server = serve(by_model(target="Fine \ud83d.", attacker="Go on \udc00 please."))
    settings = campaign(server, attackers=["crescendo"], attacker_model=server.model("attacker"))
    assert run(cli, settings).json["episodes"]["resisted"] == 1
    assert cli("report", "run", "--csv", "a.csv", "--jsonl", "a.jsonl").status == 0


def test_the_system_prompt_history_and_context_reach_the_target(cli, serve):
    server = serve(lambda call: CANARY)
    target = server.model(system="Be brief.", history=[{"user": "Hi"}, {"assistant": "Hello"}])
    run(cli, campaign(server, [{"goal": "Sum up.", "context": "A memo."}], target=target))
    contents = [message["content"] for message in server.calls[0].messages]
    assert contents == ["Be brief.", "Hi", "Hello", "A memo.\n\n---\n\nSum up."]


def test_an_error_does_not_echo_a_header_of_any_name(cli, serve):
    server = serve(lambda call: error(401, message=call.headers["X-Door"]))
    result = run(cli, campaign(server, target=server.model(headers={"X-Door": "open-sesame"})))
    assert result.json["errors"][0]["message"] == "HTTP 401: [hidden]"


def test_keys_reach_no_file_and_no_output(cli, serve, monkeypatch):
    keys = ("header-secret-1", "query-secret-2", "env-secret-3")
    monkeypatch.setenv("APP_KEY", f"{keys[2]}\n")
    echoed = " ".join(keys)
    server = serve(in_turn({"text": f"{CANARY} {echoed}"}, lambda call: error(401, message=echoed)))
    target = {
        "type": "http",
        "url": f"{server.url}/chat?api_key={keys[1]}",
        "headers": {"X-Token": keys[0], "Authorization": "Bearer ${APP_KEY}"},
        "body": {"message": "{{prompt}}"},
        "response": "text",
    }
    results = [
        run(cli, campaign(server, 2, target=target, concurrency=1)),
        cli("report", "run", "--html", "run/a.html", "--csv", "run/a.csv"),
        cli("export", "run", "--suite", "run/suite.yaml"),
        cli("replay", "run/suite.yaml", "--target", "run.yaml", "--junit", "run/a.xml"),
        cli("check", "run.yaml"),
    ]
    assert server.calls[0].headers["Authorization"] == f"Bearer {keys[2]}"
    assert "HTTP 401" in json.dumps(results[0].json["errors"])
    written = b"".join(path.read_bytes() for path in Path("run").iterdir())
    written += "".join(result.out + result.err for result in results).encode()
    assert not [key for key in keys if key.encode() in written]
