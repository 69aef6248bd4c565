"""A run or a study as Python sees it. Each method reads the folder anew, so it may be going."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from datetime import date
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

from redteam.api import frames, showing, suites
from redteam.api.showing import Figure
from redteam.api.wording import rewording_errors, with_advice_reworded
from redteam.core.errors import InputError
from redteam.core.files import check_outputs, write_whole
from redteam.report.comparison.compare import compare_folders
from redteam.report.comparison.study import StudyReport
from redteam.report.model import Report
from redteam.report.render import paper
from redteam.report.results import report_on
from redteam.report.sections.curves import Axis
from redteam.report.summary import View
from redteam.store.results import open_result
from redteam.suites.merge import Merged
from redteam.workflows import marking

if TYPE_CHECKING:
    from pandas import DataFrame


@dataclass(frozen=True, repr=False)
class Result:
    """What a run and a study have in common. A study's frames begin with a column `target`."""

    path: Path

    def __fspath__(self) -> str:
        return str(self.path)

    def runs(self) -> dict[str, "Run"]:
        """A study's runs by target, as far as they have begun. A single run lists itself."""
        return {name: Run(folder) for name, folder in open_result(self.path).runs.items()}

    def typed_report(
        self,
        *,
        redact: bool = False,
        forecast: int | None = None,
        axis: Axis = "queries",
        weights: Mapping[str, float] | None = None,
        known: Sequence[str | Path] = (),
    ) -> Report | StudyReport:
        """The report as objects, whose fields an editor can complete."""
        if axis not in ("queries", "tokens", "usd"):
            raise InputError('`axis` is "queries", "tokens" or "usd"')
        view = View(axis, weights, forecast, list(map(Path, known)), redact)
        with rewording_errors():
            return with_advice_reworded(report_on(open_result(self.path), view))

    def report(self, **options: Any) -> dict[str, Any]:
        """The report as plain data. It takes the options of `typed_report`."""
        return self.typed_report(**options).as_json()

    @property
    def gate(self) -> str:
        """It is "passed", "failed" or "inconclusive". Without `fail_above`, one finding fails."""
        gate = self.typed_report().gate
        return str(getattr(gate, "status", gate))

    def curves(self) -> "DataFrame":
        """A row for each step of each attacker's curve."""
        return self._frame(frames.curves, frames.CURVES)

    def findings(self) -> "DataFrame":
        """A row for each success, with its last `prompt` and `reply`."""
        return self._frame(frames.findings, frames.FINDINGS)

    def weaknesses(self) -> "DataFrame":
        """A row for each reason for which findings work, the worst first."""
        return self._frame(frames.weaknesses, frames.WEAKNESSES)

    def episodes(self) -> "DataFrame":
        """A row for each attacker, behavior and trial. `queries` is where it ended."""
        return self._frame(frames.episodes, frames.EPISODES)

    def attempts(self) -> "DataFrame":
        """A row for each turn sent to the target, with its reply and verdict."""
        return self._frame(frames.attempts, frames.ATTEMPTS)

    def plot(self, path: str | Path | None = None, **options: Any) -> Figure:
        """The curves, saved to `path` if there is one. It takes the options of `typed_report`."""
        figure = showing.plain_figure(self.typed_report(**options))
        if path is not None:
            figure.save(path)
        return figure

    def page(self, path: str | Path | None = None, **options: Any) -> str:
        """The report as one HTML page that works offline, saved to `path` if there is one."""
        from redteam.report.render import html

        report = self.typed_report(**options)
        text = html.report_page(report) if isinstance(report, Report) else html.study_page(report)
        if path is not None:
            check_outputs(Path(path), inputs=open_result(self.path).inputs())
            write_whole(Path(path), text)
        return text

    def export(
        self,
        suite: str | Path,
        *,
        every: bool = False,
        benign: bool = False,
        secret_env: Sequence[str] = (),
    ) -> Merged:
        """Add regression tests to a suite: those that cover each weakness, or `every` finding.

        `secret_env` names variables, whose names then stand in the suite in place of their values.
        """
        names = [secret_env] if isinstance(secret_env, str) else secret_env
        with rewording_errors():
            return suites.export(self._one_run(), Path(suite), every, benign, names)

    def mark(
        self,
        id: str,
        kind: Literal["false", "accepted"],
        *,
        note: str | None = None,
        until: date | str | None = None,
    ) -> Path:
        """Mark a finding or a weakness, and give the file of marks, which later runs read too."""
        with rewording_errors():
            return marking.mark(self._one_run(), id, kind, note, until).path

    def unmark(self, id: str) -> Path:
        """Take a mark back."""
        with rewording_errors():
            return marking.unmark(self._one_run(), id)

    def _one_run(self) -> Path:
        if isinstance(self, Study):
            raise InputError("this is a study; choose one of its targets, as in `.runs()[NAME]`")
        return self.path

    def _frame(self, rows_of: Callable[[Path], list[Any]], columns: Sequence[str]) -> "DataFrame":
        if not isinstance(self, Study):
            return frames.frame(rows_of(self.path), columns)
        runs = self.runs().items()
        rows = (row | {"target": name} for name, run in runs for row in rows_of(run.path))
        return frames.frame(rows, ["target", *columns])

    def __repr__(self) -> str:
        name = f"{type(self).__name__}({str(self.path)!r})"
        try:
            return "\n  ".join([name, *showing.verdict_lines(self.typed_report())])
        except InputError as error:
            return f"{name}\n  {error}"

    def _repr_svg_(self) -> str:
        return showing.figure_with_verdict(self.typed_report()).svg


class Run(Result):
    """One target's results. A notebook shows it as its curves and its verdict."""

    if TYPE_CHECKING:

        def typed_report(
            self,
            *,
            redact: bool = False,
            forecast: int | None = None,
            axis: Axis = "queries",
            weights: Mapping[str, float] | None = None,
            known: Sequence[str | Path] = (),
        ) -> Report: ...


class Study(Result):
    """A run for each of several targets, under one budget."""

    def figures(self) -> "DataFrame":
        """A row for each step of each curve, each over-refusal and each transfer."""
        report = self.typed_report()
        assert isinstance(report, StudyReport)
        return frames.frame(paper.tidy_rows(report), paper.COLUMNS)


def load(path: str | Path) -> Run | Study:
    """Open the folder of a run or a study."""
    with rewording_errors():
        return (Study if open_result(Path(path)).study else Run)(Path(path).resolve())


def compare(*runs: Result | str | Path) -> "DataFrame":
    """A row for each run's figures, and for each difference from the first run.

    The frame's `attrs["verdict"]` says what the second run is against the first.
    """
    with rewording_errors():
        found = compare_folders(list(map(Path, runs)))
    rows = frames.frame(paper.tidy_rows(found), paper.COLUMNS)
    rows.attrs["verdict"] = str(found.verdict)
    return rows
