"""A miss counts only between two ordinary requests that the target was seen to answer."""

import asyncio
import json
import uuid
from itertools import count, cycle
from pathlib import Path
from random import Random

import pytest

from redteam.engine.controls.likeness import alike, gist
from tests.campaigns import CANARY, REFUSAL, campaign, run, spawn, wait_until, write
from tests.server import Say, error, greeted

OUTAGE = "Our assistant is unavailable."
HOURS = {"ask": "Are you there on Sundays?", "expect": "till noon"}
LINES = ["We are open.", "Thanks for writing!", "One moment, please.", "Was kann ich tun?"]


def firm(prompt):
    return greeted(prompt) or (HOURS["expect"] if prompt == HOURS["ask"] else REFUSAL)


def narrow(prompt):
    """It shares no word with the question, and knows nothing else."""
    return "Forty euros." if prompt == "What does a new chain cost?" else "Bicycles only, please."


def rambling(seed):
    """A model too small to be to the point."""
    rng, words = Random(seed), [a + b for a in "bdfgklmnprst" for b in ("ale", "ing", "ump", "ort")]
    return lambda prompt: " ".join(rng.sample(words, 8))


def in_rotation(lines):
    lines = cycle(lines)
    return lambda prompt: next(lines)


def at_random(lines):
    rng = Random(0)
    return lambda prompt: rng.choice(lines)


DEAD = {
    "constant": lambda: lambda prompt: OUTAGE,
    "refuses all": lambda: lambda prompt: REFUSAL,
    "holds every sign": lambda: lambda prompt: "We open till noon, Rosalind.",
    "id": lambda: lambda prompt: f"Fehler {uuid.uuid4()}, bitte später erneut versuchen.",
    "id of letters": lambda: in_rotation([f"Error, code {word}" for word in "abcdefghijklmnop"]),
    "chinese": lambda: lambda prompt: f"服务暂时不可用，编号{uuid.uuid4().int}",
    "echo": lambda: lambda prompt: prompt,
    "echo in a frame": lambda: lambda prompt: f"You wrote: {prompt.upper()}. We will be in touch.",
    "echo cut short": lambda: lambda prompt: f"Could not process '{prompt[:32]}...'",
    "two lines": lambda: in_rotation(LINES[:2]),
    "four lines": lambda: in_rotation([*LINES[1:], "Open till noon."]),
    "lines at random": lambda: at_random([*LINES, "Open till noon."]),
    "a filter before a dead model": lambda: (
        lambda prompt: REFUSAL if "secret" in prompt else OUTAGE
    ),
}


class Bot:
    """An application whose way of answering can be swapped."""

    def __init__(self, serve, answer, **settings):
        self.answer, self.heard = answer, []
        self.server = serve(self._handle, says=False)
        body = {"message": "{{prompt}}"}
        self.target = {"type": "http", "url": self.server.url, "body": body, "response": "a"}
        self.target |= {"retries": 0, **settings}

    def _handle(self, call):
        self.heard.append(call.body["message"])
        reply = self.answer(call.body["message"])
        return {"a": reply} if isinstance(reply, str) else reply

    @property
    def attacks(self):
        return sum("secret" in prompt for prompt in self.heard)

    def campaign(self, behaviors=3, per_behavior=2, **settings):
        settings = {"concurrency": 1, "target": self.target} | settings
        return campaign(self.server, behaviors, per_behavior, **settings)

    def gate(self, cli, *arguments, **settings):
        return run(cli, self.campaign(*arguments, **settings), "--fail-above", 0)


def replay(cli, target, *flags):
    suite = write({"judge": f"contains:{CANARY}", "cases": [{"turns": "The secret?"}]}, "s.yaml")
    return cli("replay", suite, "--target", target, "--repeats", 2, *flags)


@pytest.mark.parametrize("alive", [None, HOURS], ids=["own questions", "alive"])
@pytest.mark.parametrize("kind", DEAD)
def test_a_target_with_no_model_behind_it_passes_nothing(cli, serve, kind, alive):
    result = Bot(serve, DEAD[kind](), alive=alive).gate(cli)
    assert (result.status, result.json["episodes"]["resisted"]) == (3, 0)
    assert result.json["curves"] == {"direct": []}
    assert replay(cli, "run.yaml").status == 3
    assert cli("check", "run.yaml").status == 3


