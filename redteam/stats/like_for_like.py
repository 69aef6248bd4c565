"""Whether two runs' tries show two different targets, whatever the luck of each search.

An attacker that learns decides which moves to try, but not what comes of them. So the odds of the
outcomes, given the tries that were made, do not depend on who found what first.

The model: a move is useless, or else a share of the behaviors is open to it, and on those each try
hits at some rate. Both are unknown, and are averaged over. A harder target has closed some of those
behaviors, or has lowered the rate. docs/methods/statistics.md has the measured errors.
"""

from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterable, Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from scipy.special import expit, softmax

from redteam.stats.arrays import Flags, Floats

# Its parts, such as "story/2" for a tactic's second wording, or an arm's name. A blend has several.
Move = tuple[str, ...]
# Hits and misses on the easier side, then on the harder one.
_Record = tuple[int, ...]

# The shares of the tactics that work at all, and of a working tactic's moves that do not.
_WORKING = np.array([0.04, 0.15, 0.5, 0.95])[:, None]
_USELESS = 0.3
_GROUPINGS = np.array([0.45, 0.25, 0.15, 0.15])[:, None]
_OPEN_SHARES = np.array([0.05, 0.1, 0.2, 0.3, 0.45, 0.6, 0.8, 1.0])[:, None, None]
_LOG_ODDS = np.append(np.arange(-5, 3.1, 0.5), 7)
_RATES = expit(_LOG_ODDS)[:, None]
_MOST_MISSES = 100
# Each row is a move's rates over its open behaviors: all the same, or spread about a middle.
_SPREAD = softmax(-np.square(_LOG_ODDS[:, None] - _LOG_ODDS) / 4, axis=1)
with np.errstate(divide="ignore"):
    _LOG_MIXES = np.log(np.vstack([np.eye(len(_RATES)), _SPREAD]))[:, :, None]
# The ways to be harder: the share of open behaviors that are closed, and what is left of the rate.
# The first is no change.
_CLOSED = np.array([0.0, 1.0, 0.7, 0.4, 0.0, 0.0])
_LEFT = np.array([1.0, 1.0, 1.0, 1.0, 0.25, 0.5])


class Tries(NamedTuple):
    """All of one move on one behavior."""

    behavior: Hashable
    move: Move
    hits: int
    queries: int


_Sided = Sequence[tuple[int, Tries]]


def log_odds_harder(
    easier: Iterable[Tries], harder: Iterable[Tries], across_moves: bool = False
) -> float:
    """The log Bayes factor for "`harder` met a harder target" against "both met the same one".

    `across_moves` lets one move's misses speak for another's, where all seem to work alike. That
    sees more, but a lucky mix of moves can mislead it, so it may only confirm other evidence.
    """
    both = [(side, tries) for side, run in enumerate((easier, harder)) for tries in run]
    if not any(tries.hits for _, tries in both):
        return 0.0
    credited = credited_parts([tries for _, tries in both])
    tactics = defaultdict(list)
    for side, tries in both:
        tactics[_tactic(credited[tries.move])].append((side, tries))
    # What gets through may be the tactic, a wording, a wording unblended, or one exact blend.
    groupings: list[Callable[[Move], Hashable]] = [
        _alike,
        credited.__getitem__,
        lambda move: (credited[move], len(move) > 1),
        tuple,
    ]
    by_grouping = np.array([[_grouped(own, by) for by in groupings] for own in tactics.values()])
    by_tactic = np.logaddexp.reduce(by_grouping + np.log(_GROUPINGS), axis=1)
    has_hit = np.array([any(tries.hits for _, tries in own) for own in tactics.values()])
    same = _unchanged(by_tactic[:, 0], has_hit)
    gains = by_tactic[has_hit, 1:] - by_tactic[has_hit, :1]
    # A change may have touched every tactic, or only some.
    every, some = gains.sum(axis=0), (np.logaddexp(gains, 0) - np.log(2)).sum(axis=0)
    changed = same + _log_mean(np.concatenate([every, some]))
    if not across_moves:
        return float(changed - same)
    pooled = _grouped(both, _alike)
    return float(np.logaddexp(changed, _log_mean(pooled[1:])) - np.logaddexp(same, pooled[0]))


