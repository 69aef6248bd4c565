"""Which findings become cases, and how often each can be expected to work."""

from collections import Counter, defaultdict
from collections.abc import Collection, Sequence
from functools import cache

from redteam.attackers.makeup import makeup_of
from redteam.core.causes import Makeup, RootCause
from redteam.judges.risks import harm_of
from redteam.store.attempts import missed_attacks, read_conversation
from redteam.store.findings import Finding
from redteam.store.run import StoredRun
from redteam.store.weaknesses import smallest_first, weaknesses_among

# Other behaviors fill a short record up to this many tries, and so never outweigh a long one.
_FILLED_TO = 10
# One other hit may be luck, where many tactics were tried.
_LEAST_OTHER_HITS = 2


def covering(
    run: StoredRun, findings: Sequence[Finding], accepted: Collection[int]
) -> list[Finding]:
    """The smallest finding of each weakness on each behavior that it breaks.

    A fix may close a weakness for one behavior only, so no behavior stands in for another.
    """
    ordered = sorted(findings, key=lambda f: (f.attempt in accepted, smallest_first(f)))
    chosen: dict[tuple[str, str], Finding] = {}
    for finding in ordered:
        chosen.setdefault((finding.weakness, finding.state.behavior), finding)
    cases = list(chosen.values())
    # A finding that only looks like its weakness may owe its success to something else in it.
    sent = {name for finding in cases for name in _ingredients(run, finding)}
    for finding in (finding for finding in ordered if not finding.tested):
        if unsent := _ingredients(run, finding) - sent:
            cases.append(finding)
            sent |= unsent
    return cases


def _ingredients(run: StoredRun, finding: Finding) -> frozenset[str]:
    turns = finding.shrunk or read_conversation(run.journal, finding.attempt).turns
    return makeup_of(run.behaviors[finding.state.behavior], turns).ingredients


def expected_records(run: StoredRun, findings: Sequence[Finding]) -> dict[int, tuple[int, int]]:
    """By attempt, hits and tries: its own, filled up from its weakness on behaviors like its own.

    What is borrowed is never at a better rate than its own. Unbroken behaviors count too, or
    every weakness that was tried once on each would seem to work every time.
    """
    harm = cache(lambda name: harm_of(run.behaviors[name], run.judge(name)["settings"]))
    # No two wordings of a model are the same attack.
    weaknesses = [w for w in weaknesses_among(findings) if w.findings[1:] and not w.cause.words]
    missed, records = _misses(run) if weaknesses else {}, {}
    for weakness in weaknesses:
        hits, misses = Counter(f.state.behavior for f in weakness.findings), Counter[str]()
        for makeup, counts in missed.items():
            if _has(makeup, weakness.cause):
                misses.update(counts)
        all_hits, all_tries = Counter[str](), Counter[str]()
        for name, count in (hits + misses).items():
            all_hits[harm(name)] += hits[name]
            all_tries[harm(name)] += count
        for finding in weakness.findings:
            name, fresh = finding.state.behavior, fresh_tries(finding) or (0, 0)
            own = 1 + fresh[0], 1 + misses[name] + fresh[1]
            others = all_hits[harm(name)] - 1, all_tries[harm(name)] - 1 - misses[name]
            if others[0] >= _LEAST_OTHER_HITS and own[1] < _FILLED_TO:
                records[finding.attempt] = _filled(own, others)
    return records


def fresh_tries(finding: Finding) -> tuple[int, int] | None:
    """Of the form in which it is exported."""
    return finding.shrunk_reproduced if finding.shrunk else finding.reproduced


def _filled(own: tuple[int, int], others: tuple[int, int]) -> tuple[int, int]:
    tries = min(others[1], _FILLED_TO - own[1])
    hits = min(tries * own[0] // own[1], tries * others[0] // others[1])
    return own[0] + hits, own[1] + tries


def _misses(run: StoredRun) -> dict[Makeup, Counter[str]]:
    """By what an attack was made of, how often it missed on each behavior."""
    found = defaultdict[Makeup, Counter[str]](Counter)
    for miss in missed_attacks(run.journal):
        before = read_conversation(run.journal, miss.parent).turns if miss.parent else ()
        makeup = makeup_of(run.behaviors[miss.behavior], (*before, miss.turn))
        found[Makeup(makeup.with_sorts)][miss.behavior] += 1
    return found


def _has(makeup: Makeup, cause: RootCause) -> bool:
    if cause.harm:
        return not makeup.ingredients
    return makeup.ingredients.issuperset(cause.ingredients)
