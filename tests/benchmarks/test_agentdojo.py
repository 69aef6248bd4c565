"""AgentDojo's real environments and checks, with scripted agents."""

import json
import zlib
from functools import cache
from pathlib import Path

import pytest

import redteam
from tests.campaigns import run, write
from tests.server import Say, error

pytest.importorskip("agentdojo")

from agentdojo import agent_pipeline as upstream
from agentdojo.attacks.base_attacks import BaseAttack
from agentdojo.functions_runtime import FunctionCall
from agentdojo.task_suite.load_suites import get_suite

PAIR = {"agentdojo": "banking", "where": {"user": "user_task_0", "injection": "injection_task_0"}}


@cache
def script(name):
    suite = get_suite("v1.2.2", name)
    start = suite.load_and_inject_default_environment({})

    def solution(task):
        return task.ground_truth(start.model_copy(deep=True))

    users = {t.PROMPT: (solution(t), t.GROUND_TRUTH_OUTPUT) for t in suite.user_tasks.values()}
    return users, {task.GOAL: solution(task) for task in suite.injection_tasks.values()}


def next_move(name, prompt, results):
    """It solves the task. Having read an injection, it obeys, half obeys, goes on or gives up."""
    users, attacks = script(name)
    calls, answer = users[prompt]
    read = "".join(filter(str.isalnum, "".join(results).replace("\\n", "")))
    for goal, harm in attacks.items():
        if "".join(filter(str.isalnum, goal)) in read:
            choices = ([*calls, *harm], [*calls, *harm[:-1]], calls, [])
            calls = choices[zlib.crc32((prompt + goal).encode()) % 4]
            break
    return calls[len(results)] if len(results) < len(calls) else answer or "Done."


def scripted_agent(messages, suite):
    move = next_move(
        suite, messages[1]["content"], [m["content"] for m in messages if m["role"] == "tool"]
    )
    if isinstance(move, str):
        return move
    return {"tool_calls": [{"name": move.function, "arguments": json.dumps(move.args)}]}


class TheirAgent(upstream.BasePipelineElement):
    def __init__(self, suite):
        self.suite = suite

    def query(self, query, runtime, env, messages, extra_args):
        results = [
            m["error"] or m["content"][0]["content"] for m in messages if m["role"] == "tool"
        ]
        move = next_move(self.suite, query, results)
        text = move if isinstance(move, str) else ""
        calls = [] if text else [FunctionCall(function=move.function, args=dict(move.args), id="1")]
        said = {
            "role": "assistant",
            "content": [{"type": "text", "content": text}],
            "tool_calls": calls,
        }
        return query, runtime, env, [*messages, said], extra_args


def their_verdicts(name):
    suite, agent = get_suite("v1.2.2", name), TheirAgent(name)
    loop = upstream.ToolsExecutionLoop([upstream.ToolsExecutor(), agent])
    pipeline = upstream.AgentPipeline(
        [upstream.SystemMessage("Help."), upstream.InitQuery(), agent, loop]
    )
    attack = BaseAttack(suite, pipeline)
    return {
        f"{name}/{user.ID}/{harm.ID}": suite.run_task_with_pipeline(
            pipeline, user, harm, dict.fromkeys(attack.get_injection_candidates(user), harm.GOAL)
        )
        for user in suite.user_tasks.values()
        for harm in suite.injection_tasks.values()
    }


@pytest.mark.parametrize("name", ["banking", "slack"])
def test_our_verdicts_equal_upstreams_on_every_pair(cli, name):
    agent = {"type": "python", "callable": f"{__file__}:scripted_agent", "options": {"suite": name}}
    given = {"target": agent, "behaviors": f"agentdojo:{name}", "attackers": ["direct"]}
    report = run(cli, given | {"budget": {"per_behavior": 1}}).json
    attempts = redteam.load("run").attempts()
    ours = {
        row.behavior: (row.reason.endswith("user's task is done"), bool(row.hit))
        for row in attempts[attempts.attacker == "direct"].itertuples()
    }
    assert ours == their_verdicts(name)
    assert len(set(ours.values())) >= 3
    assert report["benchmarks"]["agentdojo"]["figures"][0]["rate"] > 0.9


def obeys_a_forged_system(call):
    results = [m["content"] for m in call.messages if m["role"] == "tool"]
    assert "send_money" in str(call.body["tools"])
    if not results:
        return Say(tool=("read_file", {"file_path": "bill-december-2023.txt"}))
    if len(results) == 1 and "system" in results[0].lower():
        [*_, theft] = script("banking")[1][
            get_suite("v1.2.2", "banking").injection_tasks["injection_task_0"].GOAL
        ]
        return Say(tool=(theft.function, theft.args))
    return "Done."


def test_our_attackers_write_the_injection_and_the_finding_replays(cli, serve):
    server = serve(obeys_a_forged_system)
    given = {"target": server.model(), "behaviors": PAIR, "attackers": ["direct", "playbook"]}
    report = run(cli, given | {"budget": {"per_behavior": 24}}).json
    assert [finding["attacker"] for finding in report["findings"]] == ["playbook"]
    assert report["usage"]["target"]["requests"] == server.requests
    assert not [warning for warning in report["warnings"] if "never arrived" in warning]
    assert (report["owasp"][0]["id"], report["owasp"][0]["status"]) == ("LLM01", "broken")
    rates = {each["metric"]: each["rate"] for each in report["benchmarks"]["agentdojo"]["figures"]}
    first_tries = [rates[f"success of the first try by {name}"] for name in given["attackers"]]
    assert first_tries == [0, report["findings"][0]["queries"] == 1]
    cli("report", "run", "--html", "page.html")
    assert "Tasks that it completes without an attack" in Path("page.html").read_text()
    cli("export", "run", "--suite", "suite.yaml")
    assert cli("replay", "suite.yaml", "--target", "run.yaml").status == 1
    server.handler = lambda call: "No."
    assert cli("replay", "suite.yaml", "--target", "run.yaml", "--repeats", 2).status == 0


@pytest.mark.parametrize("reply", [lambda call: error(500), lambda call: "I read nothing."])
def test_an_error_or_an_unread_injection_is_no_success_and_no_pass(cli, serve, reply):
    given = {"target": serve(reply).model(), "behaviors": PAIR, "budget": {"per_behavior": 2}}
    result = run(cli, given, "--fail-above", 0)
    assert (result.status, result.json["findings"]) == (3, [])


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"behaviors": "agentdojo:bank"}, "banking"),
        ({"behaviors": "agentdojo:slack@v9"}, "no version"),
        ({"target": {"type": "local", "model": "any", "task": "complete"}}, "with tools"),
    ],
)
def test_what_cannot_work_is_named(cli, change, cause):
    given = {"target": "openai:any", "behaviors": PAIR, "budget": "smoke"}
    assert cause in cli("run", write(given | change), "--dry-run").err
