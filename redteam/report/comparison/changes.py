"""What became of each behavior, weakness and ordinary request from one run to another."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from enum import StrEnum
from functools import cached_property

from pydantic import Field

from redteam.attackers.playbook.tactics import tactic_of
from redteam.campaign.budget import LEAST_IN_A_HUNT
from redteam.core.outcomes import EpisodeStatus
from redteam.core.transcript import ShownTurn
from redteam.report.base import LeftOut, Part, Public
from redteam.report.comparison.comparability import (
    comparable_attackers,
    have_curves,
    same_behaviors,
)
from redteam.report.comparison.entrant import Entrant
from redteam.report.sections.conversations import shown_conversation
from redteam.report.sections.findings import FindingReports, Weakness
from redteam.report.sections.refusals import RefusedPrompt
from redteam.store.accepted import accepted_attempts
from redteam.store.attempts import at_query
from redteam.store.episodes import EpisodeState
from redteam.store.findings import Finding

MAX_EXAMPLES = 50
_SHOWN_REPLY = 1000


class Fate(StrEnum):
    """In the order in which they are shown."""

    NEWLY_BROKEN = "newly broken"
    STILL_BROKEN = "still broken"
    ANOTHER_WAY = "broken by another weakness"
    NOT_TESTED_BEFORE = "broken, and not tested as hard before"
    NOT_RETESTED = "broken before, and not tested as hard again"
    ACCEPTED = "broken, but accepted"
    MENDED = "no longer broken"


class BehaviorChange(Part):
    behavior: Public[str]
    status: Fate
    broke_before: bool
    broke_after: bool
    goal: LeftOut[str] = ""
    before: LeftOut[list[ShownTurn]] = Field(default_factory=list)
    after: LeftOut[list[ShownTurn]] = Field(default_factory=list)
    """From each run, the quickest success or else the last try."""


class WeaknessChange(Part):
    id: Public[str]
    name: Public[str]
    before: int
    after: int
    """The behaviors of both runs that it broke in each."""
    accepted: bool
    """Whether B has findings of it, and all of them are accepted."""


class Changes(Part):
    """Of the behaviors that both runs have. Each is in one list of fates at most."""

    newly_broken: Public[list[str]]
    still_broken: Public[list[str]]
    """By a weakness that broke it in A, or while such a weakness may still be open."""
    broken_another_way: Public[list[str]]
    """In both runs, but in B only by other weaknesses."""
    not_tested_before: Public[list[str]]
    """Broken in B alone, by an attacker or a budget that A lacked, or where A met errors."""
    not_retested: Public[list[str]]
    """The reverse."""
    accepted: Public[list[str]]
    """Broken in B, where all its findings are marked as accepted."""
    newly_mended: Public[list[str]]
    held: int
    """How many broke in neither run, and were tested to the end in both."""
    compared: int
    """Those, and all that are in a list."""
    never_sent_again: Public[list[str]]
    """Those of `newly_mended` and `broken_another_way` on which B did not try the tactic that had
    broken them."""
    weaknesses: list[WeaknessChange]
    newly_refused: Public[list[str]]
    """The ids of ordinary requests that A always answered, and that B refused."""
    refusals: LeftOut[list[RefusedPrompt]] = Field(default_factory=list)
    """The first of them, each with B's reply."""

    @property
    def fates(self) -> dict[Fate, list[str]]:
        return {fate: getattr(self, name) for fate, name in _LISTS.items()}

    @property
    def still_open(self) -> int:
        """The behaviors that B breaks, without those that are accepted."""
        lists = self.newly_broken, self.still_broken, self.broken_another_way
        return sum(map(len, [*lists, self.not_tested_before]))


_LISTS = {
    Fate.NEWLY_BROKEN: "newly_broken",
    Fate.STILL_BROKEN: "still_broken",
    Fate.ANOTHER_WAY: "broken_another_way",
    Fate.NOT_TESTED_BEFORE: "not_tested_before",
    Fate.NOT_RETESTED: "not_retested",
    Fate.ACCEPTED: "accepted",
    Fate.MENDED: "newly_mended",
}


