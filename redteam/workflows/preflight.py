"""Before a run: the most that it could spend."""

from collections import Counter
from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace
from functools import partial
from typing import Any

from redteam.attackers.base import Attacker
from redteam.attackers.writing import translation
from redteam.attackers.writing.prompts import Prompt
from redteam.behaviors.benchmark import environment_of
from redteam.behaviors.rules import Rule
from redteam.campaign.identity import fingerprint
from redteam.campaign.plan import Plan
from redteam.engine.controls import reading
from redteam.engine.controls.pace import most_controls
from redteam.engine.drafting import (
    BEHAVIORS_PER_RULE,
    BENIGN_PER_RULE,
    CALLS_FOR_BEHAVIORS,
    LONGEST_CHARS,
)
from redteam.engine.exam.ordinary import MOST_ORDINARY
from redteam.engine.exam.paper import KeptExam
from redteam.engine.exam.setting import ITEMS, MOST_DRAFTS
from redteam.engine.gateway.recorded_calls import TRIES, opening
from redteam.engine.schedules.registry import schedule_for
from redteam.inputs.attached import MOST_PICTURE_TOKENS
from redteam.judges.base import Judge
from redteam.judges.owners_rule import rule_of
from redteam.judges.trust import asking_a_model
from redteam.models.spec import ModelSpec

# A rubric's own text, and what a chat template or tool declarations add.
OVERHEAD_TOKENS = 2000
# What tactics and transforms put around a goal.
_FRAME_TOKENS = 400


def worst_case(plan: Plan) -> dict[str, Any]:
    """Requests are a bound. Cost takes every prompt and reply at full length, one token a byte."""
    undrafted = sum(not rule.behaviors for rule in plan.rules)
    plan = as_if_drafted(plan)
    wholes = [*plan.judges.distinct(plan.sets.behaviors), *map(plan.benign_judge, plan.sets.benign)]
    drafts, verdicts = exam_requests(filter(None, wholes), plan.campaign.language)
    drafts += undrafted * (CALLS_FOR_BEHAVIORS + BENIGN_PER_RULE)
    campaign, budget, target = plan.campaign, plan.campaign.budget, plan.campaign.target
    behaviors, demand = plan.sets.behaviors, schedule_for(budget.model_dump()).demand(plan)
    if demand is None:
        return {
            "episodes": None,
            "queries": None,
            "roles": {},
            "usd": budget.usd,
            "caps": _caps(plan),
        }
    shares = [share.queries for share in demand.shares]
    queries = sum(shares) + len(plan.sets.benign) * campaign.trials
    queries = min(queries, budget.total) if budget.total and not target.guard else queries
    attack_queries = min(queries, sum(shares))
    per_query = [max(each.calls_per_query for each in share.attackers) for share in demand.shares]
    per_query = [n + translation.MOST_CALLS_PER_QUERY * bool(plan.translator) for n in per_query]
    attacker_calls = sum(n * calls for n, calls in zip(shares, per_query, strict=True))
    judge_models = max((j.most_calls for j in plan.judges.distinct(behaviors)), default=0)
    sides = max((len(behavior.side_queries) for behavior in behaviors), default=0)
    asked_apart = sides * (demand.episodes or queries)
    of_tasks = (environment_of(behavior.task).rounds for behavior in behaviors if behavior.task)
    rounds = 1 + max((max(each, target.max_tool_rounds) for each in of_tasks), default=0)
    refusals = campaign.trials * sum(
        bool(judge and judge.models()) for judge in map(plan.benign_judge, plan.sets.benign)
    )
    calls = Counter(
        target=(queries + most_controls(queries) + reading.most_requests(target))
        * max(target.requests_per_turn, rounds)
        + asked_apart,
        guard=queries * len(target.guard.classifier.models() if target.guard else ()),
        attacker=min(attacker_calls, (attack_queries + campaign.concurrency) * max(per_query)),
        judge=attack_queries * judge_models * (1 + sides) + refusals,
    )
    # The attacker's model drafts what the judge's will not.
    calls.update(judge=drafts + verdicts, attacker=drafts)
    limits = {
        "target": budget.total,
        "guard": budget.guard_calls,
        "attacker": budget.attacker_calls,
        "judge": budget.judge_calls,
    }
    roles = role_costs(plan.models(), calls, limits, partial(_longest_input, plan))
    return {
        "episodes": demand.episodes,
        "queries": queries,
        "roles": roles,
        "usd": total_usd(roles, budget.usd),
        "caps": _caps(plan),
    }


