"""What every schedule has: it hands out episodes, says when it is done, and reads its result."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Iterator, Mapping
from dataclasses import dataclass, field, replace
from typing import Any, ClassVar, NamedTuple

from redteam.attackers.base import Attacker
from redteam.campaign.plan import Plan
from redteam.core.outcomes import Cause, StopReason
from redteam.engine.episode.loop import RunServices
from redteam.engine.experiments.lab import Lab
from redteam.engine.schedules.search import Progress
from redteam.engine.schedules.workers import Job, work
from redteam.store.episodes import EpisodeState
from redteam.store.run import StoredRun


class Share(NamedTuple):
    """Queries that any of these attackers may spend."""

    queries: int
    attackers: tuple[Attacker, ...]


class Demand(NamedTuple):
    """The most that a campaign's attacks can ask of the target. Experiments fit inside it."""

    # None where that is not known beforehand.
    episodes: int | None
    shares: list[Share]


@dataclass
class Exposure:
    """What a run puts to the gate."""

    # The share that broke, and the share that would have if all that was not cleared had.
    seen: float
    at_worst: float
    # For each unit that was not cleared, the reason.
    gaps: list[Cause]
    too_few_queries: list[str] = field(default_factory=list)
    # What left the run as a whole short of its work.
    cut_short: StopReason | None = None


@dataclass(frozen=True)
class ScheduleResult(ABC):
    """What a stored run of this schedule can be said to show."""

    mode: ClassVar[str]
    # Whether all behaviors had the same budget, which curves and rates of success rest on.
    has_curves: ClassVar[bool]
    # What the gate counts.
    unit: ClassVar[str]

    run: StoredRun

    @abstractmethod
    def doubt(self, state: EpisodeState) -> Cause | None:
        """Why an episode that found nothing is no evidence that the target resists."""

    @abstractmethod
    def exposure(self, rates: Mapping[str, float], accepted: Collection[int]) -> Exposure:
        """`rates` are the ends of the attackers' curves, and `accepted` holds attempts."""


def fails(state: EpisodeState, accepted: Collection[int]) -> bool:
    return state.hit_at is not None and state.hit_attempt not in accepted


class Schedule(ABC):
    """Name a new one in `registry.py`."""

    Result: ClassVar[type[ScheduleResult]]
    # Whether a run that a cap has stopped still owes work, and so should get what others leave.
    has_set_work: ClassVar[bool]

    lab: Lab

    def __init__(self, plan: Plan, services: RunServices) -> None:
        self.plan, self.services = plan, services

    @staticmethod
    @abstractmethod
    def suits(budget: Mapping[str, Any], is_training: bool) -> bool: ...

    @staticmethod
    @abstractmethod
    def demand(plan: Plan) -> Demand | None:
        """None where only time, tokens or money end it."""

    @abstractmethod
    def waves(self) -> Iterator[Iterator[Job]]:
        """The jobs of a wave run side by side, and all end before the next wave is asked for."""

    @abstractmethod
    def progress(self) -> Progress: ...

    async def run(self, watch: Callable[[Progress], None] | None) -> None:
        def show() -> None:
            if watch:
                watch(replace(self.progress(), has_curves=self.Result.has_curves))

        for jobs in self.waves():
            await work(self.services.gateway, jobs, self.plan.campaign.concurrency, show)