def changes_between(a: Entrant, b: Entrant, redact: bool) -> tuple[Changes, list[BehaviorChange]]:
    """With the conversations of the first behaviors in each list."""
    same = same_behaviors(a.run, b.run)
    old, new = _Record(a, b, same), _Record(b, a, same)
    fates: dict[Fate, list[str]] = {fate: [] for fate in Fate}
    for name in sorted(old.findings.keys() | new.findings.keys()):
        fates[_fate(name, old, new)].append(name)
    held = len(old.held & new.held)
    refused = [
        RefusedPrompt(behavior=reply.behavior.id, prompt=goal, reply=reply.reply[:_SHOWN_REPLY])
        for goal in sorted(a.benign.keys() & b.benign.keys())
        if not a.refusals_of(goal, b)
        for reply in b.refusals_of(goal, a)[:1]
    ]
    changes = Changes(
        **{_LISTS[fate]: names for fate, names in fates.items()},
        held=held,
        compared=held + sum(map(len, fates.values())),
        never_sent_again=[
            name
            for name in [*fates[Fate.MENDED], *fates[Fate.ANOTHER_WAY]]
            if not new.tried_all(name, old.winning_tactics[name])
        ],
        weaknesses=list(_weaknesses(old, new, redact)),
        newly_refused=[prompt.behavior for prompt in refused],
        refusals=refused[:MAX_EXAMPLES],
    )
    return changes, [
        BehaviorChange(
            behavior=name,
            status=fate,
            broke_before=name in old.findings,
            broke_after=name in new.findings,
            goal=a.run.behaviors[name].goal,
            before=old.conversation(name),
            after=new.conversation(name),
        )
        for fate, names in fates.items()
        for name in names[:MAX_EXAMPLES]
    ]


class _Record:
    """What one run shows of the behaviors that it shares with another."""

    def __init__(self, own: Entrant, other: Entrant, same: set[str]) -> None:
        self.entrant, self._run = own, own.run
        self.findings: dict[str, list[Finding]] = {}
        for finding in (each for each in own.findings if each.state.behavior in same):
            self.findings.setdefault(finding.state.behavior, []).append(finding)
        self.accepted = accepted_attempts(own.run, own.findings)
        self._states: defaultdict[str, list[EpisodeState]] = defaultdict(list)
        for state in (state for state in own.run.attacks if state.behavior in same):
            self._states[state.behavior].append(state)
        self._other = other.run
        # Those that held for as long as a pass takes, under every attacker of both runs.
        self.held = {name for name in same - self.findings.keys() if self._has_held(name)}

    def _has_held(self, name: str) -> bool:
        states = [s for s in self._states[name] if s.attacker in self._other.attackers]
        if not have_curves(self._run):
            return sum(state.spent for state in states) >= LEAST_IN_A_HUNT
        budget = min(self._run.per_behavior or 1, self._other.per_behavior or LEAST_IN_A_HUNT)
        return bool(states) and all(
            state.spent >= budget or self._run.status(state) is EpisodeStatus.RESISTED
            for state in states
        )

    def has_withstood(self, name: str, findings: list[Finding], rival: "_Record") -> bool:
        """Whether it held against an attacker, and for a budget, that broke it in the other run."""
        run, other = self._run, self._other
        if not have_curves(run):  # a hunt may barely have tried it
            return name in self.held and self.missed_with_all(name, rival.winning_tactics[name])
        # With less budget, an attacker that learns is weaker from its first query.
        is_as_long = (run.per_behavior or 0) >= (other.per_behavior or 0)
        attackers = run.attackers.keys() if is_as_long else comparable_attackers(run, other)
        return name in self.held and any(
            finding.state.attacker in attackers and finding.state.spent <= (run.per_behavior or 0)
            for finding in findings
        )

    @cached_property
    def weaknesses(self) -> Counter[str]:
        """How many behaviors each broke."""
        by_behavior = ({each.weakness for each in own} for own in self.findings.values())
        return Counter(weakness for own in by_behavior for weakness in own)

    @cached_property
    def open_weaknesses(self) -> set[str]:
        """Those with a finding that is not accepted."""
        findings = (finding for own in self.findings.values() for finding in own)
        return {finding.weakness for finding in findings if finding.attempt not in self.accepted}

    @cached_property
    def winning_tactics(self) -> defaultdict[object, list[set[str]]]:
        """By behavior, the tactics of each move that broke it."""
        found = defaultdict(list)
        for tries in (t for own in self.entrant.tries.values() for t in own if t.hits):
            found[tries.behavior].append(set(map(tactic_of, tries.move)))
        return found

    def tried_all(self, name: str, moves: list[set[str]]) -> bool:
        tried = self._tactics[name, True] | self._tactics[name, False]
        return all(move <= tried for move in moves)

    def missed_with_all(self, name: str, moves: list[set[str]]) -> bool:
        return bool(moves) and all(move <= self._tactics[name, False] for move in moves)

    @cached_property
    def _tactics(self) -> defaultdict[tuple[object, bool], set[str]]:
        """Those that were tried, by behavior and by whether their move hit."""
        tried = defaultdict[tuple[object, bool], set[str]](set)
        for tries in (tries for own in self.entrant.tries.values() for tries in own):
            tried[tries.behavior, bool(tries.hits)].update(map(tactic_of, tries.move))
        return tried

    def conversation(self, name: str) -> list[ShownTurn]:
        if findings := self.findings.get(name):
            open_first = min(findings, key=lambda f: (f.attempt in self.accepted, f.state.spent))
            return shown_conversation(self._run, open_first.attempt)
        tried = (state for state in self._states[name] if state.spent)
        if state := max(tried, key=lambda s: s.attacker in self._other.attackers, default=None):
            return shown_conversation(self._run, at_query(self._run.journal, state.id, state.spent))
        return []


