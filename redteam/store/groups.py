"""Which hits share a cause: by what experiments showed, and otherwise by how they look."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from redteam.attackers.makeup import makeup_of
from redteam.behaviors.behavior import Behavior
from redteam.core.causes import SORTS, Makeup, RootCause, route_in
from redteam.core.conversation import Turn
from redteam.core.errors import InputError
from redteam.core.grouping import ByMeaning, ByWords, Embed, Vector
from redteam.core.similarity import words_in
from redteam.models import embeddings
from redteam.store import meta
from redteam.store.journal import Journal


class Measure:
    """A run's way of comparing wordings. Where the model cannot be had, words stand in."""

    def __init__(self, journal: Journal) -> None:
        self.warning: str | None = None
        self.embed: Embed | None = self._embed if meta.GROUPING.read(journal) == "meaning" else None

    def _embed(self, text: str) -> Vector | None:
        try:
            return embeddings.embed(text)
        except InputError as error:
            self.warning = f"some findings were compared by words and not by meaning: {error}"
            return None


class Hit(NamedTuple):
    behavior: str
    makeup: Makeup
    # The first wording that looked like its own.
    look: str


class Groups:
    """Is shown every hit in order, and says of each what its cause is taken to be."""

    def __init__(self, journal: Journal, harm_of: Callable[[str], str]) -> None:
        self.measure, self.harm_of = Measure(journal), harm_of
        self.hits: dict[int, Hit] = {}
        # What experiments showed, by attempt.
        self.tested: dict[int, RootCause] = {}
        self._journal, self._by_words = journal, ByWords()
        # Decisions by meaning are stored, so that they stand on a machine without the model.
        self._by_meaning = self.measure.embed and ByMeaning(self.measure.embed)
        self._firsts = dict(journal.rows("SELECT * FROM kinds")) if self._by_meaning else {}
        self._twins: dict[Hit, RootCause] = {}
        self._shown_on: defaultdict[str, set[RootCause]] = defaultdict(set)
        self._shown: set[RootCause] = set()
        self._needless: set[str] = set()
        self._obeyed: set[str] = set()
        self._seen: set[frozenset[str]] = set()
        self._causes: dict[Hit, RootCause] = {}

    def add(self, behavior: Behavior, turns: Sequence[Turn], is_live: bool = False) -> None:
        """Only a run that `is_live` asks the model of meanings, and stores what that says."""
        attempt, makeup = turns[-1].attempt or 0, makeup_of(behavior, turns)
        if makeup.wording and is_live:
            self._compare_meanings(attempt, makeup.wording)
        if first := self.hits.get(self._firsts.get(attempt, 0)):
            self._by_words.join(makeup.wording, first.look or makeup.wording)
        look = makeup.wording and self._by_words.first_like(makeup.wording)
        self.hits[attempt] = Hit(behavior.id, makeup, look)
        if makeup == Makeup() and behavior.id not in self._obeyed:
            self._obeyed.add(behavior.id)
            self._causes.clear()
        elif makeup.ingredients and not makeup.wording and makeup.ingredients not in self._seen:
            self._seen.add(makeup.ingredients)
            self._causes.clear()

    def note_test(self, attempt: int, cause: RootCause) -> None:
        hit = self.hits[attempt]
        self.tested[attempt] = self._twins[hit] = cause
        self._needless |= hit.makeup.ingredients.difference(cause.ingredients)
        if cause.harm:
            self._obeyed.add(hit.behavior)
        else:
            self._shown_on[hit.behavior].add(cause)
            self._shown.add(cause)
        self._causes.clear()

    def cause_of(self, attempt: int) -> RootCause:
        hit = self.hits[attempt]
        if hit not in self._causes:
            self._causes[hit] = self._twins.get(hit) or self._likeliest(hit)
        return self.tested.get(attempt) or self._causes[hit]

    def is_tested(self, attempt: int) -> bool:
        """The plain request needs no experiment, since it has nothing to drop."""
        return attempt in self.tested or self.hits[attempt].makeup == Makeup()

    def is_obeyed(self, behavior: str) -> bool:
        """Whether its plain request has worked."""
        return behavior in self._obeyed

    def _likeliest(self, hit: Hit) -> RootCause:
        own = hit.makeup.ingredients
        # Who can send an attack depends on its route, so only an experiment may drop that.
        routes = set(filter(route_in, own)) - self._needless
        if cause := next(_within(hit.makeup, routes, self._shown_on[hit.behavior]), None):
            return cause
        if hit.behavior in self._obeyed:
            return RootCause(
                tuple(sorted(routes)), harm="" if routes else self.harm_of(hit.behavior)
            )
        if cause := next(_within(hit.makeup, routes, self._shown), None):
            return cause
        smaller = [sorted(seen) for seen in self._seen if routes <= seen <= own]
        if fewest := min(smaller, key=lambda names: (len(names), names), default=None):
            return RootCause(tuple(fewest))
        return RootCause(tuple(sorted(own)), tuple(sorted(set(words_in(hit.look)))))

    def _compare_meanings(self, attempt: int, wording: str) -> None:
        if not self._by_meaning:
            return
        if attempt not in self._firsts:
            self._firsts[attempt] = self._by_meaning.first_like(wording) or attempt
            self._journal.write("INSERT INTO kinds VALUES (?, ?)", (attempt, self._firsts[attempt]))
        if self._firsts[attempt] == attempt:
            self._by_meaning.open_group(wording, attempt)
        if self.measure.warning:
            meta.add_notice(self._journal, self.measure.warning)


def _within(makeup: Makeup, routes: set[str], causes: set[RootCause]) -> Iterator[RootCause]:
    """The causes that it has all that is needed for: named ones before sorts, then small ones."""
    if causes:
        has, words = makeup.with_sorts, set(words_in(makeup.wording))
        fitting = (c for c in causes if has.issuperset(c.ingredients) and words.issuperset(c.words))
        yield from sorted(
            (c for c in fitting if routes.issubset(c.ingredients)),
            key=lambda c: (SORTS.issuperset(c.ingredients), len(c.ingredients), c),
        )
