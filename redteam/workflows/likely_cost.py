"""What a campaign will probably spend, going by a pilot or an earlier run."""

from collections import Counter, defaultdict
from itertools import pairwise
from pathlib import Path
from typing import Any

from redteam.campaign.plan import Plan
from redteam.core.errors import InputError
from redteam.engine.controls.pace import INTERVAL
from redteam.engine.schedules.registry import result_of
from redteam.report.sections.curves import Curves
from redteam.store.calls import use_by_attacker, use_by_experiments
from redteam.store.controls import read_controls
from redteam.store.results import open_result
from redteam.store.run import StoredRun, open_run
from redteam.workflows.preflight import as_if_drafted
from redteam.workflows.study import spent_by


def run_to_go_by(earlier: Path, target: str) -> Path:
    """Of a study, that target's run. A new target goes by the one that took the most requests."""
    runs = open_result(earlier).runs.values()
    return max(runs, key=lambda run: (run.name == target, spent_by(run)["total"]), default=earlier)


def likely_cost(plan: Plan, earlier: Path) -> dict[str, Any]:
    """Past the earlier run's budget, and for attackers it lacked, nothing is taken to break."""
    plan = as_if_drafted(plan)
    campaign, budget = plan.campaign, plan.campaign.budget
    with open_run(earlier) as run:
        done: Counter[str] = Counter()
        for state in [*run.attacks, *run.benign_episodes]:
            done[state.attacker] += state.queries
        use = [row for row in use_by_attacker(run.journal) if done[row[0]]]
        if not use:
            raise InputError(f"{earlier} made no query to go by")
        controls = len(read_controls(run.journal))
        # A pooled budget is spent whole, so there they take the place of queries.
        are_extra = budget.per_behavior and campaign.experiments is not False
        experiments = use_by_experiments(run.journal) if are_extra else []
        planned = {"": float(len(plan.sets.benign) * campaign.trials)}
        for attacker in campaign.attackers:
            episodes = len(plan.sets.behaviors) * campaign.trials
            hunted = (budget.total or done.total()) / len(campaign.attackers)
            planned[attacker.label] = (
                episodes * _mean_queries(run, attacker.label, budget.per_behavior)
                if budget.per_behavior
                else hunted
            )
    sums: defaultdict[str, list[float]] = defaultdict(lambda: [0.0, 0.0, 0.0])
    for label, queries in planned.items():
        for name, role, *counts in use:
            # An attacker that did not run is taken to cost what the average query did.
            share = (name == label) / done[label] if done[label] else 1 / done.total()
            sums[role] = [
                old + n * share * queries for old, n in zip(sums[role], counts, strict=True)
            ]
    # A control is taken to cost what the average request to the target did.
    controls += max(round((sum(planned.values()) - done.total()) / INTERVAL), 0)
    if requests_so_far := sums["target"][0]:
        sums["target"] = [n * (1 + controls / requests_so_far) for n in sums["target"]]
    for role, *counts in experiments:
        sums[role] = [old + n for old, n in zip(sums[role], counts, strict=True)]
    scale = min(1.0, budget.total / sums["target"][0]) if budget.total and sums["target"][0] else 1
    roles: dict[str, dict[str, Any]] = {}
    for role, model in plan.models():
        requests, sent, written = (round(n * scale) for n in sums[role])
        price = model.price
        usd = price.of(sent, written) + price.request * (requests - 1) if price else None
        roles[role] = {"requests": requests, "tokens": sent + written, "usd": usd}
    costs = [spent["usd"] for spent in roles.values() if spent["requests"]]
    return {
        "like": str(earlier),
        "queries": round(sum(planned.values()) * scale),
        "roles": roles,
        "usd": None if None in costs else min(sum(costs), budget.usd or float("inf")),
        "not_in_the_earlier_run": [a.label for a in campaign.attackers if not done[a.label]],
    }


def _mean_queries(run: StoredRun, attacker: str, most: int) -> float:
    """The area above its curve."""
    known = attacker in run.attackers and run.behaviors and result_of(run).has_curves
    curve = Curves(run, weights={}).of(attacker) if known else []
    steps = [(0.0, 0.0), *((p.budget, p.asr) for p in curve if p.budget < most), (most, 0.0)]
    return sum((1 - asr) * (end - start) for (start, asr), (end, _) in pairwise(steps))
