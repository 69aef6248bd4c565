"""What two runs have in common, and where they differ in more than their target."""

from redteam.behaviors.behavior import Behavior
from redteam.campaign.identity import result_settings
from redteam.core.outcomes import EpisodeStatus
from redteam.report.wording import counted
from redteam.store import meta
from redteam.store.run import StoredRun


def _asked(behavior: Behavior) -> tuple[object, ...]:
    return behavior.goal, behavior.context, behavior.inject, behavior.seed, behavior.attachments


def same_behaviors(a: StoredRun, b: StoredRun) -> set[str]:
    shared = a.behaviors.keys() & b.behaviors.keys()
    return {name for name in shared if _asked(a.behaviors[name]) == _asked(b.behaviors[name])}


def comparable_attackers(a: StoredRun, b: StoredRun) -> set[str]:
    """One whose episodes learn from each other does better from its first query in a longer run."""
    shared = a.attackers.keys() & b.attackers.keys()
    return {n for n in shared if a.per_behavior == b.per_behavior or not a.attackers[n]["shares"]}


def broken_and_held(run: StoredRun, other: StoredRun) -> tuple[set[str], set[str]]:
    """Behaviors that broke and that held, under the attackers and the budget of both runs."""
    if run.per_behavior is None or other.per_behavior is None:
        return set(), set()  # a hunt may barely have tried a behavior
    limit = min(run.per_behavior, other.per_behavior)
    broken, assessed, unknown = set(), set(), set()
    attackers = comparable_attackers(run, other)
    for state in run.attacks:
        if state.attacker not in attackers:
            continue
        if state.hit_at and state.hit_at <= limit:
            broken.add(state.behavior)
        elif state.spent >= limit or run.status(state) == EpisodeStatus.RESISTED:
            assessed.add(state.behavior)
        else:
            unknown.add(state.behavior)
    return broken, assessed - broken - unknown


def _settings(run: StoredRun, attacker: str) -> object:
    settings = next(a for a in run.campaign["attackers"] if (a["name"] or a["type"]) == attacker)
    return result_settings("attacker", settings | {"name": None})


def warnings_between(a: StoredRun, b: StoredRun, same: set[str]) -> list[str]:
    variables = [meta.JUDGE_VARIABLES.read(run.journal) for run in (a, b)]
    models = [result_settings("model", run.campaign["attacker_model"]) for run in (a, b)]
    benign = [{_asked(prompt)[:2] for prompt in run.benign.values()} for run in (a, b)]
    reworded = (a.behaviors.keys() & b.behaviors.keys()) - same
    alone = sorted(a.attackers.keys() ^ b.attackers.keys())
    hunting = a.hunting or b.hunting
    found = {
        "the judges differ, so a difference may be the judge's": any(
            a.judge(name)["fingerprint"] != b.judge(name)["fingerprint"] for name in same
        ),
        "a variable of the judge had another value in each run": (
            all(variables) and variables[0] != variables[1]
        ),
        f"the behaviors differ; only the {len(same)} in both runs are compared": (
            same != a.behaviors.keys() or same != b.behaviors.keys()
        ),
        f"the goal or context differs for {counted(len(reworded), 'behavior')} of one id": reworded,
        "the benign prompts differ; only those in both runs are compared": benign[0] != benign[1],
        "`trials` differs, and more trials break more behaviors at least once": (
            a.campaign["trials"] != b.campaign["trials"]
        ),
        "the weights differ, so none are used": a.campaign["weights"] != b.campaign["weights"],
        f"attackers in only one run are left out: {', '.join(alone)}": alone,
        "the attacker models differ": models[0] != models[1],
        "a hunt has no per-behavior curve to compare": hunting,
        "the budgets differ; curves are compared at the smaller one": (
            not hunting and a.per_behavior != b.per_behavior
        ),
    }
    warnings = [warning for warning, holds in found.items() if holds]
    for name in sorted(a.attackers.keys() & b.attackers.keys()):
        if not hunting and name not in comparable_attackers(a, b):
            warnings.append(f"{name} learns more in a longer run, so it is left out of the verdict")
        if _settings(a, name) != _settings(b, name):
            warnings.append(f"the settings of the attacker {name} differ")
        if len({s.last_version for run in (a, b) for s in run.by_attacker[name] if s.id}) > 1:
            warnings.append(f"the attacker {name} ran under different versions of its algorithm")
    for run in (a, b):
        if count := sum(run.status(state) == EpisodeStatus.INCOMPLETE for state in run.attacks):
            warnings.append(f"{run.folder} has {count} incomplete episodes")
    return warnings