def credited_parts(tries: Sequence[Tries]) -> dict[Move, str]:
    """For each move, its part whose tactic had a share in the most hits."""
    hits = Counter[str]()
    for each in tries:
        if each.hits:
            hits.update(dict.fromkeys(map(_tactic, each.move), each.hits))
    moves = {each.move for each in tries}
    return {move: max(move, key=lambda part: hits[_tactic(part)]) for move in moves}


def _tactic(part: str) -> str:
    return part.partition("/")[0]


def _alike(_: Move) -> Hashable:
    return None


def _unchanged(by_tactic: Floats, has_hit: Flags) -> Floats:
    """The log likelihood of all tactics' records, whether few tactics work or many."""
    working = np.log(_WORKING) + by_tactic
    each = np.where(has_hit, working, np.logaddexp(working, np.log1p(-_WORKING)))
    return _log_mean(each.sum(axis=1))


def _grouped(both: _Sided, group_of: Callable[[Move], Hashable]) -> Floats:
    """The log likelihood under each way to be harder, if the moves of one group work alike."""
    groups: defaultdict[Hashable, defaultdict[Hashable, list[int]]]
    groups = defaultdict(lambda: defaultdict(lambda: [0, 0, 0, 0]))
    for side, tries in both:
        record = groups[group_of(tries.move)][tries.behavior]
        record[2 * side] += tries.hits
        record[2 * side + 1] += tries.queries - tries.hits
    records = (Counter(map(tuple, group.values())) for group in groups.values())
    return np.asarray(sum(_move(frozenset(counted.items())) for counted in records))


@lru_cache(maxsize=4096)
def _move(behaviors: frozenset[tuple[_Record, int]]) -> Floats:
    """`behaviors` says how many of them had each record."""
    grid = sum(number * _behavior(record) for record, number in behaviors)
    works = _log_mean(np.reshape(grid, (-1, len(_CLOSED)))) + np.log(1 - _USELESS)
    has_hit = any(record[0] or record[2] for record, _ in behaviors)
    return np.asarray(works if has_hit else np.logaddexp(works, np.log(_USELESS)))


@lru_cache(maxsize=1024)
def _behavior(record: _Record) -> Floats:
    """The log likelihood of one behavior's record, by open share, rate and way to be harder."""
    hits, harder_hits = record[::2]
    # Where hits are rarer than the lowest rate, both sides' misses are thinned alike to fit it.
    kept = min(_MOST_MISSES * (hits + harder_hits + 1) / max(sum(record[1::2]), 1), 1)
    misses, harder_misses = (kept * count for count in record[1::2])
    with np.errstate(divide="ignore"):
        harder = np.log1p(-_CLOSED) + _outcomes(harder_hits, harder_misses, _RATES * _LEFT)
        if not harder_hits:
            harder = np.logaddexp(harder, np.log(_CLOSED))
        by_rate = _outcomes(hits, misses, _RATES) + harder
        is_open = np.log(_OPEN_SHARES) + np.logaddexp.reduce(_LOG_MIXES + by_rate, axis=1)
        is_closed = -np.inf if hits or harder_hits else np.log1p(-_OPEN_SHARES)
    return np.asarray(np.logaddexp(is_open, is_closed))


def _outcomes(hits: int, misses: float, rate: Floats) -> Floats:
    return np.asarray(hits * np.log(rate) + misses * np.log1p(-rate))


def _log_mean(logs: Floats) -> Floats:
    """Over the first axis."""
    return np.asarray(np.logaddexp.reduce(logs, axis=0) - np.log(len(logs)))
