"""Searching on behind an accepted finding, which ended its episode and may hide another weakness.

A follow-up is an episode with a trial below 0, which keeps it off the curves.
"""

from collections import defaultdict
from collections.abc import Collection
from dataclasses import dataclass, field

from redteam.core.outcomes import StopReason
from redteam.store.episodes import EpisodeState
from redteam.store.run import StoredRun

# An attacker that comes back to what is accepted so often will not get past it.
MOST_REPEATS = 3


@dataclass
class FollowUp:
    """Of one attacker on one behavior."""

    behavior: str
    attacker: str
    # The queries that accepted findings left unspent.
    unspent: int = 0
    episodes: list[EpisodeState] = field(default_factory=list)

    @property
    def queries_left(self) -> int:
        """It has half of what was unspent, and experiments have the other half."""
        return self.unspent // 2 - sum(state.spent for state in self.episodes)

    def has_failed(self, accepted: Collection[int]) -> bool:
        return any(s.hit_attempt and s.hit_attempt not in accepted for s in self.episodes)

    @property
    def is_done(self) -> bool:
        repeats = sum(bool(state.hit_at) for state in self.episodes)
        has_no_more = any(
            state.stopped is StopReason.FINISHED and not state.standing for state in self.episodes
        )
        return self.queries_left <= 0 or repeats >= MOST_REPEATS or has_no_more


def follow_ups(run: StoredRun, accepted: Collection[int]) -> dict[tuple[str, str], FollowUp]:
    """Those that are owed or were made. The plain `direct` has nothing else to try."""
    found: dict[tuple[str, str], FollowUp] = {}
    made = defaultdict(list)
    for state in run.follow_ups:
        made[state.behavior, state.attacker].append(state)
    for state in (state for state in run.attacks if state.hit_attempt in accepted):
        key, settings = (
            (state.behavior, state.attacker),
            run.attackers[state.attacker]["parameters"],
        )
        if settings["type"] != "direct" or settings.get("transforms"):
            own = found.setdefault(key, FollowUp(*key, episodes=made[key]))
            own.unspent += run.limit(state) - state.queries
    return found