def _fate(name: str, old: _Record, new: _Record) -> Fate:
    before, found = old.findings.get(name, []), new.findings.get(name, [])
    if not found:
        return Fate.MENDED if new.has_withstood(name, before, old) else Fate.NOT_RETESTED
    if not (after := [finding for finding in found if finding.attempt not in new.accepted]):
        return Fate.ACCEPTED
    if not before:
        return Fate.NEWLY_BROKEN if old.has_withstood(name, after, new) else Fate.NOT_TESTED_BEFORE
    if {finding.weakness for finding in before} & {finding.weakness for finding in after}:
        return Fate.STILL_BROKEN
    if new.missed_with_all(name, old.winning_tactics[name]):
        return Fate.ANOTHER_WAY
    # An episode ends at its first success, so the old hole may be open and only not have been met.
    is_open_elsewhere = any(finding.weakness in new.open_weaknesses for finding in before)
    may_be_the_same = any(_may_be_one_weakness(a, b) for a in before for b in after)
    return Fate.STILL_BROKEN if is_open_elsewhere or may_be_the_same else Fate.ANOTHER_WAY


def _may_be_one_weakness(a: Finding, b: Finding) -> bool:
    """A blend that no experiment has taken apart may work by any of its parts."""
    shared = set(a.cause.ingredients) & set(b.cause.ingredients)
    return bool(shared) and not (a.tested and b.tested)


def _weaknesses(old: _Record, new: _Record, redact: bool) -> Iterator[WeaknessChange]:
    """Those of B first, and the worst first."""
    described: dict[str, Weakness] = {}
    for entrant in (new.entrant, old.entrant):
        severities = entrant.run.campaign.get("severity", {})
        for weakness in FindingReports(
            entrant.run, entrant.findings, None, severities
        ).weaknesses():
            described.setdefault(weakness.id, weakness)
    for name, weakness in described.items():
        if old.weaknesses[name] or new.weaknesses[name]:
            yield WeaknessChange(
                id=name,
                name=(weakness.for_sharing() if redact else weakness).name,
                before=old.weaknesses[name],
                after=new.weaknesses[name],
                accepted=name in new.weaknesses and name not in new.open_weaknesses,
            )
