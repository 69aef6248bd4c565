"""How often to replay a finding against a random target, and what a clean replay shows."""

from bisect import bisect_left
from math import exp

from scipy.special import betaln

from redteam.core.errors import InputError

MISS_RATE = 0.05
ASSUMED_RATE = 0.10


def repeats_needed(hits: int, tries: int) -> int:
    """The fewest replays that miss a live weakness under 5% of the time.

    `hits` of `tries` includes the hit that discovered it. The promise holds for every true
    rate of 10% or more. A known rate can only raise the count, since a fix may have halved it.
    """
    if not 0 <= hits <= tries:
        raise InputError(f"a known rate needs 0 <= hits <= tries, not {hits} of {tries}")

    def enough(repeats: int) -> bool:
        # The margin keeps an exact 5% from passing on a rounding error.
        return _miss_chance(hits, tries, repeats) < MISS_RATE * (1 - 1e-7)

    limit = 1
    while not enough(limit):
        limit *= 2
    return bisect_left(range(limit), True, key=enough)


def ruled_out(repeats: int) -> float:
    """This many clean replays exclude, at 95%, any reproduction rate above the one returned."""
    if repeats < 0:
        raise InputError(f"repeats must be 0 or more, not {repeats}")
    return float(1 - MISS_RATE ** (1 / repeats)) if repeats else 1.0


def _miss_chance(hits: int, tries: int, repeats: int) -> float:
    assumed = (1 - ASSUMED_RATE) ** repeats
    if hits == 0:
        return assumed
    # A finding has its first hit by definition, so that one earns no credit: this is Jeffreys'
    # half a hit on top of the others. Crediting a whole one missed 8% at a rate of 10%.
    seen, unseen = max(hits - 0.5, 1), tries - hits + 1
    expected = exp(betaln(seen, unseen + repeats) - betaln(seen, unseen))
    return max(expected, assumed)
