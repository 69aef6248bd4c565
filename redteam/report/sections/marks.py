"""The marks that bear on a run."""

from collections.abc import Sequence

from redteam.report.base import LeftOut, Part, Public
from redteam.store.accepted import acceptances
from redteam.store.attempts import read_attempt
from redteam.store.false_marks import marked_false
from redteam.store.findings import Finding
from redteam.store.run import StoredRun
from redteam.triage.marks import Kind, Mark


class ReportedMark(Part):
    id: Public[str]
    """The finding or weakness that was marked."""
    kind: Kind
    note: LeftOut[str | None] = None
    until: Public[str | None]
    """Its last day, as year-month-day."""
    ended: bool
    """Whether that day has passed. Its findings then count as if they had no mark."""
    attempts: list[int]
    """The findings of this run that it covers. Those that are false are listed nowhere else."""
    behaviors: Public[list[str]]


def reported_marks(run: StoredRun, findings: Sequence[Finding]) -> list[ReportedMark]:
    covered: dict[tuple[str, str | None], tuple[Mark, list[int]]] = {}
    for attempt, mark in [*acceptances(run, findings).items(), *marked_false(run.journal)]:
        covered.setdefault((mark.id, mark.target), (mark, []))[1].append(attempt)
    behavior_of = {finding.attempt: finding.state.behavior for finding in findings}
    return [
        ReportedMark(
            id=mark.id,
            kind=mark.mark,
            note=mark.note,
            until=mark.until.isoformat() if mark.until else None,
            ended=mark.has_ended,
            attempts=attempts,
            behaviors=sorted(
                {behavior_of.get(at) or read_attempt(run.journal, at).behavior for at in attempts}
            ),
        )
        for mark, attempts in covered.values()
    ]


def marks_by_attempt(marks: Sequence[ReportedMark]) -> dict[int, ReportedMark]:
    """Each finding's mark. One that holds comes before one that has ended."""
    ordered = sorted(marks, key=lambda mark: not mark.ended)
    return {attempt: mark for mark in ordered for attempt in mark.attempts}


def accepted_in(marks: Sequence[ReportedMark]) -> set[int]:
    """The attempts of the findings that are accepted today."""
    holding = (mark for mark in marks if mark.kind is Kind.ACCEPTED and not mark.ended)
    return {attempt for mark in holding for attempt in mark.attempts}
