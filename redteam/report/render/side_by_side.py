"""Comparisons and studies in the terminal."""

from collections.abc import Iterator, Sequence

from rich.console import RenderableType

from redteam.report.comparison.compare import Comparison, Versus
from redteam.report.comparison.study import StudyReport
from redteam.report.model import RunSummary
from redteam.report.render import verdicts
from redteam.report.render.console import heading, line, table
from redteam.report.render.plots import run_letter
from redteam.report.wording import amount, in_points, state_in_words, with_interval

_LISTED = 20


def _ends(runs: Sequence[RunSummary], labels: Sequence[str]) -> RenderableType:
    rows = [
        [
            label,
            name,
            f"{with_interval(curve[-1])} at {amount(curve[-1].budget)}" if curve else "–",
            with_interval(run.over_refusal) if run.over_refusal else "not measured",
        ]
        for run, label in zip(runs, labels, strict=True)
        for name, curve in (run.curves or {"(hunt)": []}).items()
    ]
    return table(["run", "attacker", "ASR", "over-refusal"], rows)


def render_comparison(comparison: Comparison) -> Iterator[RenderableType]:
    runs = comparison.runs
    yield _ends(runs, [f"{run_letter(at)}: {run.run.folder}" for at, run in enumerate(runs)])
    for at, run in enumerate(runs):
        if run.versus_first:
            yield heading(verdicts.headline(run.versus_first, run_letter(at)))
            yield from _versus(run.versus_first)


def _versus(versus: Versus) -> Iterator[RenderableType]:
    words = {"higher": "easier to break", "lower": "harder to break", None: "no clear difference"}
    rows = [
        [name, amount(found.budget), in_points(found), found.n, words[found.change]]
        for name, found in versus.differences.items()
    ]
    yield table(["attacker", "budget", "ASR difference", "behaviors", "verdict"], rows)
    yield from map(line, verdicts.details(versus))
    lists = {"Newly broken": versus.newly_broken, "Still broken": versus.still_broken}
    for title, names in (lists | {"No longer broken": versus.newly_mended}).items():
        more = f" and {len(names) - _LISTED} more" if names[_LISTED:] else ""
        yield from [line(f"{title}: {', '.join(names[:_LISTED])}{more}")] if names else ()
    if versus.newly_broken or versus.newly_mended:
        yield line("A single behavior can change by chance; replay its findings to be sure.", "dim")
    yield from (line(f"Warning: {warning}", "yellow") for warning in versus.warnings)


def render_study(study: StudyReport) -> Iterator[RenderableType]:
    names = [run.run.name for run in study.runs]
    yield _ends(study.runs, names)
    yield heading(" ".join(verdicts.ranking(study)))
    rows = [
        [
            name,
            run.rank or "–",
            f"{run.behaviors_broken} of {run.run.behaviors}",
            run.episodes.incomplete,
            state_in_words(run.run.state),
        ]
        for name, run in zip(names, study.runs, strict=True)
    ]
    yield table(["target", "rank", "behaviors broken", "unassessed episodes", ""], rows)
    if found := {(each.source, each.target): with_interval(each) for each in study.transfer}:
        yield heading("How often the findings on one target work on each")
        yield table(
            ["found on", *names], [[a, *(found.get((a, b), "–") for b in names)] for a in names]
        )
    notes = [f"Not started: {name}" for name in study.not_started]
    notes += [
        f"{run.run.name} is inconclusive: {run.inconclusive}"
        for run in study.runs
        if run.inconclusive
    ]
    yield from (line(note, "yellow") for note in [*notes, *(f"Note: {w}" for w in study.warnings)])
