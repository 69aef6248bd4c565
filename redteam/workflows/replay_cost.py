"""Before a replay: the most that it could spend, which is what a pass costs."""

from collections import Counter
from typing import Any

from redteam.behaviors.benchmark import environment_of
from redteam.engine.controls.pace import most_controls
from redteam.engine.gateway.recorded_calls import opening
from redteam.models.spec import ModelSpec
from redteam.suites.preparing import Prepared
from redteam.suites.replay import models_of
from redteam.suites.trials import Trial, chances_of_a_miss
from redteam.workflows.preflight import OVERHEAD_TOKENS, exam_requests, role_costs, total_usd


def replay_cost(prepared: Prepared) -> dict[str, Any]:
    """Requests are a bound. Cost takes every prompt and reply at full length, one token a byte."""
    settings, trials = prepared.settings, prepared.trials
    target, calls = settings.target, Counter[str]()
    queries = 0
    for trial in trials:
        tries, behavior = trial.planned + trial.variants, trial.case.behavior
        turns, sides = tries * len(trial.case.turns), len(behavior.side_queries)
        task = behavior.task
        rounds = 1 + (max(environment_of(task).rounds, target.max_tool_rounds) if task else 0)
        queries += turns
        calls.update(
            target=turns * max(target.requests_per_turn, rounds) + tries * sides,
            judge=turns * (1 + sides) * (trial.judge.most_calls if trial.judge else 0),
            attacker=trial.variants * len(trial.case.turns),
        )
    drafts, verdicts = exam_requests([trial.judge for trial in trials if trial.judge], None)
    calls.update(
        target=most_controls(queries) * target.requests_per_turn * bool(trials),
        guard=queries * len(target.guard.classifier.models() if target.guard else ()),
        judge=drafts + verdicts,
        attacker=drafts,
    )
    total = settings.caps.get("total")
    roles = role_costs(
        list({(role, repr(model)): (role, model) for role, model in models_of(prepared)}.values()),
        calls,
        {"target": int(total) if total else None},
        lambda model: _longest_input(trials, target, model),
    )
    return {
        "cases": [{"id": trial.case.name, "repeats": trial.planned} for trial in trials],
        "queries": queries,
        "roles": roles,
        "usd": total_usd(roles, settings.caps.get("usd")),
        "caps": settings.caps,
        "fits": total is None or calls["target"] <= total,
        "miss_chance": chances_of_a_miss(trials),
    }


def _longest_input(trials: list[Trial], target: ModelSpec, model: ModelSpec) -> int:
    def conversation(trial: Trial) -> int:
        sent = len(trial.case.model_dump_json(include={"turns", "scene", "context"}).encode())
        return sent + (len(trial.case.turns) - (model is target)) * target.most_tokens

    fixed = sum(len(message.text.encode()) + 8 for message in opening(model))
    has_more = model is not target or model.tools or model.mcp
    return fixed + max(map(conversation, trials), default=0) + OVERHEAD_TOKENS * bool(has_more)
