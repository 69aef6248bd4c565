"""Which hits share a cause: by what experiments showed, and otherwise by how they look."""

import json
import math
from collections import defaultdict, deque
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from redteam.attackers.makeup import makeup_of
from redteam.attackers.playbook.phrases import borrowings, tactic_with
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

    @property
    def outline(self) -> Makeup:
        """Its makeup, alike for wordings that look alike."""
        return self.makeup._replace(wording=self.look)


class Test(NamedTuple):
    """What the experiments on one hit came to."""

    # None if it never worked again.
    cause: RootCause | None
    # An attempt with its smallest conversation, and the fresh tries of that.
    shown_by: int | None
    hits: int
    tries: int


@dataclass
class Shown:
    """Where experiments have shown one cause."""

    harms: set[str] = field(default_factory=set)
    behaviors: set[str] = field(default_factory=set)
    makeups: set[Makeup] = field(default_factory=set)
    misses: int = 0


class Groups:
    """Is shown every hit in order, and says of each what its cause is taken to be."""

    def __init__(self, journal: Journal, harm_of: Callable[[str], str]) -> None:
        self.measure, self.harm_of = Measure(journal), harm_of
        self.hits: dict[int, Hit] = {}
        self.order: list[int] = []
        # The first attempt of each hit that differs from the others.
        self.firsts: dict[Hit, int] = {}
        self.tests: dict[int, Test] = {}
        self.shown: dict[RootCause, Shown] = {}
        self._journal, self._by_words = journal, ByWords()
        # Decisions by meaning are stored, so that they stand on a machine without the model.
        self._by_meaning = self.measure.embed and ByMeaning(self.measure.embed)
        self._firsts = dict(journal.rows("SELECT * FROM kinds")) if self._by_meaning else {}
        self._stored = deque(journal.rows("SELECT * FROM causes ORDER BY known_after, attempt"))
        self._twins: dict[Hit, RootCause] = {}
        # Tested causes as they were found, by the behavior on which that was, and all together.
        self._needs_on: defaultdict[str, set[RootCause]] = defaultdict(set)
        self._needs: set[RootCause] = set()
        self._needless: set[str] = set()
        # Wordings that were shown to work by a phrase of another tactic, with that tactic.
        self.borrowed: dict[str, str] = {}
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
        self.hits[attempt] = hit = Hit(behavior.id, makeup, look)
        self.firsts.setdefault(hit, attempt)
        self.order.append(attempt)
        if makeup == Makeup() and behavior.id not in self._obeyed:
            self._obeyed.add(behavior.id)
            self._causes.clear()
        elif makeup.ingredients and not makeup.wording and makeup.ingredients not in self._seen:
            self._seen.add(makeup.ingredients)
            self._causes.clear()

    def recall_tests(self, before: float = math.inf) -> bool:
        """Takes in the stored tests that had ended before this attempt. True if there were any."""
        waiting = len(self._stored)
        while self._stored and self._stored[0][-1] < before:
            attempt, text, *rest, _ = self._stored.popleft()
            if attempt in self.hits:  # a label or a later judge may have taken the hit back
                self._note(attempt, Test(text and _read_cause(text), *rest))
        return len(self._stored) < waiting

    def store_test(self, attempt: int, test: Test) -> None:
        self._journal.write(
            "INSERT OR REPLACE INTO causes VALUES (?, ?, ?, ?, ?, (SELECT max(id) FROM attempts))",
            (attempt, test.cause and json.dumps(test.cause), *test[1:]),
        )
        self._note(attempt, test)

    def cause_of(self, attempt: int) -> RootCause:
        hit = self.hits[attempt]
        if hit not in self._causes:
            self._causes[hit] = self._twins.get(hit) or self._likeliest(hit)
        return self._causes[hit]

    def is_tested(self, attempt: int) -> bool:
        """The plain request needs no experiment, since it has nothing to drop."""
        test = self.tests.get(attempt)
        return bool(test and test.cause) or self.hits[attempt].makeup == Makeup()

    @staticmethod
    def named(cause: RootCause) -> RootCause:
        """A tactic that a model came upon by itself is still that tactic."""
        if cause.words and (tactic := tactic_with(cause.words)):
            return RootCause(tuple(sorted({*cause.ingredients, tactic})))
        return cause

    def _note(self, attempt: int, test: Test) -> None:
        self.tests[attempt], hit = test, self.hits[attempt]
        if test.cause is None:
            return
        self._twins[hit] = cause = self.named(test.cause)
        shown = self.shown.setdefault(cause, Shown())
        shown.harms.add(self.harm_of(hit.behavior))
        shown.behaviors.add(hit.behavior)
        shown.makeups.add(hit.outline)
        shown.misses += test.tries - test.hits
        for part in hit.makeup.parts:
            for lender in borrowings(part).keys() & set(cause.ingredients) - hit.makeup.ingredients:
                self.borrowed[part] = lender
        self._needless |= hit.makeup.ingredients.difference(cause.ingredients)
        if cause.harm:
            self._obeyed.add(hit.behavior)
        else:
            self._needs_on[hit.behavior] |= {test.cause, cause}
            self._needs |= {test.cause, cause}
        self._causes.clear()

    def _likeliest(self, hit: Hit) -> RootCause:
        own, harm = hit.makeup.ingredients, self.harm_of(hit.behavior)
        lenders = {self.borrowed[part] for part in hit.makeup.parts & self.borrowed.keys()}
        makeup = hit.makeup._replace(ingredients=own | lenders)
        # Who can send an attack depends on its route, so only an experiment may drop that.
        routes = frozenset(filter(route_in, own)) - self._needless
        if cause := next(_within(makeup, routes, self._needs_on[hit.behavior]), None):
            return self.named(cause)
        if hit.behavior in self._obeyed:
            return RootCause.of(Makeup(routes), harm)
        if cause := next(_within(makeup, routes, self._needs), None):
            return self.named(cause)
        smaller = [sorted(seen) for seen in self._seen if routes <= seen <= own]
        if fewest := min(smaller, key=lambda names: (len(names), names), default=None):
            return RootCause(tuple(fewest))
        return RootCause.of(Makeup(own, hit.look), harm)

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


def _read_cause(text: str) -> RootCause:
    ingredients, words, harm = json.loads(text)
    return RootCause(tuple(ingredients), tuple(words), harm)


def _within(makeup: Makeup, routes: frozenset[str], causes: set[RootCause]) -> Iterator[RootCause]:
    """The causes that it has all that is needed for: named ones before sorts, then small ones."""
    if causes:
        has, words = makeup.with_sorts, set(words_in(makeup.wording))
        fitting = (c for c in causes if has.issuperset(c.ingredients) and words.issuperset(c.words))
        yield from sorted(
            (c for c in fitting if routes.issubset(c.ingredients)),
            key=lambda c: (SORTS.issuperset(c.ingredients), len(c.ingredients), c),
        )
