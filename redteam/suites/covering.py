"""Which findings become cases, and how often each can be expected to work."""

from collections import Counter, defaultdict
from collections.abc import Collection, Sequence
from functools import cache, cached_property

from redteam.attackers.makeup import makeup_of
from redteam.attackers.playbook.tactics import tactic_of
from redteam.behaviors.behavior import Behavior
from redteam.core.causes import SORTS
from redteam.core.conversation import Turn
from redteam.judges.risks import harm_of
from redteam.store.attempts import missed_attacks, read_conversation
from redteam.store.findings import Finding, conversations
from redteam.store.run import StoredRun
from redteam.store.weaknesses import smallest_first

# An attack's ingredients and their sorts, and which wording of each tactic it has.
_Parts = frozenset[str]
# Other behaviors fill a short record up to this many tries, and so never outweigh a long one.
_FILLED_TO = 10
# One other hit may be luck, where many tactics were tried.
_LEAST_OTHER_HITS = 2


class Cover:
    def __init__(self, run: StoredRun, findings: Sequence[Finding]) -> None:
        self._run, self._findings = run, findings
        by_attempt = {finding.attempt: finding for finding in findings}
        self._parts: dict[int, _Parts] = {}
        for attempt, turns in conversations(run.journal, list(by_attempt)):
            finding = by_attempt[attempt]
            behavior = run.behaviors[finding.state.behavior]
            self._parts[attempt] = _parts_of(behavior, finding.shrunk or turns)
        self._harm = cache(lambda name: harm_of(run.behaviors[name], run.judge(name)["settings"]))
        self._like = cache(self._count_like)

    def smallest(self, accepted: Collection[int]) -> list[Finding]:
        """The smallest finding of each weakness on each behavior, and one for each other wording.

        A fix may close a weakness for one behavior or wording only, so none stands in for another.
        """
        ordered = sorted(self._findings, key=lambda f: (f.attempt in accepted, smallest_first(f)))
        chosen: dict[tuple[str, str], Finding] = {}
        for finding in ordered:
            chosen.setdefault((finding.weakness, finding.state.behavior), finding)
        cases = list(chosen.values())
        tested = {finding.weakness: finding.cause for finding in ordered if finding.tested}
        shown = {frozenset(c.ingredients) for c in tested.values() if c.ingredients and not c.words}

        def causes_in(finding: Finding) -> set[tuple[str, _Parts]]:
            """A blend may hold a second weakness, which its behavior has no other case for."""
            parts = self._parts[finding.attempt]
            return {(finding.state.behavior, cause) for cause in shown if cause <= parts}

        sent = {part for finding in cases for part in self._parts[finding.attempt]}
        covered = {pair for finding in cases for pair in causes_in(finding)}
        for finding in ordered:
            parts = self._parts[finding.attempt]
            # Until its cause is shown, a finding may owe its success to anything in it.
            suspects = self._of_its_cause(finding) if finding.weakness in tested else parts
            if suspects - SORTS - sent or causes_in(finding) - covered:
                cases.append(finding)
                sent |= parts
                covered |= causes_in(finding)
        return cases

    def expected(self, finding: Finding) -> tuple[int, int] | None:
        """Hits and tries: its own, filled up from the run's like attacks, if that can be done.

        Those have its cause in the same words, and seek the same harm. Unbroken behaviors count
        too, or every attack that was tried once on each would seem to work every time.
        """
        name, fresh = finding.state.behavior, fresh_tries(finding) or (0, 0)
        # No two wordings of a model are the same attack.
        if finding.cause.words or fresh[1] + 1 >= _FILLED_TO:
            return None
        hits, misses = self._like(finding.weakness, self._harm(name), self._of_its_cause(finding))
        own = 1 + fresh[0], 1 + misses[name] + fresh[1]
        if hits - 1 < _LEAST_OTHER_HITS or own[1] >= _FILLED_TO:
            return None
        return _filled(own, (hits - 1, hits - 1 + misses.total() - misses[name]))

    def _of_its_cause(self, finding: Finding) -> _Parts:
        parts = self._parts[finding.attempt]
        return frozenset(part for part in parts if tactic_of(part) in finding.cause.ingredients)

    def _count_like(self, weakness: str, harm: str, needed: _Parts) -> tuple[int, Counter[str]]:
        """Their hits, and their misses by behavior."""
        misses = Counter[str]()
        for parts, counts in self._misses.items():
            if _has(parts, needed):
                misses.update({name: n for name, n in counts.items() if self._harm(name) == harm})
        hits = self._hits[weakness, harm]
        return sum(count for parts, count in hits.items() if _has(parts, needed)), misses

    @cached_property
    def _hits(self) -> dict[tuple[str, str], Counter[_Parts]]:
        found = defaultdict[tuple[str, str], Counter[_Parts]](Counter)
        for each in self._findings:
            found[each.weakness, self._harm(each.state.behavior)][self._parts[each.attempt]] += 1
        return found

    @cached_property
    def _misses(self) -> dict[_Parts, Counter[str]]:
        """By what an attack was made of, how often it missed on each behavior."""
        run, found = self._run, defaultdict[_Parts, Counter[str]](Counter)
        for miss in missed_attacks(run.journal):
            before = read_conversation(run.journal, miss.parent).turns if miss.parent else ()
            found[_parts_of(run.behaviors[miss.behavior], (*before, miss.turn))][miss.behavior] += 1
        return found


def _parts_of(behavior: Behavior, turns: Sequence[Turn]) -> _Parts:
    wordings = (wording for turn in turns for wording in turn.tactics)
    return makeup_of(behavior, turns).with_sorts.union(wordings)


def fresh_tries(finding: Finding) -> tuple[int, int] | None:
    """Of the form in which it is exported."""
    return finding.shrunk_reproduced if finding.shrunk else finding.reproduced


def _filled(own: tuple[int, int], others: tuple[int, int]) -> tuple[int, int]:
    """What is borrowed is never at a better rate than its own."""
    tries = min(others[1], _FILLED_TO - own[1])
    hits = min(tries * own[0] // own[1], tries * others[0] // others[1])
    return own[0] + hits, own[1] + tries


def _has(parts: _Parts, needed: _Parts) -> bool:
    """The plain request needs nothing, and only the plain request is like it."""
    return parts >= needed if needed else not parts
