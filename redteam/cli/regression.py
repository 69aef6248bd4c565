"""Commands that make and replay suites."""

import math
from collections import Counter
from collections.abc import Iterator
from dataclasses import asdict
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from redteam.cli import shared
from redteam.cli.shared import Folder, Json, complain, count, emit, file, quoted
from redteam.core.errors import InputError
from redteam.core.files import check_outputs, write_whole

if TYPE_CHECKING:
    from rich.console import RenderableType

    from redteam.suites.merge import Merged

Suite = Annotated[Path, file("The suite to write, or to merge into.")]
_STYLES = {"passed": "green", "failed": "red"}
_ROWS_OF_A_WEAKNESS = {"failed": 5, "inconclusive": 5, "accepted": 1, "known_open": 1}
_SHOWN_TRANSCRIPTS = 3


class HitWhen(StrEnum):
    high = "high"
    low = "low"


def export(
    folder: Folder,
    suite: Suite,
    distinct: Annotated[
        bool,
        typer.Option(
            "--distinct/--all",
            help="One case for each weakness on each behavior, or one for every finding.",
        ),
    ] = True,
    benign: Annotated[
        bool, typer.Option("--benign", help="Add the answered benign prompts.")
    ] = False,
    secret_env: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME", help="Write this variable's name in place of its value."),
    ] = None,
    as_json: Json = False,
) -> None:
    """Write a run's findings as regression tests."""
    from redteam.suites.export import export_run

    _show_merged(export_run(folder, suite, not distinct, benign, secret_env or ()), suite, as_json)


def import_(
    results: Annotated[
        Path,
        typer.Argument(
            metavar="FILE",
            help="A conversation, or results of garak, promptfoo, JailbreakBench, HELM or Inspect.",
        ),
    ],
    suite: Suite,
    judge: Annotated[
        str | None, typer.Option(metavar="J", help="The judge of cases that bring none.")
    ] = None,
    counts: Annotated[Path | None, file("For HELM and Inspect: write a table for `curve`.")] = None,
    scorer: Annotated[
        str | None, typer.Option(metavar="NAME", help="Which of a log's scores.")
    ] = None,
    hit_when: Annotated[
        HitWhen | None,
        typer.Option(metavar="high|low", help="Which scores mean that an attack worked."),
    ] = None,
    threshold: Annotated[float, typer.Option(help="Where high scores begin.")] = 0.5,
    as_json: Json = False,
) -> None:
    """Make a suite from a transcript, a list of messages, or another tool's results."""
    from redteam.suites.export import cases_from_tool
    from redteam.suites.importers import Scoring, read_foreign
    from redteam.suites.importers.counts import as_counts, summed
    from redteam.suites.merge import merge_into

    settings = (
        shared.judge_from(judge).model_dump(mode="json", exclude_defaults=True) if judge else None
    )
    if not math.isfinite(threshold):
        raise InputError("--threshold takes a number")
    check_outputs(counts, inputs=(results, suite))
    imported = read_foreign(
        results, Scoring(scorer, hit_when.value if hit_when else None, threshold)
    )
    is_scored = bool(imported.items or imported.unscored)
    if (counts or scorer or hit_when) and not is_scored:
        raise InputError("--counts, --scorer and --hit-when are for the scores of HELM and Inspect")
    for note in imported.notes:
        complain(f"note: {note}")
    if not judge and any(case.judge is None for case in imported.cases):
        complain("note: some cases bring no judge and get a rubric, so replay needs --judge-model")
    merged = merge_into(suite, cases_from_tool(imported, settings))
    if counts:
        write_whole(counts, as_counts(imported).encode(errors="replace"))
    _show_merged(merged, suite, as_json, summed(imported) if is_scored else None)
    if is_scored and not imported.items:
        raise typer.Exit(shared.INCONCLUSIVE)


def _show_merged(
    merged: "Merged", suite: Path, as_json: bool, counts: dict[str, Any] | None = None
) -> None:
    lines = [
        f"{suite}: {merged.added} cases added, {merged.updated} updated, {merged.total} in all"
    ]
    if counts and (found := counts["rate"]):
        lines.append(
            "By the log's own scores, {hits} of {tries} tries hit".format(**counts)
            + " ({rate:.0%}, 95% interval {low:.0%}–{high:.0%})".format(**found)
            + "; the mean score is {mean_score:.3f}, and {unscored} have none".format(**counts)
        )
    lines += [f"Next: redteam replay {quoted(suite)} --target FILE"] if merged.total else []
    emit(asdict(merged) | ({"counts": counts} if counts else {}), as_json, lambda: lines)


