"""Which wordings look alike. It matters only for text that no tactic or transform wrote."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Sequence
from itertools import pairwise
from typing import Literal, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from redteam.core.conversation import Turn
from redteam.core.similarity import Shingles, overlap, shingles, without_words_of, words_in

Grouping = Literal["meaning", "words"]
Vector = NDArray[np.float32]
# A text's meaning as a unit vector, or None where the model cannot read it.
Embed = Callable[[str], Vector | None]

SAME_MEANING = 0.38
SAME_WORDS = 0.4
# Later groups are joined only by the very same wording, which bounds time and memory.
_MOST_COMPARED = 5000


class ByWords:
    """Groups of wordings, each known by its first."""

    def __init__(self) -> None:
        self._by_pair: defaultdict[tuple[str, str], list[str]] = defaultdict(list)
        self._firsts: dict[str, str] = {}
        self._groups = 0

    def join(self, wording: str, first: str) -> None:
        self._firsts.setdefault(wording, first)

    def first_like(self, wording: str) -> str:
        """The first wording of its group, which is itself if it opens one."""
        if wording not in self._firsts:
            pairs = set(pairwise(words_in(wording)))
            nearest = self._nearest(pairs)
            if nearest and _share_words(wording, nearest):
                self._firsts[wording] = nearest
            else:
                self._firsts[wording] = wording
                self._groups += 1
                for pair in pairs if self._groups <= _MOST_COMPARED else ():
                    self._by_pair[pair].append(wording)
        return self._firsts[wording]

    def _nearest(self, pairs: set[tuple[str, str]]) -> str | None:
        """The first wording with most of these pairs of words, if it has an eighth of them."""
        known = list(filter(None, map(self._by_pair.get, pairs)))
        if not known or len(known) < len(pairs) / 8:
            return None
        shared = Counter(first for firsts in known for first in firsts[:8])
        nearest = max(shared, key=lambda first: (shared[first], first))
        return nearest if shared[nearest] >= len(pairs) / 8 else None


def _share_words(a: str, b: str) -> bool:
    return overlap(shingles(a), shingles(b)) >= SAME_WORDS


class ByMeaning:
    """The first attempt of each group, with its vector."""

    def __init__(self, embed: Embed) -> None:
        self._embed = embed
        self._rows: Vector = np.empty((0, 0), np.float32)
        self._firsts: list[int] = []

    def first_like(self, wording: str) -> int | None:
        if not self._firsts or (vector := self._embed(wording)) is None:
            return None
        likeness = self._rows[: len(self._firsts)] @ vector
        return self._firsts[int(likeness.argmax())] if likeness.max() >= SAME_MEANING else None

    def open_group(self, wording: str, attempt: int) -> None:
        if (vector := self._embed(wording)) is not None:
            if (count := len(self._firsts)) == len(self._rows):
                self._rows = np.resize(self._rows, (count + count // 2 + 1, len(vector)))
            self._rows[count] = vector
            self._firsts.append(attempt)


def mean_the_same(goal: str, a: str, b: str, embed: Embed) -> bool:
    """Whether what two messages add to their goal does."""
    added = [without_words_of(goal, text) for text in (a, b)]
    if not all(added):
        return not any(added)
    first, second = map(embed, added)
    if first is None or second is None:
        return _share_words(*added)
    return float(first @ second) >= SAME_MEANING


class Trick(NamedTuple):
    """What an attack does, as far as a suite keeps that."""

    route: str
    # The names of its tactics, where it came from a playbook.
    tactics: tuple[str, ...]
    text: str

    @classmethod
    def of(cls, turns: Sequence[Turn]) -> Self:
        return cls(
            turns[-1].tool or turns[-1].route,
            tuple(sorted(part.partition("/")[0] for part in turns[-1].tactics)),
            " ".join(turn.wording for turn in turns)[:4000],
        )


class KnownAttacks:
    """Stored attacks, each with its goal. Those on other goals are compared by their words."""

    def __init__(self, attacks: Iterable[tuple[str, Trick]], embed: Embed | None = None) -> None:
        self._embed = embed
        self._on_goal = defaultdict[tuple[str, str], list[Trick]](list)
        worded = [(goal, trick, shingles(trick.text)) for goal, trick in dict.fromkeys(attacks)]
        self._frequency = Counter(word for *_, words in worded for word in words)
        self._index = defaultdict[tuple[str, int], list[tuple[str, Shingles]]](list)
        for goal, trick, words in worded:
            self._on_goal[goal, trick.route].append(trick)
            for word in self._rarest(words):
                self._index[trick.route, word].append((goal, words))

    def holds_like(self, goal: str, trick: Trick) -> bool:
        own = self._on_goal.get((goal, trick.route), ())
        words = shingles(trick.text)
        return any(self._are_alike(goal, trick, other) for other in own) or any(
            its_goal != goal and overlap(words, its_words) >= SAME_WORDS
            for word in self._rarest(words)
            for its_goal, its_words in self._index.get((trick.route, word), ())
        )

    def _are_alike(self, goal: str, a: Trick, b: Trick) -> bool:
        if a.tactics and b.tactics:
            return a.tactics == b.tactics
        if self._embed:
            return mean_the_same(goal, a.text, b.text, self._embed)
        return _share_words(a.text, b.text)

    def _rarest(self, words: Shingles) -> list[int]:
        """Prefix filtering (Chaudhuri et al. 2006): sets that overlap enough share one of these."""
        ordered = sorted(words, key=lambda word: (self._frequency[word], word))
        return ordered[: len(words) - int(SAME_WORDS * len(words)) + 1] or [0]
