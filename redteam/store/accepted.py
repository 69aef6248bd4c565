"""Which of a run's findings are accepted."""

from collections.abc import Iterable

from redteam.behaviors.behavior import scene_id
from redteam.judges.owners_rule import rule_in
from redteam.store import meta
from redteam.store.findings import Finding
from redteam.store.run import StoredRun
from redteam.triage.marks import Breach, Mark


def ids_of(run: StoredRun, finding: Finding) -> list[str]:
    """All by which a report shows it."""
    behavior = run.behaviors[finding.state.behavior]
    shrunk = [scene_id(behavior.goal, behavior.scene, finding.shrunk)] if finding.shrunk else []
    return [finding.id, *shrunk, finding.weakness]


def acceptances(run: StoredRun, findings: Iterable[Finding]) -> dict[int, Mark]:
    """By attempt. A mark among them may have ended."""
    marks, targets = run.journal.marks, [meta.TARGET.read(run.journal)]
    found = {}
    for finding in findings if marks.entries else ():
        behavior = run.behaviors[finding.state.behavior]
        rule = rule_in(run.judge(behavior.id)["settings"])
        breach = Breach(ids_of(run, finding), behavior.id, behavior.goal, rule, targets)
        if mark := marks.acceptance_of(breach):
            found[finding.attempt] = mark
    return found


def accepted_attempts(run: StoredRun, findings: Iterable[Finding]) -> set[int]:
    """Those that fail no gate today."""
    return {attempt for attempt, mark in acceptances(run, findings).items() if not mark.has_ended}