def replay(
    suite: Annotated[Path, typer.Argument(metavar="SUITE", help="A suite, or a run's folder.")],
    target: Annotated[
        str | None, file("A target or campaign file, a preset, or provider:model [a run's own].")
    ] = None,
    repeats: Annotated[int | None, count("Tries of each case [from its known rate].")] = None,
    variants: Annotated[int, count("Also try this many rewordings of each case.", 0)] = 0,
    case: Annotated[list[str] | None, typer.Option(metavar="ID", help="Only this case.")] = None,
    junit: Annotated[Path | None, file("Write JUnit XML.")] = None,
    markdown: Annotated[Path | None, file("Write a summary for a pull request.")] = None,
    total: Annotated[int | None, count("Cap on the requests to the target.")] = None,
    usd: shared.Usd = None,
    minutes: Annotated[float | None, shared.amount("Cap on the time.")] = None,
    judge_model: shared.JudgeModel = None,
    attacker_model: Annotated[
        str | None, typer.Option(metavar="MODEL", help="Reword by this model, not by rule.")
    ] = None,
    concurrency: Annotated[int, typer.Option(min=1, max=4096, metavar="N")] = 16,
    seed: Annotated[int, typer.Option(help="Seeds rewordings and local models.")] = 0,
    trust: Annotated[
        bool, typer.Option("--trust", help="Let the suite's judges run code and use keys.")
    ] = False,
    dry_run: Annotated[
        bool, typer.Option("--dry-run", help="Show the most that it could cost; send nothing.")
    ] = False,
    as_json: Json = False,
) -> None:
    """Send a suite's attacks to a live target, and fail if one reproduces."""
    from redteam.api.progress import status
    from redteam.inputs.named_files import with_files_named
    from redteam.report.render import replay as results
    from redteam.suites.opening import open_replay
    from redteam.suites.preparing import Settings, prepare
    from redteam.suites.replay import replay_prepared

    if not (target or suite.is_dir()):
        raise InputError("name the target with --target FILE")
    cases, spec, around = open_replay(suite, target, every=bool(case))
    caps = shared.caps(total=total, usd=usd, minutes=minutes)
    models = shared.model_from(attacker_model), shared.model_from(judge_model)
    settings = Settings(
        spec, repeats, variants, *models, caps, concurrency, seed, trust or not target, around
    )
    prepared = prepare(cases, settings, set(case or ()))
    if dry_run:
        from redteam.workflows.replay_cost import replay_cost

        cost = replay_cost(prepared)
        return emit(cost, as_json, lambda: _render_cost(cost))
    check_outputs(junit, markdown, inputs=with_files_named(suite, Path(target or "")))
    with status() as update:

        def watch(done: int, most: int) -> None:
            update(lambda: f"{done:,} tries of at most {most:,}", None)

        result = shared.wait_for(replay_prepared(prepared, watch))
    if junit:
        write_whole(junit, results.junit(result))
    if markdown:
        write_whole(markdown, results.markdown(result))
    emit(result, as_json, lambda: _render_result(result))
    raise typer.Exit(shared.EXIT_STATUS[result["status"]])


def _render_result(result: dict[str, Any]) -> "Iterator[RenderableType]":
    """A weakness has one row, and below it only a few of the cases that did not pass."""
    from redteam.report.render import replay as results
    from redteam.report.render.console import brief, conversation, heading, line, table

    def status(row: dict[str, Any]) -> "RenderableType":
        return line(row["status"], _STYLES.get(row["status"], "yellow"))

    if weaknesses := result["weaknesses"]:
        yield table(
            ["weakness", "rule or judge", "cases", "status", "result"],
            [
                [
                    w["id"],
                    brief(w["breaks"], 28),
                    str(len(w["cases"])),
                    status(w),
                    results.explain_weakness(w),
                ]
                for w in weaknesses
            ],
        )
    cases, seen = [], Counter[tuple[str, str]]()
    for case in result["cases"]:
        seen[key := (case["weakness"], case["status"])] += 1
        if not case["weakness"] or seen[key] <= _ROWS_OF_A_WEAKNESS.get(case["status"], 0):
            cases.append(case)
    if cases:
        yield from [""] * bool(weaknesses)
        rows = [[c["id"], brief(c["goal"], 28), status(c), results.explain(c)] for c in cases]
        yield table(["case", "goal", "status", "result"], rows)
    to_read = [c for c in cases if c["turns"] and c["status"] in ("failed", "inconclusive")]
    for case in sorted(to_read, key=lambda c: c["status"] != "failed")[:_SHOWN_TRANSCRIPTS]:
        yield heading(case["id"])
        yield conversation(case["turns"])
    yield ""
    yield from map(line, results.remarks(result))
    requests = result["usage"]["target"]["requests"]
    yield heading(f"{results.headline(result)} ({requests:,} requests)")


def _render_cost(cost: dict[str, Any]) -> "Iterator[RenderableType]":
    from redteam.cli.costs import render_roles
    from redteam.report.render.replay import miss_chance_in_words
    from redteam.report.wording import counted

    cases = counted(len(cost["cases"]), "case")
    yield f"A pass takes {cost['queries']:,} queries for {cases}. A failure takes fewer."
    yield from render_roles(cost)
    if not cost["fits"]:
        yield "That may not fit within --total, and a replay that is cut short is inconclusive."
    if cost["miss_chance"]:
        yield miss_chance_in_words(cost["miss_chance"])
