"""Sending an experiment's conversations. What the journal holds is not sent again."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

from redteam.behaviors.behavior import Behavior
from redteam.core.conversation import Turn, attack_id
from redteam.core.outcomes import FAULTS, EpisodeKind, EpisodeStatus, StopReason
from redteam.engine.episode.loop import Episode, RunServices
from redteam.engine.episode.scripted import script
from redteam.judges.base import Judge
from redteam.store.episodes import EpisodeState


class Try(NamedTuple):
    episode: int
    # The attempt that hit, if one did.
    hit: int | None


class NoTry(Exception):
    """A try could not be sent, or came to no verdict. That is never taken for a miss."""

    def __init__(self, is_fault: bool) -> None:
        self.is_fault = is_fault


class Trials:
    """Each try is an episode, which has the id of its conversation in place of an attacker."""

    def __init__(
        self,
        services: RunServices,
        judge_of: Callable[[Behavior], Judge | None],
        started: Iterable[EpisodeState],
    ) -> None:
        # The user turns that experiments have sent, and the most that they may, if there is one.
        self.spent = 0
        self.limit: int | None = None
        self._services, self._judge_of = services, judge_of
        self._tries: defaultdict[tuple[str, str], list[Try]] = defaultdict(list)
        self._begun: Counter[tuple[str, str]] = Counter()
        for state in started:
            if state.kind is EpisodeKind.EXPERIMENT:
                key = state.behavior, state.attacker
                self.spent += state.queries
                self._begun[key] += 1
                if state.hit_at or (state.stopped is None and _is_miss(state, state.queries)):
                    self._tries[key].append(Try(state.id, state.hit_attempt))

    async def nth(self, behavior: Behavior, turns: Sequence[Turn], number: int) -> Try:
        """That try of this conversation, counted from 0. Raises `NoTry`."""
        key = behavior.id, attack_id("", turns)
        while len(self._tries[key]) <= number:
            self._tries[key].append(await self._send(behavior, turns, key))
        return self._tries[key][number]

    async def _send(self, behavior: Behavior, turns: Sequence[Turn], key: tuple[str, str]) -> Try:
        is_over = self.limit is not None and self.spent + len(turns) > self.limit
        if is_over or not self._services.gateway.ledger.open:
            raise NoTry(is_fault=False)
        self.spent += len(turns)
        self._begun[key] += 1
        state = EpisodeState(EpisodeKind.EXPERIMENT, *key, self._begun[key])
        episode = Episode(self._services, state, behavior, self._judge_of(behavior), len(turns))
        await episode.play(script(turns))
        self.spent -= len(turns) - state.queries
        is_down = bool(self._services.controls and self._services.controls.have_failed)
        if state.hit_at or (_is_miss(state, len(turns)) and not is_down):
            return Try(state.id, state.hit_attempt)
        raise NoTry(state.stopped in (None, StopReason.FINISHED, *FAULTS))


def _is_miss(state: EpisodeState, turns: int) -> bool:
    return state.status(turns) is EpisodeStatus.RESISTED and not state.unread
