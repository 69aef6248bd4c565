"""Where no change is clear: what change would have been, and what it takes to see a smaller one."""

import math

from redteam.report.base import Part, Public
from redteam.report.comparison.comparability import comparable_attackers, same_behaviors
from redteam.report.comparison.entrant import Entrant
from redteam.report.sections.differences import paired
from redteam.stats.interval import TAIL
from redteam.stats.power import Power

_LEAST_WORTH_SETTLING = 0.1


class Resolution(Part):
    """Changes in ASR that are seen about 8 times in 10."""

    attacker: Public[str]
    """The one whose difference is the largest."""
    could_see: float | None
    """The smallest in runs like these. Null where they are too small to show any."""
    to_settle: float
    """The difference that these runs show, or 10 points if that is more."""
    behaviors: int
    """How many each run needs in order to see a change of `to_settle`."""
    queries: int
    """What a run of that many would spend, going by the dearer of these two."""


def resolution(a: Entrant, b: Entrant, tests: int) -> Resolution | None:
    same = same_behaviors(a.run, b.run)
    differences = {
        name: found[1]
        for name in sorted(comparable_attackers(a.run, b.run))
        if (found := paired(a.side(name, same), b.side(name, same)))
    }
    if not differences:
        return None
    attacker = max(differences, key=lambda name: abs(differences[name].delta))
    shown = differences[attacker]
    power = Power.of(shown, TAIL / tests, a.run.attackers[attacker]["shares"])
    change = max(round(abs(shown.delta), 2), _LEAST_WORTH_SETTLING)
    needed = math.ceil(power.clusters_for(change) * shown.n / shown.clusters)
    # Runs of this size were unlucky, if they should have been enough.
    behaviors = _rounded_up(needed if needed > shown.n else 2 * shown.n)
    return Resolution(
        attacker=attacker,
        could_see=power.smallest_change(),
        to_settle=change,
        behaviors=behaviors,
        queries=_rounded_up(behaviors * max(map(_queries_per_behavior, (a, b)))),
    )


def _queries_per_behavior(entrant: Entrant) -> float:
    """Under all attackers and trials, for an episode that is played to its end."""
    run = entrant.run
    ended = [state.queries for state in run.attacks if not state.cause(run.limit(state))]
    each = sum(ended) / len(ended) if ended else run.per_behavior or 1
    return each * len(run.attacks) / len(run.behaviors)


def _rounded_up(number: float) -> int:
    """To two digits, since it is only a plan."""
    step: int = 10 ** max(len(str(math.ceil(number))) - 2, 0)
    return math.ceil(number / step) * step
