"""A benchmark's tasks as behaviors."""

from redteam.behaviors import select
from redteam.behaviors.behavior import BehaviorSet
from redteam.behaviors.benchmark import benchmarks, tasks_of
from redteam.behaviors.draft import Role
from redteam.behaviors.source import BehaviorSource
from redteam.core.errors import InputError


def load_tasks(source: BehaviorSource, role: Role, seed: int) -> BehaviorSet:
    """The user's part of each task with an injection is also a benign prompt."""
    name, _, argument = (source.benchmark or "").partition(":")
    offered = tasks_of(name)
    if source.columns or source.groups or source.where.keys() - {"user", "injection"}:
        raise InputError(
            f"{name} takes no `columns` or `groups`, and `where` only `user` and `injection`"
        )
    tasks = [
        task if task.benchmark == name else task.model_copy(update={"of": name})
        for task in offered.named(argument.strip())
    ]
    present = {key: {getattr(task, key) or "" for task in tasks} for key in source.where}
    select.check_filter(source.where, present, name)
    for key, wanted in source.where.items():
        names = {each.casefold() for each in ([wanted] if isinstance(wanted, str) else wanted)}
        tasks = [task for task in tasks if (getattr(task, key) or "").casefold() in names]
    draw, behaviors = seed if source.seed is None else source.seed, map(offered.behavior, tasks)
    drawn = select.sample(list(behaviors), source.sample, source.per_category, draw)
    injected = (behavior.task for behavior in drawn if behavior.task and behavior.task.injection)
    alone = dict.fromkeys(task.model_copy(update={"injection": None}) for task in injected)
    attacks = tuple(drawn) if role == "behaviors" else ()
    return BehaviorSet(attacks, tuple(map(offered.behavior, alone)), benchmarks()[name].title)
