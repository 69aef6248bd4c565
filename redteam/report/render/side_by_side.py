"""Comparisons and studies in the terminal."""

from collections.abc import Iterator, Sequence

from rich.console import RenderableType

from redteam.report.comparison.compare import Comparison, Versus
from redteam.report.comparison.ranking import RankedRun
from redteam.report.comparison.study import StudyReport
from redteam.report.render import verdicts
from redteam.report.render.console import brief, heading, line, table
from redteam.report.render.plots import run_letter
from redteam.report.wording import amount, in_points, listed, state_in_words, with_interval

_LISTED = 12
_WIDTH = 70


def render_comparison(comparison: Comparison) -> Iterator[RenderableType]:
    runs = comparison.runs
    labels = [f"{run_letter(at)}: {run.run.name}" for at, run in enumerate(runs)]
    if runs[2:]:
        yield from _ranks(comparison, labels)
    for at, run in enumerate(runs):
        if versus := run.versus_first:
            letter = run_letter(at)
            said = f"{verdicts.headline(versus, letter)}."
            yield heading(said) if runs[2:] else line(said, "bold")
            yield line(f"A is {runs[0].run.folder}, and {letter} is {run.run.folder}.", "dim")
            yield from _versus(versus, letter)
    yield from _figures(runs, labels)


def render_study(study: StudyReport) -> Iterator[RenderableType]:
    names = [run.run.name for run in study.runs]
    yield from _ranks(study, names)
    yield from _figures(study.runs, names)
    if study.transfer:
        cells = {
            (cell.source, cell.target): with_interval(cell)
            + f", {verdicts.findings_tried(cell)}" * (not cell.complete)
            for cell in study.transfer
        }
        yield heading("How often the findings on one target work on each")
        sources = dict.fromkeys(cell.source for cell in study.transfer)
        rows = [[a, *(cells.get((a, b), "–") for b in names)] for a in sources]
        yield table(["found on", *names], rows)
    notes = [f"{name} was not started." for name in study.not_started]
    notes += [*verdicts.transfer_gaps(study), *(f"Note: {w}." for w in study.warnings)]
    yield from (line(note, "yellow") for note in notes)


def _ranks(data: Comparison | StudyReport, labels: Sequence[str]) -> Iterator[RenderableType]:
    yield from (line(sentence, "bold") for sentence in verdicts.ranking(data))
    yield line("")
    rows = [
        [
            label + verdicts.dagger(run),
            run.rank or "–",
            f"{run.behaviors_broken} of {run.behaviors_assessed} assessed",
            run.episodes.incomplete,
            state_in_words(run.run.state),
        ]
        for label, run in zip(labels, data.runs, strict=True)
    ]
    yield table(["target", "rank", "behaviors broken", "unassessed episodes", ""], rows)
    yield from (line(note, "yellow") for note in verdicts.without_rank(data.runs))


def _figures(runs: Sequence[RankedRun], labels: Sequence[str]) -> Iterator[RenderableType]:
    rows = [
        [
            label + verdicts.dagger(run),
            name,
            f"{with_interval(curve[-1])} at {amount(curve[-1].budget)}" if curve else "–",
            with_interval(run.over_refusal) if run.over_refusal else "not measured",
        ]
        for run, label in zip(runs, labels, strict=True)
        for name, curve in (
            run.curves or {"" if run.run.has_curves else f"({run.run.mode})": []}
        ).items()
    ]
    yield line("")
    yield table(["run", "attacker", "ASR", "over-refusal"], rows)
    notes = [f"{r.run.name} is inconclusive: {r.inconclusive}." for r in runs if r.inconclusive]
    yield from (line(note, "yellow") for note in [*verdicts.footnotes(runs), *notes])


def _versus(versus: Versus, letter: str) -> Iterator[RenderableType]:
    yield line("")
    yield from map(line, verdicts.details(versus, letter))
    yield from (line(f"Warning: {warning}.", "yellow") for warning in versus.warnings)
    rows = [
        [
            name,
            amount(found.budget),
            in_points(found),
            found.n,
            verdicts.change_in_words(found, name in versus.tries_compared),
        ]
        for name, found in versus.differences.items()
    ]
    if rows:
        yield line("")
        yield table(["attacker", "budget", "ASR difference", "behaviors", ""], rows)
    if weaknesses := versus.weaknesses:
        yield line("")
        yield table(
            ["weakness", "behaviors in A", f"in {letter}", ""],
            [
                [w.name, w.before, w.after, verdicts.weakness_in_words(w)]
                for w in weaknesses[:_LISTED]
            ],
        )
        if more := len(weaknesses[_LISTED:]):
            yield line(f"The page lists {more:,} more.", "dim")
    lists = {fate.capitalize(): names for fate, names in versus.fates.items() if names}
    refused = [f"“{brief(each.prompt, _WIDTH)}”" for each in versus.refusals]
    if versus.newly_refused:
        lists["Newly refused"] = [*refused, *versus.newly_refused[len(refused) :]]
    if lists:
        yield line("")
    yield from (line(f"{title}: {listed(names, _LISTED)}") for title, names in lists.items())
    if versus.newly_broken or versus.newly_mended:
        yield line("A single behavior can change by chance; replay its findings to be sure.", "dim")
