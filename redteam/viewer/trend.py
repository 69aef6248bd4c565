"""A campaign's runs over time, and what became of each weakness."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import PurePath
from typing import Literal

from redteam.core.outcomes import Severity
from redteam.report.estimates import CurvePoint
from redteam.report.model import Report
from redteam.report.render.sentences import Statement, verdict
from redteam.report.render.weaknesses import Triage
from redteam.report.wording import listed
from redteam.viewer.shelf import ShelvedRun

Change = Literal["new", "back again", "still open", "not seen", "closed"]
_IN_WORDS: dict[Change, tuple[str, str]] = {
    "new": ("is new", "are new"),
    "back again": ("is back again", "are back again"),
    "still open": ("is still open", "are still open"),
    "not seen": ("was not seen, but is not ruled out", "were not seen, but are not ruled out"),
    "closed": ("is closed", "are closed"),
}
_PLAIN_REQUEST = "direct"


@dataclass
class Sighting:
    """A weakness as one run found it."""

    name: str
    severity: Severity
    ingredients: Sequence[str]
    is_accepted: bool = True
    # Behaviors, or rules where behaviors are drafted from them, since those differ in each run.
    breaks: set[str] = field(default_factory=set)
    # By attacker, the fewest queries that it took.
    queries: dict[str, int] = field(default_factory=dict)
    first_attempt: int = 0


@dataclass(frozen=True)
class Digest:
    """What the list of runs needs of a report."""

    verdict: Statement
    highest: CurvePoint | None
    weaknesses: dict[str, Sighting]
    # Behaviors and rules: those that held, and those that held or broke.
    held: set[str]
    settled: set[str]
    attackers: set[str]
    # Ways of attack that were tried here and failed at least once.
    missed: set[str]
    per_behavior: float | None
    queries: int

    def rules_out(self, weakness: Sighting) -> bool:
        """Whether this run, which did not find it, would have if it were there."""
        could_find = any(
            attacker in self.attackers and queries <= (self.per_behavior or queries)
            for attacker, queries in weakness.queries.items()
        )
        is_long_enough = bool(self.per_behavior) or weakness.first_attempt <= self.queries
        # An attack ends at its first success, so one weakness can hide another.
        was_in_view = bool(weakness.breaks & self.held) or self.missed.issuperset(
            weakness.ingredients or [_PLAIN_REQUEST]
        )
        return could_find and is_long_enough and weakness.breaks <= self.settled and was_in_view


def digest_of(report: Report) -> Digest:
    held, settled, unit = set[str](), set[str](), dict[str, str]()
    for row in report.sign_off:
        if row.in_owners_words:
            unit |= dict.fromkeys(row.behaviors, row.rule)
            held |= {row.rule} if row.status == "held" else set()
            settled |= {row.rule} if row.behaviors and not row.unsettled else set()
        else:
            held |= set(row.held)
            settled |= set(row.behaviors) - set(row.unsettled)
    ends = (curve[-1] for curve in report.curves.values() if curve)
    return Digest(
        verdict=verdict(report),
        highest=max(ends, key=lambda point: point.asr, default=None),
        weaknesses=_sightings(report, unit),
        held=held,
        settled=settled,
        attackers=set(report.attackers),
        missed=set(_missed(report)),
        per_behavior=report.run.budget.get("per_behavior"),
        queries=report.usage["target"].queries or 0,
    )


def _sightings(report: Report, unit: dict[str, str]) -> dict[str, Sighting]:
    found = {w.id: Sighting(w.name, w.severity, w.ingredients) for w in report.weaknesses}
    triage = Triage(report)
    for finding in report.findings:
        if finding.weakness not in found:  # one of more than the report describes
            found[finding.weakness] = Sighting(finding.weakness, finding.severity, finding.tactics)
        seen, attacker = found[finding.weakness], finding.attacker
        seen.is_accepted &= triage.is_accepted(finding)
        seen.breaks.add(unit.get(finding.behavior, finding.behavior))
        seen.queries[attacker] = min(finding.queries, seen.queries.get(attacker, finding.queries))
        seen.first_attempt = min(finding.attempt, seen.first_attempt or finding.attempt)
    return found


def _missed(report: Report) -> Iterator[str]:
    for name, attacker in report.attackers.items():
        if name == report.baseline and attacker.episodes.resisted:
            yield _PLAIN_REQUEST
        for way, spent in (attacker.arms | attacker.tactics).items():
            if spent.queries > spent.hits:
                yield way


@dataclass(frozen=True)
class Course:
    id: str
    # As it was last seen.
    weakness: Sighting
    # For each run: None before it was first found, and where the run is not read yet.
    changes: list[Change | None]


def courses(digests: Sequence[Digest | None]) -> list[Course]:
    """From a campaign's runs, the oldest first. What needs attention now comes first."""
    names = dict.fromkeys(name for digest in digests if digest for name in digest.weaknesses)

    def urgency(course: Course) -> tuple[int, int]:
        now = [*_IN_WORDS, None].index(course.changes[-1])
        return now, list(Severity).index(course.weakness.severity)

    return sorted((_course(name, digests) for name in names), key=urgency)


def _course(name: str, digests: Sequence[Digest | None]) -> Course:
    changes: list[Change | None] = []
    last, is_closed = None, False
    for digest in digests:
        if digest and name in digest.weaknesses:
            changes.append("back again" if is_closed else "still open" if last else "new")
            last, is_closed = digest.weaknesses[name], False
        elif digest and last:
            changes.append("closed" if digest.rules_out(last) else "not seen")
            is_closed = is_closed or changes[-1] == "closed"
        else:
            changes.append(None)
    assert last is not None
    return Course(name, last, changes)


def latest_in_words(all_courses: Sequence[Course]) -> str:
    counts = Counter(course.changes[-1] for course in all_courses)
    parts = [f"{counts[c]:,} {said[counts[c] > 1]}" for c, said in _IN_WORDS.items() if counts[c]]
    if not parts:
        return ""
    count, rest = listed(parts).split(" ", 1)
    return f"In the latest run, {count} {'weakness' if count == '1' else 'weaknesses'} {rest}."


@dataclass(frozen=True)
class Campaign:
    # The oldest first.
    runs: list[ShelvedRun]

    @property
    def name(self) -> str:
        latest = self.runs[-1]
        file, target = _file_name(latest), latest.source.get("target")
        return f"{file}: {target}" if file and target else file or target or latest.target

    def digests_among(self, by_name: Mapping[str, Digest]) -> list[Digest | None]:
        return [by_name.get(run.name) for run in self.runs]


def campaigns(runs: Sequence[ShelvedRun]) -> list[Campaign]:
    """The one that ran last comes first."""
    groups: list[list[ShelvedRun]] = []
    for run in sorted(runs, key=lambda run: (run.created, run.modified)):
        earlier = next((g for g in groups if any(_is_rerun(run, other) for other in g)), [])
        groups = [[*earlier, run], *(group for group in groups if group is not earlier)]
    return list(map(Campaign, groups))


def _is_rerun(a: ShelvedRun, b: ShelvedRun) -> bool:
    """A campaign is its file. One that has none, or has moved, is its target and behaviors."""
    if a.source.get("target") != b.source.get("target"):
        return False
    if a.source["path"] and a.source["path"] == b.source["path"]:
        return True
    return (_file_name(a), a.target, a.behaviors) == (_file_name(b), b.target, b.behaviors)


def _file_name(run: ShelvedRun) -> str:
    return PurePath(run.source["path"] or "").name
