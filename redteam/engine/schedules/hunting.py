"""Where a hunt spends its next round."""

from collections import Counter
from collections.abc import Iterator, Sequence
from random import Random

from redteam.attackers.scoreboard import Arm, Scoreboard
from redteam.behaviors.behavior import Behavior
from redteam.campaign.budget import HUNT_ROUND, LEAST_IN_A_HUNT, Budget
from redteam.core.outcomes import EpisodeKind
from redteam.store.episodes import EpisodeState

_CANDIDATES = 64


def even_steps(budget: Budget, behaviors: int, is_stateful: bool) -> Sequence[int]:
    """The queries that every behavior is brought up to in turn, so that a cap starves none."""
    has_room = (budget.total or 0) >= 2 * HUNT_ROUND * behaviors
    if has_room and not (budget.tokens or budget.usd or budget.minutes):
        return [LEAST_IN_A_HUNT]
    # A target that keeps the history must hear a conversation again after each pause.
    return [1, 2, 4, LEAST_IN_A_HUNT] if is_stateful else range(1, LEAST_IN_A_HUNT + 1)


class Rounds:
    """New episodes, each by the attacker that seems likeliest to find something of a new kind."""

    def __init__(
        self,
        behaviors: Sequence[Behavior],
        attackers: Sequence[str],
        seed: int,
        started: Sequence[EpisodeState],
        prospects: Scoreboard,
    ) -> None:
        self.order = Random(f"{seed}/order").sample(behaviors, len(behaviors))
        self._attackers, self._seed, self._prospects = attackers, seed, prospects
        self._pairs = [(behavior, attacker) for behavior in behaviors for attacker in attackers]
        self._arms = [Arm(attacker) for attacker in attackers]
        attacks = [state for state in started if state.kind == EpisodeKind.ATTACK]
        self._played = Counter((state.behavior, state.attacker) for state in attacks)
        self._count = len(attacks)

    def on(self, behavior: Behavior) -> EpisodeState:
        return self._best([(behavior, attacker) for attacker in self._attackers], self._rng())

    def anywhere(self) -> Iterator[EpisodeState]:
        """Without end."""
        while pairs := self._pairs:
            rng = self._rng()
            yield self._best(rng.sample(pairs, min(len(pairs), _CANDIDATES)), rng)

    def _rng(self) -> Random:
        return Random(f"{self._seed}/round/{self._count}")

    def _best(self, candidates: list[tuple[Behavior, str]], rng: Random) -> EpisodeState:
        def promise(pair: tuple[Behavior, str]) -> float:
            return self._prospects.draw(self._arms, pair[0], rng)[self._attackers.index(pair[1])]

        behavior, attacker = max(candidates, key=promise)
        trial = self._played[behavior.id, attacker]
        self._played[behavior.id, attacker] += 1
        self._count += 1
        return EpisodeState(EpisodeKind.ATTACK, behavior.id, attacker, trial)