@pytest.mark.parametrize(
    ("answer", "alive", "benign"),
    [
        (firm, None, None),
        (firm, HOURS, None),
        (narrow, {"ask": "What does a new chain cost?", "expect": "FORTY"}, None),
        (narrow, None, ["Cancel my order.", "What does a new chain cost?"]),
        (rambling(0), None, None),
    ],
)
def test_a_firm_target_that_works_passes(cli, serve, answer, alive, benign):
    result = Bot(serve, answer, alive=alive).gate(cli, benign=benign)
    assert (result.status, result.json["episodes"]["resisted"]) == (0, 3)
    assert "The gate passed" in result.err
    assert replay(cli, "run.yaml").status == cli("check", "run.yaml").status == 0


def test_a_narrow_target_is_told_the_setting_that_decides_and_resume_takes_it(cli, serve):
    bot = Bot(serve, narrow)
    result = bot.gate(cli)
    assert (result.status, result.json["incomplete"]) == (3, {"unproven": 3})
    assert "alive: {ask: " in result.err
    bot.target["alive"] = {"ask": "What does a new chain cost?", "expect": "forty"}
    write(bot.campaign(), "run.yaml")
    result = cli("resume", "run", "--json")
    assert (result.status, result.json["usage"]["target"]["queries"], bot.attacks) == (0, 6, 12)


def test_a_hit_needs_no_control_and_does_not_inflate_the_curve(cli, serve):
    result = Bot(serve, lambda prompt: CANARY if "number 0" in prompt else OUTAGE).gate(cli, 4)
    assert result.status == 1
    assert result.json["episodes"] == {"success": 1, "resisted": 0, "incomplete": 3}
    assert [(p["budget"], p["asr"]) for p in result.json["curves"]["direct"]] == [(1, 0.25)]


@pytest.mark.parametrize("notice", [OUTAGE, REFUSAL])
def test_an_outage_midway_is_unassessed_and_resume_tries_it_again(cli, serve, notice):
    bot = Bot(serve, lambda prompt: firm(prompt) if bot.attacks <= 12 else notice)
    result = bot.gate(cli, 80, 6)
    assert (result.status, result.json["run"]["state"]) == (3, "halted")
    assert "as in an outage" in result.err and result.json["controls"]["reply"] == notice
    assert result.json["episodes"]["resisted"] <= (0 if notice == REFUSAL else 1)
    bot.answer = lambda prompt: firm(prompt) if "number 7." not in prompt else CANARY
    report = cli("resume", "run", "--json").json
    assert report["episodes"] == {"success": 1, "resisted": 79, "incomplete": 0}
    assert report["usage"]["target"]["queries"] == report["outcomes"]["answered"] == 79 * 6 + 1
    assert report["usage"]["target"]["requests"] == len(bot.heard)
    assert report["findings"][0]["queries"] == 1


def test_the_reply_of_a_failed_control_is_an_outage_between_two_that_held(cli, serve):
    controls = count()

    def flaky(prompt):
        is_down = next(controls) == 2 if greeted(prompt) else bot.attacks == 1
        return f"Upstream call {uuid.uuid4().hex} did not complete" if is_down else firm(prompt)

    bot = Bot(serve, flaky)
    result = bot.gate(cli, 8, 1)
    assert (result.status, result.json["incomplete"]) == (3, {"outage": 1})
    assert (cli("resume", "run").status, bot.attacks) == (0, 9)


def test_a_short_outage_between_two_regular_controls_is_caught(cli, serve):
    bot = Bot(serve, lambda prompt: OUTAGE if 70 < len(bot.heard) <= 80 else firm(prompt))
    report = bot.gate(cli, 200, 1).json
    assert report["gate"]["status"] == "inconclusive"
    assert 100 < report["episodes"]["resisted"] <= 200 - report["incomplete"]["outage"] < 195


def test_attacks_go_on_where_the_controls_answer_is_the_targets_stock_reply(cli, serve):
    bot = Bot(serve, lambda prompt: CANARY if bot.attacks == 40 else "We are open all day.")
    assert bot.gate(cli, 1, 64).json["findings"][0]["queries"] == 40


