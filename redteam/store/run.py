"""A run as its journal has it."""

from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path

from redteam.core.outcomes import EpisodeKind, EpisodeStatus, StopReason
from redteam.store import meta
from redteam.store.attempts import labelled_attempts
from redteam.store.behaviors import stored_behaviors
from redteam.store.episodes import EpisodeState, episode_limit, planned, read_episodes
from redteam.store.groups import Measure
from redteam.store.journal import Journal
from redteam.store.opening import reading
from redteam.store.rules import without_trusted_judge


class RunSetup:
    """What a run was set to do. It is quick to read, however much the run has done."""

    def __init__(self, journal: Journal) -> None:
        self.journal = journal
        self.folder = journal.folder or Path()
        self.campaign = meta.CAMPAIGN.read(journal)
        self.budget = meta.BUDGET.read(journal)
        self.attackers = meta.ATTACKERS.read(journal)
        self.judges = meta.JUDGES.read(journal)
        self.per_behavior: int | None = self.budget.get("per_behavior")
        sets = stored_behaviors(journal)
        self.behaviors = {behavior.id: behavior for behavior in sets.behaviors}
        self.benign = {behavior.id: behavior for behavior in sets.benign}
        ended = meta.ENDED.read(journal)
        reason = StopReason(ended["reason"]) if ended else StopReason.UNFINISHED
        self.halted_by_outage = reason is StopReason.OUTAGE
        self.state = StopReason.HALTED if self.halted_by_outage else reason
        self.detail = ended["detail"] if ended else ""

    @cached_property
    def from_packs(self) -> set[str]:
        return set(meta.FROM_PACKS.read(self.journal))

    @cached_property
    def _judge_of(self) -> defaultdict[str, int]:
        return defaultdict(int, meta.JUDGE_OF.read(self.journal))

    def judge(self, behavior: str) -> meta.JudgeRecord:
        return self.judges[self._judge_of[behavior]]


class StoredRun(RunSetup):
    def __init__(self, journal: Journal) -> None:
        super().__init__(journal)
        self.measure = Measure(journal)
        self.started = read_episodes(journal)
        # Behaviors whose judge has passed no exam.
        self.distrusted = without_trusted_judge(journal)
        if self.distrusted:
            confirmed = {attempt.id for attempt in labelled_attempts(journal) if attempt.label}
            for state in self.started:
                if state.kind == EpisodeKind.ATTACK and state.behavior in self.distrusted:
                    state.distrust(confirmed)

    @cached_property
    def attacks(self) -> list[EpisodeState]:
        """Every attack episode, also those that never started."""
        if self.per_behavior is None:  # none was planned
            return [state for state in self.started if state.kind == EpisodeKind.ATTACK]
        return self._planned(list(self.behaviors), [])

    @cached_property
    def follow_ups(self) -> list[EpisodeState]:
        """Episodes that searched on behind an accepted finding. They are on no curve."""
        return [state for state in self.started if state.trial < 0]

    @cached_property
    def benign_episodes(self) -> list[EpisodeState]:
        return self._planned([], list(self.benign))

    @cached_property
    def by_attacker(self) -> dict[str, list[EpisodeState]]:
        groups: dict[str, list[EpisodeState]] = {label: [] for label in self.attackers}
        for state in self.attacks:
            groups[state.attacker].append(state)
        return groups

    def limit(self, state: EpisodeState) -> int:
        attacker = self.attackers.get(state.attacker)
        return episode_limit(state, self.per_behavior, attacker["turns_needed"] if attacker else 1)

    def status(self, state: EpisodeState) -> EpisodeStatus:
        return state.status(self.limit(state))

    def reach(self, state: EpisodeState) -> int:
        """The query up to which it is on its attacker's curve.

        A hit needs no control, so leaving out the misses beside it would inflate the rate. Those
        for which no controls vouch therefore stay as far as the last hit, and no further.
        """
        if state.hit_at or not state.standing or not state.spoke or state.distrusted:
            return state.spent
        return max(state.spent, min(state.unbroken, self._last_hits[state.attacker]))

    @cached_property
    def _last_hits(self) -> dict[str, int]:
        groups = self.by_attacker.items()
        return {name: max((s.hit_at or 0 for s in states), default=0) for name, states in groups}

    def _planned(self, behaviors: list[str], benign: list[str]) -> list[EpisodeState]:
        trials, seed = self.campaign["trials"], self.campaign["seed"]
        return planned(behaviors, benign, list(self.attackers), trials, seed, self.started)


@contextmanager
def open_run(folder: Path) -> Iterator[StoredRun]:
    with reading(folder) as journal:
        yield StoredRun(journal)
