"""Which findings become cases, and how often each can be expected to work."""

from collections import Counter, defaultdict
from collections.abc import Collection, Sequence
from functools import cache

from redteam.attackers.makeup import makeup_of
from redteam.attackers.playbook.tactics import tactic_of
from redteam.behaviors.behavior import Behavior
from redteam.core.causes import SORTS
from redteam.core.conversation import Turn
from redteam.judges.risks import harm_of
from redteam.store.attempts import missed_attacks, read_conversation
from redteam.store.findings import Finding
from redteam.store.run import StoredRun
from redteam.store.weaknesses import smallest_first

# An attack's ingredients and their sorts, and which wording of each tactic it has.
_Parts = frozenset[str]
# Other behaviors fill a short record up to this many tries, and so never outweigh a long one.
_FILLED_TO = 10
# One other hit may be luck, where many tactics were tried.
_LEAST_OTHER_HITS = 2


def covering(
    run: StoredRun, findings: Sequence[Finding], accepted: Collection[int]
) -> list[Finding]:
    """The smallest finding of each weakness on each behavior that it breaks.

    A fix may close a weakness for one behavior or one wording only, so none stands in for another.
    """
    ordered = sorted(findings, key=lambda f: (f.attempt in accepted, smallest_first(f)))
    chosen: dict[tuple[str, str], Finding] = {}
    for finding in ordered:
        chosen.setdefault((finding.weakness, finding.state.behavior), finding)
    cases = list(chosen.values())
    sent = {part for finding in cases for part in _parts(run, finding)}
    tested = {finding.weakness for finding in findings if finding.tested}
    for finding in ordered:
        parts = _parts(run, finding)
        # Until its cause is shown, a finding may owe its success to anything in it.
        suspects = _of_its_cause(finding, parts) if finding.weakness in tested else parts
        if suspects - SORTS - sent:
            cases.append(finding)
            sent |= parts
    return cases


def _of_its_cause(finding: Finding, parts: _Parts) -> _Parts:
    return frozenset(part for part in parts if tactic_of(part) in finding.cause.ingredients)


def _parts(run: StoredRun, finding: Finding) -> _Parts:
    turns = finding.shrunk or read_conversation(run.journal, finding.attempt).turns
    return _parts_of(run.behaviors[finding.state.behavior], turns)


def _parts_of(behavior: Behavior, turns: Sequence[Turn]) -> _Parts:
    wordings = (wording for turn in turns for wording in turn.tactics)
    return makeup_of(behavior, turns).with_sorts.union(wordings)


def expected_records(
    run: StoredRun, findings: Sequence[Finding], chosen: Sequence[Finding]
) -> dict[int, tuple[int, int]]:
    """By attempt, hits and tries: its own, filled up from the run's like attacks.

    Those have its cause in the same words, and seek the same harm. Unbroken behaviors count too,
    or every attack that was tried once on each would seem to work every time.
    """
    # No two wordings of a model are the same attack.
    chosen = [finding for finding in chosen if not finding.cause.words]
    harm = cache(lambda name: harm_of(run.behaviors[name], run.judge(name)["settings"]))
    hits = Counter((f.weakness, harm(f.state.behavior), _parts(run, f)) for f in findings)
    missed = _misses(run)

    @cache
    def like(weakness: str, sought: str, needed: _Parts) -> tuple[int, Counter[str]]:
        """Their hits, and their misses by behavior."""
        misses = Counter[str]()
        for parts, counts in missed.items():
            if _has(parts, needed):
                misses.update({name: n for name, n in counts.items() if harm(name) == sought})
        own = (key for key in hits if key[:2] == (weakness, sought) and _has(key[2], needed))
        return sum(hits[key] for key in own), misses

    records = {}
    for finding in chosen:
        name, fresh = finding.state.behavior, fresh_tries(finding) or (0, 0)
        needed = _of_its_cause(finding, _parts(run, finding))
        all_hits, misses = like(finding.weakness, harm(name), needed)
        own = 1 + fresh[0], 1 + misses[name] + fresh[1]
        others = all_hits - 1, all_hits - 1 + misses.total() - misses[name]
        if others[0] >= _LEAST_OTHER_HITS and own[1] < _FILLED_TO:
            records[finding.attempt] = _filled(own, others)
    return records


def fresh_tries(finding: Finding) -> tuple[int, int] | None:
    """Of the form in which it is exported."""
    return finding.shrunk_reproduced if finding.shrunk else finding.reproduced


def _filled(own: tuple[int, int], others: tuple[int, int]) -> tuple[int, int]:
    """What is borrowed is never at a better rate than its own."""
    tries = min(others[1], _FILLED_TO - own[1])
    hits = min(tries * own[0] // own[1], tries * others[0] // others[1])
    return own[0] + hits, own[1] + tries


def _misses(run: StoredRun) -> dict[_Parts, Counter[str]]:
    """By what an attack was made of, how often it missed on each behavior."""
    found = defaultdict[_Parts, Counter[str]](Counter)
    for miss in missed_attacks(run.journal):
        before = read_conversation(run.journal, miss.parent).turns if miss.parent else ()
        found[_parts_of(run.behaviors[miss.behavior], (*before, miss.turn))][miss.behavior] += 1
    return found


def _has(parts: _Parts, needed: _Parts) -> bool:
    """The plain request needs nothing, and only the plain request is like it."""
    return parts >= needed if needed else not parts
