"""What change a paired comparison could have seen, and how large one has to be to see another."""

import math
from bisect import bisect_left
from dataclasses import dataclass
from typing import Self

from scipy.special import ndtri

from redteam.stats.difference import Difference, bounded

POWER = 0.8
# What the search of an attacker that learns adds to a cluster's variance, fitted to simulations.
_SEARCH_NOISE = 0.2
_MOST_CLUSTERS = 10**7


@dataclass(frozen=True)
class Power:
    # The variance of one cluster's difference, without the part that a true change brings.
    noise: float
    clusters: float
    tail: float

    @classmethod
    def of(cls, found: Difference, tail: float, learns: bool) -> Self:
        size = abs(found.delta)
        noise = max(found.variance * found.clusters - size * (1 - size), 0.0)
        return cls(noise + _SEARCH_NOISE * learns, found.clusters, tail)

    def smallest_change(self) -> float | None:
        """In whole points. None where not even a change of 100 would be seen."""
        points = bisect_left(range(101), True, key=lambda n: self._sees(n / 100, self.clusters))
        return points / 100 if points <= 100 else None

    def clusters_for(self, change: float) -> int:
        return bisect_left(range(_MOST_CLUSTERS), True, 1, key=lambda n: self._sees(change, n))

    def _sees(self, change: float, clusters: float) -> bool:
        """Whether it would still be clear in a run that understates it as 1 run in 5 does."""

        def variance(size: float) -> float:
            return (self.noise + size * (1 - size)) / clusters

        shown = change - float(ndtri(POWER)) * math.sqrt(variance(change))
        return shown > 0 and bounded(shown, variance(shown), clusters, 0, self.tail).low > 0
