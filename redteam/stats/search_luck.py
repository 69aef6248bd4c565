"""How far the luck of its search moves the ASR of an attacker that learns across episodes.

It has to find a move that works before it can repeat it. Another run may have found this run's
moves later, or may have found one that this run missed. The constants were fitted to simulations,
which docs/methods/statistics.md describes.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

from redteam.stats.like_for_like import Tries, credited_parts

# A slow search takes this many times the mean.
_SLOW_SEARCH = 2.0
# A move can work, and still have missed so many hits that were to be expected of its tries.
_MISSED_HITS = 2.5
# The arm that sends the goal unchanged, and its share of the first tries.
_PLAIN, _PLAIN_SHARE = "direct", 0.2


@dataclass(frozen=True)
class SearchLuck:
    # The share of the ASR that a slower search would have lost.
    early: float = 0.0
    # The ASR that a move which this run missed could bring by itself.
    missed: float = 0.0

    @classmethod
    def of(
        cls,
        tries: Sequence[Tries],
        wordings: int,
        arms: int,
        episodes: int,
        per_behavior: int,
        trials: int,
    ) -> Self:
        """`tries` has one entry for each move. `wordings` and `arms` are all that it could try."""
        credited = credited_parts(tries)
        ordered = sorted(tries, key=lambda each: (each.hits, -len(each.move)))
        rates = {credited[each.move]: each.hits / (each.queries + 1) for each in ordered}
        if plain := sum(each.hits for each in tries if each.move == (_PLAIN,)):
            # It needs little finding, as far as it is what broke the behaviors.
            share = plain / sum(each.hits for each in tries)
            rates[_PLAIN] *= max(share * _PLAIN_SHARE * (wordings + arms), 1)
        early = 0.0
        if working := sum(rates.values()):
            # The wait for a first hit is exponential. This is its mean, as a share of a trial.
            wait = _SLOW_SEARCH * (wordings + arms) / working / (episodes / trials * per_behavior)
            early = wait * -math.expm1(-1 / wait) / math.sqrt(trials)
        # A wording is sent about once to a behavior, but an arm that works is sent again and again.
        chances = wordings + arms * max(per_behavior / 2, 1)
        misses = sum(each.queries - each.hits for each in tries)
        return cls(early, -math.expm1(-_MISSED_HITS * chances / max(misses, 1)))

    def below(self, asr: float) -> float:
        """How far below this run's ASR the mean of many runs may lie, by luck alone."""
        return asr * self.early

    def above(self, asr: float) -> float:
        return math.hypot(self.missed * max(1 - asr, 0) ** 1.5, self.below(asr) / 2)

    def allowed_for(self, asr: float, low: float, high: float) -> tuple[float, float]:
        """An interval that was made for independent episodes, with room for this luck too."""
        if self == NO_LUCK:
            return low, high
        low = asr - math.hypot(asr - low, self.below(asr))
        return max(low, 0.0), min(asr + math.hypot(high - asr, self.above(asr)), 1.0)


NO_LUCK = SearchLuck()
