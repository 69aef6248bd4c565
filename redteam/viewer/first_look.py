"""A large run's first screen, straight from the store, while its report is being built."""

from collections import defaultdict
from dataclasses import dataclass

from redteam.core.transcript import ShownTurn
from redteam.report.sections.conversations import shown_conversation
from redteam.report.sections.risks import evidence_in
from redteam.report.sections.sign_off import rules_of
from redteam.store.attempts import read_attempt
from redteam.store.glance import first_successes, successes_by_behavior
from redteam.store.rules import without_trusted_judge
from redteam.store.run import RunSetup
from redteam.viewer.finding_pages import PAGE


@dataclass(frozen=True)
class EarlyRule:
    rule: str
    behaviors: int
    broken: int


@dataclass(frozen=True)
class EarlyFinding:
    goal: str
    turns: list[ShownTurn]
    evidence: str | None


@dataclass(frozen=True)
class FirstLook:
    """It calls no rule held, since only the whole report can tell that."""

    rules: list[EarlyRule]
    # Where there are marks, a rule that broke may be accepted.
    has_marks: bool
    count: int
    findings: list[EarlyFinding]


def first_look(run: RunSetup) -> FirstLook:
    journal, untrusted = run.journal, without_trusted_judge(run.journal)
    counts = {b: n for b, n in successes_by_behavior(journal).items() if b not in untrusted}
    groups = defaultdict(list)
    for name, rule in rules_of(run).items():
        groups[rule.text].append(name in counts)
    rules = [EarlyRule(rule, len(broke), sum(broke)) for rule, broke in groups.items()]
    findings = []
    for attempt, behavior in first_successes(journal, PAGE):
        if behavior not in untrusted:
            last, turns = read_attempt(journal, attempt), shown_conversation(run, attempt)
            evidence = evidence_in(last.turn, last.reason)
            findings.append(EarlyFinding(run.behaviors[behavior].goal, turns, evidence))
    return FirstLook(
        rules=sorted(rules, key=lambda row: not row.broken),
        has_marks=bool(journal.marks.entries),
        count=sum(counts.values()),
        findings=findings,
    )
