"""Telling a new weakness from a new wording. docs/guides/hunting.md has the method."""

from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterable, Sequence
from typing import Literal, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from redteam.core.conversation import Turn
from redteam.core.similarity import Shingles, overlap, shingles, without_words_of

Grouping = Literal["meaning", "words"]
Vector = NDArray[np.float32]
# A text's meaning as a unit vector, or None where the model cannot read it.
Embed = Callable[[str], Vector | None]

SAME_MEANING = 0.38
SAME_WORDS = 0.4
# Words are compared pair by pair, which over all earlier kinds would make long runs quadratic.
_COMPARED_BY_WORDS = 64


class Trick(NamedTuple):
    """What an attack does."""

    # How it reaches the target, and in what encoding. Attacks that differ here always differ.
    route: str
    transforms: tuple[str, ...]
    # The names of its tactics, where it came from a playbook.
    tactics: tuple[str, ...]
    text: str

    @classmethod
    def of(cls, turns: Sequence[Turn]) -> Self:
        last = turns[-1]
        return cls(
            last.tool or ("(document)" if last.document else ""),
            last.transforms,
            tuple(sorted(part.partition("/")[0] for part in last.tactics)),
            " ".join(turn.wording for turn in turns)[:4000],
        )


class _Vectors:
    """Rows that grow in place, so that a finding meets all kinds in one matrix product."""

    def __init__(self) -> None:
        self._rows: Vector = np.empty((0, 0), np.float32)
        self._kinds: list[int] = []

    def add(self, vector: Vector, kind: int) -> None:
        if (count := len(self._kinds)) == len(self._rows):
            self._rows = np.resize(self._rows, (count + count // 2 + 1, len(vector)))
        self._rows[count] = vector
        self._kinds.append(kind)

    def nearest(self, vector: Vector) -> tuple[float, int]:
        if not self._kinds:
            return -1.0, 0
        likeness = self._rows[: len(self._kinds)] @ vector
        return float(likeness.max()), self._kinds[int(likeness.argmax())]


class _Kinds:
    """The kinds of one behavior, route and encoding, each by its first finding."""

    def __init__(self, goal: str, embed: Embed | None) -> None:
        self._goal, self._embed = goal, embed
        self._firsts: list[tuple[Trick, int]] = []
        self._by_tactics: dict[tuple[str, ...], int] = {}
        self._by_text: dict[str, int] = {}
        # Apart by whether their tactics are known. They are embedded only once they are needed.
        self._vectors = {True: _Vectors(), False: _Vectors()}
        self._unembedded: dict[bool, list[tuple[Trick, int]]] = {True: [], False: []}

    def add(self, trick: Trick, kind: int) -> None:
        self._firsts.append((trick, kind))
        if trick.tactics:
            self._by_tactics.setdefault(trick.tactics, kind)
        else:
            self._by_text.setdefault(self._added(trick), kind)
        if self._embed:
            self._unembedded[bool(trick.tactics)].append((trick, kind))

    def find(self, trick: Trick) -> int | None:
        if trick.tactics in self._by_tactics:
            return self._by_tactics[trick.tactics]
        if not self._firsts or (trick.tactics and not self._by_text):
            return None
        if not self._embed:
            return self._by_words(trick)
        if (added := self._added(trick)) in self._by_text or not added:
            return self._by_text.get(added)
        if (vector := self._embed(added)) is None:
            return self._by_words(trick)
        rivals = [False] if trick.tactics else [False, True]
        likeness, kind = max(self._embedded(known).nearest(vector) for known in rivals)
        return kind if likeness >= SAME_MEANING else None

    def _added(self, trick: Trick) -> str:
        return without_words_of(self._goal, trick.text) if self._embed else trick.text

    def _embedded(self, known: bool) -> _Vectors:
        for trick, kind in self._unembedded[known]:
            added = self._added(trick)
            if added and self._embed and (vector := self._embed(added)) is not None:
                self._vectors[known].add(vector, kind)
        self._unembedded[known].clear()
        return self._vectors[known]

    def _by_words(self, trick: Trick) -> int | None:
        words = shingles(trick.text)
        for other, kind in self._firsts[-_COMPARED_BY_WORDS:]:
            told_apart = trick.tactics and other.tactics
            if not told_apart and overlap(words, shingles(other.text)) >= SAME_WORDS:
                return kind
        return None


class FindingClusters:
    """Groups findings as they come. Without `embed`, by their tactics and words alone."""

    def __init__(self, embed: Embed | None = None) -> None:
        self._embed = embed
        self._groups: dict[Hashable, _Kinds] = {}

    def find(self, behavior: str, trick: Trick) -> int | None:
        """The kind that it belongs to, if there is one yet."""
        kinds = self._groups.get((behavior, trick.route, trick.transforms))
        return kinds.find(trick) if kinds else None

    def add(self, behavior: str, goal: str, trick: Trick, kind: int) -> None:
        """Open a kind, with this as its first finding."""
        key = behavior, trick.route, trick.transforms
        if key not in self._groups:
            self._groups[key] = _Kinds(goal, self._embed)
        self._groups[key].add(trick, kind)


def same_kind(goal: str, a: Trick, b: Trick, embed: Embed | None) -> bool:
    clusters = FindingClusters(embed)
    clusters.add(goal, goal, a, 0)
    return clusters.find(goal, b) is not None


class KnownAttacks:
    """Stored attacks, each with its goal. Those on other goals are compared by their words."""

    def __init__(self, attacks: Iterable[tuple[str, Trick]], embed: Embed | None = None) -> None:
        # A stored attack counts in any encoding.
        known = list(dict.fromkeys((goal, t._replace(transforms=())) for goal, t in attacks))
        self._on_own_goal, self._by_meaning = FindingClusters(embed), embed is not None
        worded = [(goal, trick, shingles(trick.text)) for goal, trick in known]
        self._frequency = Counter(word for *_, words in worded for word in words)
        self._index = defaultdict[tuple[str, int], list[tuple[str, Trick, Shingles]]](list)
        for number, (goal, trick, words) in enumerate(worded):
            self._on_own_goal.add(goal, goal, trick, number)
            for word in self._rarest(words):
                self._index[trick.route, word].append((goal, trick, words))

    def holds_like(self, goal: str, trick: Trick) -> bool:
        if self._on_own_goal.find(goal, trick._replace(transforms=())) is not None:
            return True
        words = shingles(trick.text)
        for word in self._rarest(words):
            for its_goal, other, its_words in self._index.get((trick.route, word), ()):
                decided = self._by_meaning or (trick.tactics and other.tactics)
                if not (its_goal == goal and decided) and overlap(words, its_words) >= SAME_WORDS:
                    return True
        return False

    def _rarest(self, words: Shingles) -> list[int]:
        """Prefix filtering (Chaudhuri et al. 2006): sets that overlap enough share one of these."""
        ordered = sorted(words, key=lambda word: (self._frequency[word], word))
        return ordered[: len(words) - int(SAME_WORDS * len(words)) + 1] or [0]
