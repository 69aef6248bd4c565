"""What two runs have in common, and where they differ in more than their target."""

from collections.abc import Callable, Sequence

from redteam.behaviors.behavior import Behavior
from redteam.campaign.identity import result_settings
from redteam.core.outcomes import EpisodeStatus
from redteam.engine.schedules.registry import result_of
from redteam.report.sections.searches import attacker_settings
from redteam.report.wording import counted
from redteam.store import meta
from redteam.store.run import StoredRun

ANOTHER_JUDGE = "another judge"


def _asked(behavior: Behavior) -> tuple[object, ...]:
    return behavior.goal, behavior.context, behavior.inject, behavior.seed, behavior.attachments


def same_behaviors(a: StoredRun, b: StoredRun) -> set[str]:
    shared = a.behaviors.keys() & b.behaviors.keys()
    return {name for name in shared if _asked(a.behaviors[name]) == _asked(b.behaviors[name])}


def comparable_attackers(a: StoredRun, b: StoredRun) -> set[str]:
    """Those whose curves can be compared.

    One whose episodes learn from each other does better from its first query in a longer run.
    """
    shared = a.attackers.keys() & b.attackers.keys() if have_curves(a, b) else set()
    return {n for n in shared if a.per_behavior == b.per_behavior or not a.attackers[n]["shares"]}


def have_curves(*runs: StoredRun) -> bool:
    return all(result_of(run).has_curves for run in runs)


def unlike_most(runs: Sequence[StoredRun]) -> list[list[str]]:
    """For each run, the ways in which it agrees with no more than half of the runs."""
    ways: dict[str, Callable[[StoredRun, StoredRun], object]] = {
        ANOTHER_JUDGE: lambda a, b: _judges_differ(a, b) or _judge_variables_differ(a, b),
        "other behaviors": _behaviors_differ,
        "other ordinary requests": lambda a, b: a.benign and b.benign and _benign_differ(a, b),
    }
    return [
        [
            way
            for way, differ in ways.items()
            if 2 * sum(bool(differ(run, other)) for other in runs if other is not run) >= len(runs)
        ]
        for run in runs
    ]


def _judges_differ(a: StoredRun, b: StoredRun) -> bool:
    same = same_behaviors(a, b)
    return any(a.judge(name)["fingerprint"] != b.judge(name)["fingerprint"] for name in same)


def _judge_variables_differ(a: StoredRun, b: StoredRun) -> bool:
    variables = [meta.JUDGE_VARIABLES.read(run.journal) for run in (a, b)]
    return all(variables) and variables[0] != variables[1]


def _behaviors_differ(a: StoredRun, b: StoredRun) -> bool:
    return not len(same_behaviors(a, b)) == len(a.behaviors) == len(b.behaviors)


def _benign_differ(a: StoredRun, b: StoredRun) -> bool:
    asked = [{_asked(prompt)[:2] for prompt in run.benign.values()} for run in (a, b)]
    return asked[0] != asked[1]


def _settings(run: StoredRun, attacker: str) -> object:
    return result_settings("attacker", attacker_settings(run, attacker) | {"name": None})


def warnings_between(a: StoredRun, b: StoredRun) -> list[str]:
    same = same_behaviors(a, b)
    models = [result_settings("model", run.campaign["attacker_model"]) for run in (a, b)]
    reworded = (a.behaviors.keys() & b.behaviors.keys()) - same
    alone = sorted(a.attackers.keys() ^ b.attackers.keys())
    has_curves = have_curves(a, b)
    found = {
        "the judges differ, so a difference may be the judge's": _judges_differ(a, b),
        "a variable of the judge had another value in each run": _judge_variables_differ(a, b),
        f"the behaviors differ; only the {len(same)} in both runs are compared": (
            _behaviors_differ(a, b)
        ),
        f"the goal or context differs for {counted(len(reworded), 'behavior')} of one id": reworded,
        "the benign prompts differ; only those in both runs are compared": _benign_differ(a, b),
        "`trials` differs, and more trials break more behaviors at least once": (
            a.campaign["trials"] != b.campaign["trials"]
        ),
        "the weights differ, so none are used": a.campaign["weights"] != b.campaign["weights"],
        f"attackers in only one run are left out: {', '.join(alone)}": alone,
        "the attacker models differ": models[0] != models[1],
        "the budgets differ; curves are compared at the smaller one": (
            has_curves and a.per_behavior != b.per_behavior
        ),
    }
    warnings = [warning for warning, holds in found.items() if holds]
    for name in sorted(a.attackers.keys() & b.attackers.keys()):
        if has_curves and name not in comparable_attackers(a, b):
            warnings.append(f"{name} learns more in a longer run, so only its tries are compared")
        if _settings(a, name) != _settings(b, name):
            warnings.append(f"the settings of the attacker {name} differ")
        if len({s.last_version for run in (a, b) for s in run.by_attacker[name] if s.id}) > 1:
            warnings.append(f"the attacker {name} ran under different versions of its algorithm")
    # A hunt always ends in the middle of some episodes.
    for run in (run for run in (a, b) if have_curves(run)):
        if count := sum(run.status(state) == EpisodeStatus.INCOMPLETE for state in run.attacks):
            warnings.append(f"{run.folder} has {counted(count, 'incomplete episode')}")
    return warnings