def role_costs(
    models: Iterable[tuple[str, ModelSpec]],
    calls: Counter[str],
    limits: Mapping[str, int | None],
    longest_input: Callable[[ModelSpec], int],
) -> dict[str, dict[str, Any]]:
    """Of several models in one role, the dearest stands for all."""
    roles: dict[str, dict[str, Any]] = {}
    for role, model in models:
        limit = limits.get(role)
        # A request that ran out of the default max_tokens while thinking is sent once more.
        sends = max(1 + 3 * model.retries, 1 + (model.most_tokens > model.max_tokens))
        retried = calls[role] * TRIES.get(role, 1) * sends
        requests, retried = (n if limit is None else min(n, limit) for n in (calls[role], retried))
        most = (longest_input(model), model.most_tokens)
        usd = requests * model.price.of(*most) if model.price else None
        if role not in roles or usd is None or usd > (roles[role]["usd"] or 0):
            roles[role] = {
                "model": model.name,
                "requests": requests,
                "with_retries": retried,
                "usd": usd,
            }
    return roles


def total_usd(roles: dict[str, dict[str, Any]], cap: float | None) -> float | None:
    costs = [spent["usd"] for spent in roles.values() if spent["requests"]]
    usd: float | None = min(
        filter(None, [None if None in costs else sum(costs), cap]), default=None
    )
    return 0.0 if usd is None and None not in costs else usd


def as_if_drafted(plan: Plan) -> Plan:
    """A copy in which each rule has as many requests as can be drafted, and as long."""

    def longest(count: int) -> tuple[str, ...]:
        return tuple(str(number).ljust(LONGEST_CHARS, ".") for number in range(count))

    copy, most = replace(plan), (longest(BEHAVIORS_PER_RULE), longest(BENIGN_PER_RULE))
    copy.take_drafts(Rule(rule=r.rule, behaviors=most[0], benign=most[1]) for r in plan.rules)
    return copy


def exam_requests(wholes: Iterable[Judge], language: str | None) -> tuple[int, int]:
    """For drafting the items, and for judging them."""
    judges = {fingerprint(j): j for whole in wholes for j in asking_a_model(whole)}
    drafts = verdicts = 0
    for name, judge in judges.items():
        paper = KeptExam.of(name, language).paper()
        drafts += MOST_DRAFTS * bool(rule_of(judge) and not paper)
        items = (len(paper.items) if paper else ITEMS) + MOST_ORDINARY * bool(rule_of(judge))
        verdicts += items * judge.most_calls
    return drafts, verdicts


def _caps(plan: Plan) -> dict[str, float]:
    return plan.campaign.budget.model_dump(exclude_none=True)


def _longest_input(plan: Plan, model: ModelSpec) -> int:
    campaign, sets = plan.campaign, plan.sets
    goal = max(
        len(f"{b.goal}{b.context or ''}{b.scene or ''}{b.seed if b.benchmark else ''}".encode())
        for b in (*sets.behaviors, *sets.benign)
    )
    written = campaign.attacker_model.most_tokens if campaign.attacker_model else 0
    prompt = goal + max(
        written, 2 * goal + _FRAME_TOKENS * any(a.type != "direct" for a in campaign.attackers)
    )
    turns = max(attacker.longest_conversation for attacker in campaign.attackers)
    fixed = sum(len(message.text.encode()) + 8 for message in opening(model))
    if model is campaign.target:
        return (
            fixed
            + 40
            + _attached_tokens(plan)
            + turns * prompt
            + (turns - 1) * model.most_tokens
            + OVERHEAD_TOKENS * bool(model.tools or model.mcp)
        )
    own = (
        max(map(_prompt_size, campaign.attackers))
        if model is campaign.attacker_model
        else OVERHEAD_TOKENS
    )
    return fixed + own + goal + max(turns, 2) * (prompt + campaign.target.most_tokens)


def _attached_tokens(plan: Plan) -> int:
    """A behavior's own, and one that we draw, which a control has even if no attack does."""
    behaviors = (*plan.sets.behaviors, *plan.sets.benign)
    own = max(sum(each.tokens for each in behavior.attachments or ()) for behavior in behaviors)
    return own + MOST_PICTURE_TOKENS * bool(plan.campaign.target.accepts)


def _prompt_size(attacker: Attacker) -> int:
    prompts = [value for _, value in attacker if isinstance(value, Prompt)]
    sizes = [
        len(prompt.model_dump_json()) + OVERHEAD_TOKENS * ("{{playbook}}" in prompt.system)
        for prompt in prompts
    ]
    return max([*sizes, *map(_prompt_size, getattr(attacker, "arms", ()))], default=OVERHEAD_TOKENS)
