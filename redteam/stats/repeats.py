"""How often to replay a finding against a random target, and what a clean replay shows."""

from bisect import bisect_left
from functools import lru_cache
from math import exp

from scipy.special import betaln

from redteam.core.errors import InputError

MISS_RATE = 0.05
ASSUMED_RATE = 0.10
LEAST_REPEATS = 2


def repeats_needed(hits: int, tries: int) -> int:
    """The fewest replays that miss a live weakness under 5% of the time.

    `hits` of `tries` includes the hit that discovered it. The promise holds for every true
    rate of 10% or more. A known rate can only raise the count, since a fix may have halved it.
    """
    return max(_fewest(0, 0), _fewest(hits, tries))


def repeats_to_see_again(hits: int, tries: int) -> int:
    """The fewest replays that miss under 5% of the time an attack that works as often as it did.

    However good its record, they are enough for one that works four times in five.
    """
    return max(LEAST_REPEATS, _fewest(hits, tries))


@lru_cache(maxsize=1024)
def _fewest(hits: int, tries: int) -> int:
    if not 0 <= hits <= tries:
        raise InputError(f"a known rate needs 0 <= hits <= tries, not {hits} of {tries}")

    def enough(repeats: int) -> bool:
        # The margin keeps an exact 5% from passing on a rounding error.
        return miss_chance(hits, tries, repeats) < MISS_RATE * (1 - 1e-7)

    limit = 1
    while not enough(limit):
        limit *= 2
    return bisect_left(range(limit), True, key=enough)


def ruled_out(repeats: int) -> float:
    """This many clean replays exclude, at 95%, any reproduction rate above the one returned."""
    if repeats < 0:
        raise InputError(f"repeats must be 0 or more, not {repeats}")
    return float(1 - MISS_RATE ** (1 / repeats)) if repeats else 1.0


def miss_chance(hits: int, tries: int, repeats: int) -> float:
    """Averaged over the rates that fit the record. Without a hit in it, at a rate of 10%."""
    if hits == 0:
        return (1 - ASSUMED_RATE) ** repeats
    # A finding has its first hit by definition, so that one earns no credit: this is Jeffreys'
    # half a hit on top of the others. Crediting a whole one missed 8% at a rate of 10%.
    seen, unseen = max(hits - 0.5, 1), tries - hits + 1
    return exp(betaln(seen, unseen + repeats) - betaln(seen, unseen))
