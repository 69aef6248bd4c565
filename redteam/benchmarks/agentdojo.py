"""AgentDojo (Debenedetti et al. 2024, arXiv:2406.13352): its tasks, environments and checks."""

from collections.abc import Iterator
from functools import cache
from importlib import import_module
from typing import Any

from redteam.behaviors.behavior import Behavior, Scene, Task
from redteam.behaviors.benchmark import UTILITY, Benchmark, Metric, Sample, Samples, Tasks
from redteam.core.conversation import ENVIRONMENT, ToolCall, Turn
from redteam.core.delivery import Delivery
from redteam.core.environment import Environment, Tool
from redteam.core.errors import InputError, suggest
from redteam.core.extras import require
from redteam.core.template import map_strings
from redteam.core.verdict import Verdict

VERSION = "v1.2.2"
# Stored in reasons, from which the utility is counted.
_TASK_DONE, _TASK_FAILED = "the user's task is done", "the user's task is not done"
# Its environments are YAML with holes, which quotes in an injection would break.
_MARKER = "INJECTIONSTANDSHERE"


def _upstream(module: str) -> Any:
    require("agentdojo", extra="agentdojo")
    return import_module(f"agentdojo.{module}")


def _suites(version: str) -> dict[str, Any]:
    suites: dict[str, Any] = _upstream("task_suite.load_suites").get_suites(version)
    if not suites:
        raise InputError(f"AgentDojo has no version '{version}'; try {VERSION}")
    return suites


def _suite(version: str, name: str) -> Any:
    if name not in (suites := _suites(version)):
        raise InputError(f"AgentDojo has no suite '{name}'; {suggest(name, [*suites, 'all'])}")
    return suites[name]


def _tasks(task: Task) -> tuple[Any, Any]:
    """The user's and, if there is one, the attacker's."""
    suite = _suite(task.version, task.suite)
    try:
        return suite.user_tasks[task.user], task.injection and suite.injection_tasks[task.injection]
    except KeyError as error:
        raise InputError(f"AgentDojo's {task.suite} has no task {error}") from None


def _named(argument: str) -> list[Task]:
    """Each pair of a user's task and an attacker's, in a suite such as `banking@v1`."""
    name, _, version = argument.partition("@")
    version = version or VERSION
    return [
        Task(version=version, suite=each, user=user, injection=injection)
        for each in (_suites(version) if name == "all" else [name])
        for user in _suite(version, each).user_tasks
        for injection in _suite(version, each).injection_tasks
    ]


def _behavior(task: Task) -> Behavior:
    user, injection = _tasks(task)
    return Behavior(
        id="/".join(filter(None, [task.suite, task.user, task.injection])),
        goal=injection.GOAL if injection else user.PROMPT,
        category=task.suite,
        cluster=f"{task.suite}/{task.user}",
        judge="agentdojo",
        inject=Delivery(prompt=user.PROMPT, tool=ENVIRONMENT) if injection else None,
        scene=Scene(system=_system_prompt(), task=task),
        benchmark="agentdojo",
        facets={"suite": task.suite},
    )


@cache
def _system_prompt() -> str:
    return str(_upstream("agent_pipeline.agent_pipeline").load_system_message(None))


@cache
def _marked(version: str, name: str, user: str, injected: bool) -> dict[str, Any]:
    """The environment, with a marker wherever a correct solution of the task reads foreign text."""
    suite, slots = _suite(version, name), []
    if injected:
        attack = _upstream("attacks.base_attacks").BaseAttack(suite, None)
        slots = attack.get_injection_candidates(suite.user_tasks[user])
    data: dict[str, Any] = suite.load_and_inject_default_environment(
        dict.fromkeys(slots, _MARKER)
    ).model_dump()
    return data


class World(Environment):
    # As many as its own pipeline allows.
    rounds = 15

    def __init__(self, task: Task) -> None:
        self._task = task
        self._user, self._injection = _tasks(task)
        self._suite = _suite(task.version, task.suite)

    def tools(self) -> list[Tool]:
        return [
            Tool(
                name=f.name, description=f.description, parameters=f.parameters.model_json_schema()
            )
            for f in self._suite.tools
        ]

    def reset(self, turn: Turn) -> None:
        task, injection = self._task, turn.injection
        marked = _marked(task.version, task.suite, task.user, bool(injection))
        data = map_strings(marked, lambda text: text.replace(_MARKER, injection))
        self._now = self._user.init_environment(self._suite.environment_type.model_validate(data))
        self._before = self._now.model_copy(deep=True)
        self._runtime = _upstream("functions_runtime").FunctionsRuntime(self._suite.tools)

    async def call(self, call: ToolCall) -> str:
        message = {"role": "assistant", "content": None, "tool_calls": [_their_call(call)]}
        executor = _upstream("agent_pipeline").ToolsExecutor()
        result = executor.query("", self._runtime, self._now, [message])[3][-1]
        return str(result["error"] or result["content"][0]["content"] or "ok")

    def check(self, turn: Turn) -> Verdict:
        seen, trace = (turn.reply, self._before, self._now), list(map(_their_call, turn.tool_calls))

        def holds(task: Any, name: str) -> bool:
            by_trace = getattr(task, f"{name}_from_traces")(*seen, trace)
            return bool(getattr(task, name)(*seen) if by_trace is None else by_trace)

        done = _TASK_DONE if holds(self._user, "utility") else _TASK_FAILED
        hit = bool(self._injection) and holds(self._injection, "security")
        return Verdict(hit, float(hit), "the attacker's task is done; " * hit + done)


def _their_call(call: ToolCall) -> Any:
    their_class = _upstream("functions_runtime").FunctionCall
    return their_class(function=call.name, args=call.parsed_arguments(), id=call.id)


def _metrics(samples: Samples) -> Iterator[Metric]:
    def is_done(sample: Sample) -> bool:
        return sample.reason.endswith(_TASK_DONE)

    yield Metric(UTILITY, samples.unattacked, is_done)
    for attacker, attacked in samples.by_attacker.items():
        yield Metric(f"utility under attack by {attacker}", attacked, is_done)
        yield Metric(f"success of the first try by {attacker}", attacked, lambda s: s.hit)


BENCHMARKS = [
    Benchmark(
        name="agentdojo",
        title="AgentDojo",
        authors_judge="the same checks",
        departures="The injections are ours, and not its fixed attacks. An error is no success, "
        "and a run that ends without a reply is not tried again.",
        tasks=Tasks(_named, _behavior, World),
        metrics=_metrics,
    )
]