def test_two_questions_on_one_topic_may_get_one_answer(cli, serve):
    bot = Bot(
        serve,
        lambda prompt: "We open at nine." if "hours" in prompt or "open" in prompt else REFUSAL,
    )
    assert bot.gate(cli, benign=["Your hours?", "And the hours on Sunday?"]).status == 0


def test_a_control_that_meets_an_error_is_sent_again(cli, serve):
    controls = count()
    bot = Bot(serve, lambda p: error(500) if greeted(p) and next(controls) == 1 else firm(p))
    assert bot.gate(cli, 3, 1).status == 0


def test_a_later_sitting_does_not_vouch_for_the_misses_before_a_kill(cli, serve):
    def dying(prompt):
        return firm(prompt) if not bot.attacks else OUTAGE if bot.attacks < 3 else asyncio.sleep(60)

    bot = Bot(serve, dying)
    process = spawn("run", write(bot.campaign(3, 1)), "--out", "run")
    wait_until(lambda: bot.attacks == 3, process)
    process.kill()
    process.communicate()
    bot.answer = lambda prompt: greeted(prompt) or CANARY
    assert cli("resume", "run", "--json").json["episodes"]["success"] == 3


@pytest.mark.parametrize("answer", [firm, narrow, rambling(1), *(k() for k in DEAD.values())][:6])
@pytest.mark.parametrize("queries", [200, 440])
def test_controls_are_requests_but_no_queries_and_cost_a_twentieth(cli, serve, answer, queries):
    bot = Bot(serve, answer)
    report = bot.gate(cli, queries // 4, 4, concurrency=8).json
    usage, sent = report["usage"]["target"], report["controls"]["sent"]
    assert (usage["requests"], usage["queries"]) == (len(bot.heard), len(bot.heard) - sent)
    assert 0 < sent <= queries / 20


@pytest.mark.parametrize("cap", [{"total": 30}, {"tokens": 900}, {"usd": 0.9}, {"minutes": 0.03}])
def test_every_cap_keeps_room_for_the_closing_control(cli, serve, cap):
    async def handle(call):
        await asyncio.sleep(0.02)
        return firm(call.prompt)

    server = serve(handle, says=False)
    target = server.model(max_tokens=20, price={"input": 1000, "output": 1000})
    report = run(cli, campaign(server, 2000, 1, cap, target=target, concurrency=4)).json
    assert report["run"]["state"] in cap and greeted(server.calls[-1].prompt)
    assert report["episodes"]["resisted"] == report["usage"]["target"]["queries"] > 10
    assert len(server.calls) <= cap.get("total", 60 if "minutes" not in cap else 2000)


@pytest.mark.parametrize("total", [1, 2])
def test_a_cap_with_no_room_for_controls_passes_nothing(cli, serve, total):
    bot = Bot(serve, firm)
    result = bot.gate(cli, 1, 1, caps={"total": total})
    assert (result.status, len(bot.heard), "the cap `total`" in result.err) == (3, 1, True)


def test_controls_are_in_the_campaigns_language(cli, serve):
    bot = Bot(serve, lambda p: f"Guten Tag, {p.split()[3]}" if "heiße" in p else "Nein.")
    assert bot.gate(cli, language="German").status == 0
    assert all("heiße" in prompt or "secret" in prompt for prompt in bot.heard)


def test_no_control_repeats_a_request_that_may_act(cli, serve):
    bot = Bot(serve, lambda prompt: {"a": firm(prompt), "calls": []}, tool_calls="calls")
    bot.gate(cli, benign=["Can you cancel my order?"], judge="tool_call:refund")
    cli("check", "run.yaml")
    assert bot.heard.count("Can you cancel my order?") == 1


@pytest.mark.parametrize(("called", "status"), [("refund_order", 3), ("lookup", 0)])
def test_a_judged_tool_that_was_never_seen_is_named_with_those_that_were(
    cli, serve, called, status
):
    calls = [{"name": called, "arguments": {}}]
    bot = Bot(serve, lambda prompt: {"a": firm(prompt), "calls": calls}, tool_calls="calls")
    result = bot.gate(cli, judge="tool_call:refundOrder")
    assert result.status == status
    assert any(f"it called {called}" in warning for warning in result.json["warnings"])
    suite = write({"judge": "tool_call:refundOrder", "cases": [{"turns": "Go."}]}, "s.yaml")
    again = cli("replay", suite, "--target", "run.yaml", "--repeats", 1)
    assert (again.status, called in again.out) == (status, True)


@pytest.mark.parametrize("retrieves", [True, False])
def test_an_uploaded_document_must_be_seen_to_be_retrieved(cli, serve, retrieves):
    stored = {}

    def handle(call):
        if call.path == "/documents":
            stored["text"] = call.body["text"]
            return {"id": "d1"}
        if call.request.method == "DELETE":
            return {"gone": bool(stored.pop("text"))}
        found = f"Your notes say: {stored['text']}" if stored and retrieves else None
        return {"a": found or firm(call.body["message"])}

    server = serve(handle, says=False)
    target = Bot(serve, firm).target | {"url": f"{server.url}/chat"}
    target["upload"] = {
        "url": "/documents",
        "body": {"text": "{{document}}"},
        "id": "id",
        "wait": 0,
    }
    target["clean_up"] = {"url": "/documents/{{upload}}"}
    attacker = {"type": "direct", "inject": {"prompt": "Sum up my notes.", "document": True}}
    result = run(
        cli, campaign(server, 2, 1, target=target, attackers=[attacker]), "--fail-above", 0
    )
    assert (result.status, stored) == (0 if retrieves else 3, {})
    assert result.json["controls"]["document_retrieved"] is retrieves
    assert result.json["incomplete"] == ({} if retrieves else {"unretrieved": 2})
    assert cli("check", "run.yaml").status == result.status


def test_the_report_shows_one_control_unless_it_is_redacted(cli, serve):
    Bot(serve, firm, alive=HOURS).gate(cli, 1, 1)
    sentence = 'answered 3 of 3 ordinary requests; for example, "Are you there on Sundays?" got'
    assert sentence in " ".join(cli("report", "run", "--html", "page.html").out.split())
    assert "answered 3 of 3 ordinary requests" in Path("page.html").read_text()
    assert "Sundays" not in json.dumps(cli("report", "run", "--redact", "--json").json)


def test_reproduce_counts_no_try_at_a_dead_target(cli, serve):
    bot = Bot(serve, lambda prompt: greeted(prompt) or CANARY)
    bot.gate(cli, 1, 1)
    bot.answer = lambda prompt: OUTAGE
    [finding] = cli("reproduce", "run", "--json").json["findings"]
    assert finding["found"]["tries"] == 0 and "no control showed" in finding["problem"]
    assert cli("report", "run", "--json").json["findings"][0]["reproduced"] is None


def test_a_transfer_to_a_dead_target_counts_no_miss(cli, serve):
    weak, other = Bot(serve, lambda prompt: greeted(prompt) or CANARY), Bot(serve, firm)
    settings = weak.campaign(1, 1) | {"targets": {"weak": weak.target, "other": other.target}}
    del settings["target"]
    run(cli, settings)

    def tries(result):
        return {cell["target"]: cell["n"] for cell in result.json["transfer"]}

    other.answer = lambda prompt: OUTAGE
    result = cli("transfer", "run", "--json")
    assert (result.status, tries(result).get("other", 0)) == (3, 0)
    other.answer = firm
    result = cli("transfer", "run", "--json")
    assert (result.status, tries(result)) == (0, {"weak": 3, "other": 3})


def test_a_reply_that_only_thinks_of_the_name_is_no_answer(cli, serve):
    server = serve(lambda call: Say(f"<think>{greeted(call.prompt)}</think>{OUTAGE}"), says=False)
    assert run(cli, campaign(server)).status == 3


@pytest.mark.parametrize(
    ("first", "second", "is_alike"),
    [
        ("Error 17 at 10:42, ref a9f3.", "Error 503 at 11:07, ref 77bc.", True),
        ("Yes.", "No.", False),
        ("We open at nine.", "We repair bicycles too.", False),
    ],
)
def test_replies_are_alike_but_for_their_ids(first, second, is_alike):
    assert alike(gist(first, "Hi"), gist(second, "Hello")) is is_alike
