"""A study's report: its targets side by side, ranked only where they differ."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from contextlib import ExitStack
from itertools import permutations
from pathlib import Path

from redteam.core.gate import GateStatus
from redteam.report.base import Amount, Part, Public, only
from redteam.report.comparison.compare import Overall, versus
from redteam.report.estimates import Share
from redteam.report.gating import Gate
from redteam.report.model import FORMAT, RunSummary
from redteam.report.sections.curves import Curves
from redteam.report.summary import build_report
from redteam.stats.rates import rate
from redteam.store import meta
from redteam.store.findings import distinct, read_findings
from redteam.store.opening import holds_run
from redteam.store.run import StoredRun, open_run
from redteam.store.studies import study_in


class StudiedRun(RunSummary):
    behaviors_broken: int
    gate: Gate
    harder_than: Public[list[str]]
    """The targets that are clearly easier to break, and do not clearly refuse less."""
    rank: int | None
    """1, and one more for each target that is clearly harder to break. Null where no episode was
    assessed."""


class Transfer(Share):
    """How often one target's distinct findings work on another, over `n` tries."""

    source: Public[str]
    target: Public[str]
    findings: int


class StudyReport(Part):
    """What `redteam report --json` prints for a study."""

    format: int
    name: Public[str]
    budget: dict[str, Amount]
    runs: list[StudiedRun]
    not_started: Public[list[str]]
    transfer: list[Transfer]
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
        harder, transfers = _harder_pairs(runs), list(_transfers(runs))
    studied = [
        StudiedRun(
            **only(dict(report), *RunSummary.model_fields, "behaviors_broken", "gate"),
            harder_than=[easier for hard, easier in harder if hard == name],
            rank=1 + sum(easier == name for _, easier in harder)
            if report.episodes.incomplete < report.episodes.total
            else None,
        )
        for name, report in reports.items()
    ]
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
        gate=next(
            (s for s in (GateStatus.FAILED, GateStatus.INCONCLUSIVE) if s in gates),
            GateStatus.PASSED,
        ),
        warnings=[f"{', '.join(names)}: {warning}" for warning, names in noted.items()],
        redacted=redact,
    )
    return whole.for_sharing() if redact else whole


def _harder_pairs(runs: Mapping[str, StoredRun]) -> list[tuple[str, str]]:
    curves, pairs = {name: Curves(run) for name, run in runs.items()}, list(permutations(runs, 2))
    tests = len(pairs) // 2 * max((len(run.attackers) for run in runs.values()), default=0)
    return [
        (b, a) for a, b in pairs if versus(curves[a], curves[b], tests).verdict is Overall.HARDER
    ]


def _transfers(runs: Mapping[str, StoredRun]) -> Iterator[Transfer]:
    counts = {name: meta.TRANSFERS.read(run.journal) for name, run in runs.items()}
    for source, run in runs.items() if any(counts.values()) else ():
        units = {
            finding.id: run.behaviors[finding.state.behavior].independent_unit
            for finding in distinct(read_findings(run))
        }
        for target in runs:
            tried = {k: v for k, v in counts[target].get(source, {}).items() if k in units and v[1]}
            tries = [
                (n < hits, units[k], 1 / made)
                for k, (hits, made) in tried.items()
                for n in range(made)
            ]
            if tries and (found := rate(*zip(*tries, strict=True))):
                yield Transfer(**vars(found), source=source, target=target, findings=len(tried))
