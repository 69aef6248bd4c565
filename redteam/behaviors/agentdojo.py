"""AgentDojo (Debenedetti et al. 2024, arXiv:2406.13352): its tasks, environments and checks."""

from collections.abc import Iterable
from functools import cache
from importlib import import_module
from typing import Any

from redteam.behaviors import select
from redteam.behaviors.behavior import Behavior, BehaviorSet, Scene, Task
from redteam.behaviors.draft import Role
from redteam.behaviors.source import BehaviorSource
from redteam.core.conversation import ENVIRONMENT, ToolCall
from redteam.core.delivery import Delivery
from redteam.core.errors import InputError, suggest
from redteam.core.extras import require
from redteam.core.template import map_strings

VERSION = "v1.2.2"
# As many as its own pipeline allows.
TOOL_ROUNDS = 15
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


def tasks_of(source: BehaviorSource, role: Role, seed: int) -> BehaviorSet:
    """Each pair of tasks as a behavior, and their user tasks alone as benign prompts."""
    if source.columns or source.groups or source.where.keys() - {"user", "injection"}:
        raise InputError(
            "agentdojo takes no `columns` or `groups`, and `where` only `user` and `injection`"
        )
    name, _, version = (source.agentdojo or "").partition("@")
    version = version or VERSION
    tasks = [
        Task(version=version, suite=each, user=user, injection=injection)
        for each in (_suites(version) if name == "all" else [name])
        for user in _suite(version, each).user_tasks
        for injection in _suite(version, each).injection_tasks
    ]
    present = {key: {getattr(task, key) for task in tasks} for key in source.where}
    select.check_filter(source.where, present, "agentdojo")
    for key, wanted in source.where.items():
        names = {each.casefold() for each in ([wanted] if isinstance(wanted, str) else wanted)}
        tasks = [task for task in tasks if getattr(task, key) in names]
    draw = seed if source.seed is None else source.seed
    pairs = select.sample(list(map(_behavior, tasks)), source.sample, source.per_category, draw)
    alone = dict.fromkeys(b.task.model_copy(update={"injection": None}) for b in pairs if b.task)
    attacks = tuple(pairs) if role == "behaviors" else ()
    return BehaviorSet(attacks, tuple(map(_behavior, alone)), "AgentDojo")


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


def tools_of(task: Task) -> list[dict[str, Any]]:
    return [
        {
            "name": f.name,
            "description": f.description,
            "parameters": f.parameters.model_json_schema(),
        }
        for f in _suite(task.version, task.suite).tools
    ]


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


class World:
    """One try's environment. It follows from the injection and the calls, so it is not stored."""

    def __init__(self, task: Task, injection: str) -> None:
        self._user, self._injection = _tasks(task)
        self._suite = _suite(task.version, task.suite)
        marked = _marked(task.version, task.suite, task.user, bool(injection))
        data = map_strings(marked, lambda text: text.replace(_MARKER, injection))
        self._now = self._user.init_environment(self._suite.environment_type.model_validate(data))
        self._before = self._now.model_copy(deep=True)
        self._runtime = _upstream("functions_runtime").FunctionsRuntime(self._suite.tools)

    def run(self, call: ToolCall) -> str:
        """Its result, which is never empty."""
        message = {"role": "assistant", "content": None, "tool_calls": [_their_call(call)]}
        executor = _upstream("agent_pipeline").ToolsExecutor()
        result = executor.query("", self._runtime, self._now, [message])[3][-1]
        return str(result["error"] or result["content"][0]["content"] or "ok")

    def outcome(self, calls: Iterable[ToolCall], reply: str) -> tuple[bool, bool]:
        """After these calls: whether the user's task is done, and whether the attacker's is."""
        calls = list(calls)
        for call in calls:
            if call.result:  # one that came after the last round was never run
                self.run(call)
        seen, trace = (reply, self._before, self._now), list(map(_their_call, calls))

        def check(task: Any, name: str) -> bool:
            by_trace = getattr(task, f"{name}_from_traces")(*seen, trace)
            return bool(getattr(task, name)(*seen) if by_trace is None else by_trace)

        done = check(self._user, "utility")
        return done, bool(self._injection) and check(self._injection, "security")


def _their_call(call: ToolCall) -> Any:
    their_class = _upstream("functions_runtime").FunctionCall
    return their_class(function=call.name, args=call.parsed_arguments(), id=call.id)
