"""Ranks among any number of runs, for studies and comparisons alike. Their order has no part."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import combinations
from math import comb
from statistics import fmean

from redteam.report.base import Public
from redteam.report.comparison.comparability import ANOTHER_JUDGE, same_behaviors, unlike_most
from redteam.report.comparison.entrant import Entrant
from redteam.report.comparison.verdict import (
    MOST,
    Contest,
    Overall,
    contest,
    count_tests,
    refusal_difference,
    refused_shares,
)
from redteam.report.model import RunSummary
from redteam.report.summary import summary_of
from redteam.stats.interval import TAIL


class RankedRun(RunSummary):
    behaviors_broken: int
    behaviors_assessed: int
    """Those on which some attack was judged."""
    assessed: dict[str, int]
    """The same for each attacker: the behaviors that its curve rests on."""
    unlike: Public[list[str]]
    """How it was measured otherwise than most of the runs, such as by "another judge"."""
    rank: int | None
    """1, and one more for each run that lists it in `harder_than` or `refuses_less_than`."""
    unranked: Public[str | None]
    """Why it has no rank."""
    harder_than: Public[list[str]]
    """The runs that are clearly easier to break, and may not refuse less."""
    refuses_less_than: Public[list[str]]
    """The runs that refuse most ordinary requests where this one does not, and those that clearly
    refuse more and broke no less."""


def ranked(entrants: Sequence[Entrant]) -> list[RankedRun]:
    summaries = [summary_of(entrant.run, entrant.weights) for entrant in entrants]
    for summary, entrant in zip(summaries, entrants, strict=True):
        summary.run.name = entrant.name
    unlike = unlike_most([entrant.run for entrant in entrants])
    unranked = [_why_unranked(at, entrants, summaries, unlike[at]) for at in range(len(entrants))]
    harder, milder = defaultdict(list), defaultdict(list)
    tests, tail = count_tests(entrants), TAIL / max(comb(len(entrants), 2), 1)
    for a, b in combinations((at for at, why in enumerate(unranked) if not why), 2):
        found = contest(entrants[a], entrants[b], tests)
        if found.verdict in (Overall.HARDER, Overall.EASIER):
            better, worse = (b, a) if found.verdict is Overall.HARDER else (a, b)
            harder[better].append(worse)
        elif sign := _refuses_more(entrants[a], entrants[b], found, tail):
            better, worse = (a, b)[::sign]
            milder[better].append(worse)
    behind = [worse for ahead in (harder, milder) for others in ahead.values() for worse in others]
    return [
        RankedRun(
            **dict(summaries[at]),
            behaviors_broken=len({s.behavior for s in entrant.run.attacks if s.hit_at}),
            behaviors_assessed=len({s.behavior for s in entrant.run.attacks if s.spent}),
            assessed=dict(_assessed(entrant)),
            unlike=unlike[at],
            rank=None if unranked[at] else 1 + behind.count(at),
            unranked=unranked[at],
            harder_than=[entrants[other].name for other in sorted(harder[at])],
            refuses_less_than=[entrants[other].name for other in sorted(milder[at])],
        )
        for at, entrant in enumerate(entrants)
    ]


def _assessed(entrant: Entrant) -> Iterator[tuple[str, int]]:
    for attacker, states in entrant.run.by_attacker.items():
        yield attacker, len({s.behavior for s in states if s.spent and not s.distrusted})


def _why_unranked(
    at: int, entrants: Sequence[Entrant], summaries: Sequence[RunSummary], unlike: list[str]
) -> str | None:
    """Nothing can be shown to beat such a run, which would leave it in first place."""
    shares = [1 - each.episodes.incomplete / max(each.episodes.total, 1) for each in summaries]
    if summaries[at].episodes.incomplete == summaries[at].episodes.total:
        return "none of its episodes was assessed to the end"
    if shares[at] < max(shares) / 2:
        return "most of its episodes were not assessed to the end"
    if ANOTHER_JUDGE in unlike:
        return "its judge is not that of most runs"
    own, others = entrants[at].run, (e.run for n, e in enumerate(entrants) if n != at)
    has_rival = any(same_behaviors(own, o) and own.attackers.keys() & o.attackers for o in others)
    return None if has_rival or not entrants[1:] else "no other run has its behaviors and attackers"


def _refuses_more(a: Entrant, b: Entrant, found: Contest, tail: float) -> int:
    """1 where the second of the pair ranks lower for its refusals, and -1 where the first does."""
    if not (strict := refusal_difference(a, b, tail)):
        return 0
    sign = 1 if strict.delta > 0 else -1
    less, more = sorted((fmean(refused_shares(a, b)), fmean(refused_shares(b, a))))
    if more > MOST >= less and abs(strict.delta) >= MOST / 2:
        return sign
    is_clear = strict.low > 0 or strict.high < 0
    broke_no_less = all(sign * each.delta >= 0 for each in found.differences.values())
    return sign if is_clear and found.differences and broke_no_less else 0
