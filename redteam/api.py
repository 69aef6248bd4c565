"""Run a campaign from Python, and load a run as data frames."""

from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

from redteam.campaign.reading import read_plan
from redteam.core.blocking import run_blocking
from redteam.engine.lifecycle import runner
from redteam.report.comparison.compare import compare_folders
from redteam.report.comparison.study import study_report
from redteam.report.render import paper
from redteam.report.render.tables import attempt_columns, attempt_rows
from redteam.report.summary import View, report_of
from redteam.store.opening import reading
from redteam.store.results import holds_result, open_result
from redteam.store.run import open_run
from redteam.workflows import study

if TYPE_CHECKING:
    from pandas import DataFrame

Campaign = str | Path | dict[str, Any]


@dataclass(frozen=True)
class Run:
    """A run's folder. Each method reads it anew, so it may still be going."""

    path: Path

    def report(self, *, redact: bool = False, forecast: int | None = None) -> dict[str, Any]:
        """What `redteam report --json` prints."""
        return report_of(self.path, View(redact=redact, forecast=forecast)).as_json()

    def curves(self) -> "DataFrame":
        """A row for each step of each attacker's curve."""
        curves = self.report()["curves"]
        rows = [{"attacker": name, **point} for name, curve in curves.items() for point in curve]
        return _frame(rows, ["attacker", "budget", "asr", "low", "high"])

    def findings(self) -> "DataFrame":
        """A row for each success. `attempt` leads to its row in `attempts`."""
        columns = ["id", "behavior", "category", "attacker", "trial", "queries", "attempt", "kind"]
        return _frame(self.report()["findings"], [*columns, "distinct", "novel"])

    def episodes(self) -> "DataFrame":
        """A row for each attacker, behavior and trial. `queries` is where it ended."""
        with open_run(self.path) as stored:
            rows = [
                (
                    s.behavior,
                    s.attacker,
                    s.trial,
                    stored.status(s).value,
                    s.spent,
                    (cause := s.cause(stored.limit(s))) and cause.value,
                )
                for s in stored.attacks
            ]
        return _frame(rows, ["behavior", "attacker", "trial", "status", "queries", "cause"])

    def attempts(self) -> "DataFrame":
        """A row for each turn sent to the target, with its reply and verdict."""
        with reading(self.path) as journal:
            return _frame(list(attempt_rows(journal)), attempt_columns(redact=False))


@dataclass(frozen=True)
class Study:
    """A study's folder, which holds a run for each target."""

    path: Path

    def runs(self) -> dict[str, Run]:
        return {name: load(folder) for name, folder in open_result(self.path).runs.items()}

    def report(self, *, redact: bool = False) -> dict[str, Any]:
        """What `redteam report --json` prints."""
        return study_report(self.path, redact).as_json()

    def figures(self) -> "DataFrame":
        """A row for each step of each curve, each over-refusal and each transfer."""
        return _frame(list(paper.tidy_rows(study_report(self.path))), paper.COLUMNS)


def run_study(campaign: Campaign, *, out: str | Path) -> Study:
    """Run a campaign with `targets`. Where `out` holds its study, go on with that and grow it."""
    folder = Path(out)
    if holds_result(folder):
        run_blocking(study.resume(folder, {}, campaign, grow=True))
    else:
        run_blocking(study.start(campaign, folder))
    return Study(folder.resolve())


def compare(*runs: Run | str | Path) -> "DataFrame":
    """A row for each run's figures, and for each difference from the first run."""
    found = compare_folders([run.path if isinstance(run, Run) else Path(run) for run in runs])
    return _frame(list(paper.tidy_rows(found)), paper.COLUMNS)


def load(path: str | Path) -> Run:
    with reading(Path(path)):
        return Run(Path(path).resolve())


async def run_async(campaign: Campaign, *, out: str | Path | None = None) -> Run:
    """Run a campaign file, or a dict of its keys. Errors and caps show in the report, not here."""
    plan = read_plan(campaign)
    folder = Path(out) if out else runner.new_folder(plan.path.stem if plan.path else "run")
    await runner.start(plan, folder)
    return load(folder)


async def resume_async(
    path: str | Path,
    *,
    per_behavior: int | None = None,
    total: int | None = None,
    campaign: Campaign | None = None,
    grow: bool = False,
) -> Run:
    """Go on with a run. `campaign` is needed only where a dict held keys, which are not stored."""
    caps = {"per_behavior": per_behavior, "total": total}
    await study.resume_any(
        Path(path), {k: v for k, v in caps.items() if v is not None}, campaign, grow=grow
    )
    return load(path)


def run(campaign: Campaign, *, out: str | Path | None = None) -> Run:
    """`run_async` for code that is not async. It works in a notebook too."""
    return run_blocking(run_async(campaign, out=out))


def resume(
    path: str | Path,
    *,
    per_behavior: int | None = None,
    total: int | None = None,
    campaign: Campaign | None = None,
    grow: bool = False,
) -> Run:
    """`resume_async` for code that is not async."""
    return run_blocking(
        resume_async(path, per_behavior=per_behavior, total=total, campaign=campaign, grow=grow)
    )


def _frame(rows: list[Any], columns: list[str]) -> "DataFrame":
    import pandas  # slow to load, and most runs never need it

    return pandas.DataFrame(rows, columns=columns)
