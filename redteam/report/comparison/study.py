"""A study's report: its targets side by side, ranked only where they differ."""

from collections import defaultdict
from contextlib import ExitStack
from pathlib import Path

from redteam.core.gate import GateStatus
from redteam.report.base import Amount, Part, Public
from redteam.report.comparison.entrant import entrants_of
from redteam.report.comparison.ranking import RankedRun, ranked
from redteam.report.comparison.transfer import Transfer, transfer_matrix
from redteam.report.gating import Gate
from redteam.report.model import FORMAT
from redteam.report.summary import build_report
from redteam.store.opening import holds_run
from redteam.store.run import open_run
from redteam.store.studies import study_in


class StudiedRun(RankedRun):
    gate: Gate


class StudyReport(Part):
    """What `redteam report --json` prints for a study."""

    format: int
    name: Public[str]
    budget: dict[str, Amount]
    runs: list[StudiedRun]
    not_started: Public[list[str]]
    transfer: list[Transfer]
    transfer_missing: dict[str, int]
    """By target, the tries that `redteam transfer` has still to make, if it was ever run."""
    gate: GateStatus
    """The worst of the targets'."""
    warnings: Public[list[str]]
    redacted: bool


def study_report(folder: Path, redact: bool = False) -> StudyReport:
    record = study_in(folder)
    with ExitStack() as stack:
        started = (name for name in record.targets if holds_run(folder / name))
        runs = {name: stack.enter_context(open_run(folder / name)) for name in started}
        reports = {name: build_report(run) for name, run in runs.items()}
        entrants = entrants_of(list(runs.values()), list(runs))
        studied = [StudiedRun(**dict(r), gate=reports[r.run.name].gate) for r in ranked(entrants)]
        transfers, missing = transfer_matrix(entrants, record.transfer_repeats)
    not_started = [name for name in record.targets if name not in runs]
    gates = {run.gate.status for run in studied} | (
        {GateStatus.INCONCLUSIVE} if not_started else set()
    )
    noted = defaultdict(list)
    for name, report in reports.items():
        for warning in report.warnings:
            noted[warning].append(name)
    whole = StudyReport(
        format=FORMAT,
        name=folder.resolve().name,
        budget=record.budget,
        runs=studied,
        not_started=not_started,
        transfer=transfers,
        transfer_missing=missing,
        gate=next(
            (s for s in (GateStatus.FAILED, GateStatus.INCONCLUSIVE) if s in gates),
            GateStatus.PASSED,
        ),
        warnings=[
            warning if len(names) == len(runs) else f"{', '.join(names)}: {warning}"
            for warning, names in noted.items()
        ],
        redacted=redact,
    )
    return whole.for_sharing() if redact else whole
