"""The schedules. A run has the first that suits it."""

from collections.abc import Mapping
from typing import Any

from redteam.engine.schedules.base import Schedule, ScheduleResult
from redteam.engine.schedules.fixed import Fixed
from redteam.engine.schedules.hunt import Hunt
from redteam.engine.schedules.training import Rollouts
from redteam.store import meta
from redteam.store.run import StoredRun

SCHEDULES: list[type[Schedule]] = [
    Rollouts,
    Fixed,
    Hunt,
]


def schedule_for(budget: Mapping[str, Any], is_training: bool = False) -> type[Schedule]:
    return next(each for each in SCHEDULES if each.suits(budget, is_training))


def result_of(run: StoredRun) -> ScheduleResult:
    return schedule_for(run.budget, bool(meta.TRAINING.read(run.journal))).Result(run)
