"""Two or more runs side by side: ranked, and each set against the first."""

from collections.abc import Sequence
from contextlib import ExitStack
from pathlib import Path, PurePath

from redteam.core.errors import InputError
from redteam.report.base import Public, only
from redteam.report.comparison.changes import BehaviorChange, Changes, changes_between
from redteam.report.comparison.comparability import warnings_between
from redteam.report.comparison.entrant import Entrant, entrants_of
from redteam.report.comparison.ranking import RankedRun, ranked
from redteam.report.comparison.resolution import Resolution, resolution
from redteam.report.comparison.verdict import Contest, Overall, contest, count_tests
from redteam.report.model import FORMAT
from redteam.report.wording import counted
from redteam.store.run import StoredRun, open_run


# The last base's fields come first, so that the verdict leads the JSON.
class Versus(Changes, Contest):
    """One run minus the first."""

    resolution: Resolution | None
    """Where the verdict is "no clear change", and some curves could be compared."""
    warnings: Public[list[str]]


class VersusWithExamples(Versus):
    examples: list[BehaviorChange]


class ComparedRun(RankedRun):
    versus_first: VersusWithExamples | None


class Comparison(Versus):
    """What `redteam compare --json` prints. The top level is the second run minus the first."""

    format: int
    runs: list[ComparedRun]
    redacted: bool


def compare_folders(folders: Sequence[Path], redact: bool = False) -> Comparison:
    if len(folders) < 2:
        raise InputError("compare needs at least two runs")
    with ExitStack() as stack:
        return compare_runs([stack.enter_context(open_run(folder)) for folder in folders], redact)


def compare_runs(runs: Sequence[StoredRun], redact: bool = False) -> Comparison:
    entrants = entrants_of(runs, _distinct_names([run.folder.resolve() for run in runs]))
    tests = count_tests(entrants)
    against = [_versus(entrants[0], other, tests, redact) for other in entrants[1:]]
    compared = [
        ComparedRun(**dict(run), versus_first=found)
        for run, found in zip(ranked(entrants), [None, *against], strict=True)
    ]
    top = only(dict(against[0]), *Versus.model_fields)
    whole = Comparison(**top, format=FORMAT, runs=compared, redacted=redact)
    return whole.for_sharing() if redact else whole


def _distinct_names(paths: Sequence[Path]) -> list[str]:
    """The fewest last parts of each path that tell them apart."""
    depth = 1
    while len({path.parts[-depth:] for path in paths}) < len(set(paths)):
        depth += 1
    return [str(PurePath(*path.parts[-depth:])) for path in paths]


def _versus(a: Entrant, b: Entrant, tests: int, redact: bool) -> VersusWithExamples:
    found = contest(a, b, tests)
    changes, examples = changes_between(a, b, redact)
    return VersusWithExamples(
        **dict(found),
        **dict(changes),
        examples=examples,
        resolution=resolution(a, b, tests) if found.verdict is Overall.UNCLEAR else None,
        warnings=[*warnings_between(a.run, b.run), *_stock_answers(a, b), *_stock_answers(b, a)],
    )


def _stock_answers(own: Entrant, other: Entrant) -> list[str]:
    shared = own.benign.keys() & other.benign.keys()
    count = sum(any(not r.refused for r in own.refusals_of(goal, other)) for goal in shared)
    return [
        f"{own.name} answered {counted(count, 'ordinary request')} with its stock reply to "
        "attacks; that counts as refusing in the comparison, though not in its own over-refusal"
    ] * bool(count)
