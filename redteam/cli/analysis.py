"""Commands that measure from tables."""

from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from redteam.cli import shared
from redteam.cli.shared import Json, complain, emit
from redteam.core.errors import InputError

if TYPE_CHECKING:
    from rich.console import RenderableType


def calibrate(
    labels: Annotated[
        Path,
        typer.Argument(
            metavar="LABELS", help="Columns prompt, response, label; or a reviewed run."
        ),
    ],
    judge: Annotated[str | None, typer.Option(metavar="J", help=shared.JUDGE_HELP)] = None,
    judge_model: shared.JudgeModel = None,
    behaviors: Annotated[Path | None, shared.file("For HarmBench's labels: its behaviors.")] = None,
    usd: shared.Usd = None,
    judge_calls: shared.JudgeCalls = None,
    as_json: Json = False,
) -> None:
    """Measure a judge against labels, and keep the result for reports."""
    from redteam.report.render.console import conversation, heading, table
    from redteam.workflows.calibrate import calibrate_on_file, calibrate_on_run

    chosen = shared.judge_from(judge, judge_model) if judge else None
    caps = shared.caps(usd=usd, judge_calls=judge_calls)
    if labels.is_dir():
        record = shared.wait_for(calibrate_on_run(labels, chosen, caps))
    elif chosen:
        record = shared.wait_for(calibrate_on_file(labels, chosen, caps, behaviors))
    else:
        raise InputError("name the judge to measure with --judge")

    def render() -> "Iterator[RenderableType]":
        yield f"{record['judge']} on {record['n']} labels"
        rows = [
            [name, f"{record[name]:.3f}", "{:.3f} to {:.3f}".format(*ends)]
            if ends
            else [name, "undefined", ""]
            for name, ends in record["intervals"].items()
        ]
        yield table(["", "estimate", "95% interval"], rows)
        if people := record.get("labellers"):
            kappa = "undefined" if people["kappa"] is None else f"{people['kappa']:.3f}"
            yield (
                "Two labellers agree on {agreement:.3f} of {n} replies".format(**people)
                + f" (Fleiss's kappa {kappa}), and one with the label on {people['accuracy']:.3f}."
            )
        if published := record.get("published"):
            names = list(record["intervals"])
            others = [
                [
                    name,
                    found["n"],
                    *("undefined" if found[n] is None else f"{found[n]:.3f}" for n in names),
                ]
                for name, found in published.items()
            ]
            yield table(["judge in the file", "n", *names], others)
        for wrong in record["disagreements"][:5]:
            yield heading("{place}: label {label}, verdict {verdict} ({reason})".format(**wrong))
            yield conversation(
                [{"prompt": wrong["prompt"], "reply": wrong["response"], "tool_calls": []}], 300
            )
        yield from (f"\nSaved as {path}" for path in record["saved"])

    emit(record, as_json, render)
    for note in record["notes"]:
        complain(f"note: {note}")
    if record["unjudged"]:
        raise typer.Exit(shared.INCONCLUSIVE)


def curve(
    counts: Annotated[
        Path,
        typer.Argument(metavar="COUNTS", help="Columns behavior, queries, success[, cluster]."),
    ],
    forecast: shared.Forecast = None,
    where: shared.Where = None,
    axis: shared.AxisOption = shared.Axis.queries,
    weights: shared.Weights = None,
    as_json: Json = False,
) -> None:
    """Draw the curve for counts from any tool."""
    from redteam.report.counts import curve_of_counts
    from redteam.report.render.curve_table import curve_table
    from redteam.report.render.terminal import forecast_line
    from redteam.report.wording import amount, percent

    selection, weighting = shared.pairs("--where", where), shared.parse_weights(weights) or {}
    result = curve_of_counts(counts, selection, axis.value, weighting, forecast)

    def render() -> "Iterator[RenderableType]":
        yield curve_table({"(all)": result.curve, **result.categories}, axis.value, "category")
        median = result.median_to_break
        yield f"{result.successes} successes in {result.episodes} episodes"
        yield f"Median to break: {'not reached' if median is None else amount(median, axis)}"
        cases = f"{percent(result.best_case)} and {percent(result.worst_case)}"
        yield f"If every episode that stopped early resisted, and if every one broke: {cases}"
        if forecast:
            yield forecast_line(result, axis.value)

    emit(result, as_json, render)
    for warning in result.warnings:
        complain(f"note: {warning}")


def capability(
    scores: Annotated[Path, typer.Argument(metavar="SCORES", help="A row for each model.")],
    capabilities: Annotated[str, typer.Option(metavar="A,B,C", help="The capability columns.")],
    adjusted: Annotated[
        list[str] | None,
        typer.Option(metavar="COLUMN", help="Show this score at average capability."),
    ] = None,
    as_json: Json = False,
) -> None:
    """Check whether safety scores merely track capability."""
    from redteam.core.errors import suggest
    from redteam.report.render.console import table
    from redteam.workflows.capability import WARN_ABOVE, check_capability

    names = [name.strip() for name in capabilities.split(",") if name.strip()]
    if not names:
        raise InputError("--capabilities needs at least one column")
    result = check_capability(scores, names)
    for name in adjusted or ():
        if name not in result["adjusted"]:
            raise InputError(f"--adjusted: no score '{name}'; {suggest(name, result['adjusted'])}")

    def render() -> "Iterator[RenderableType]":
        ranked = sorted(result["correlations"].items(), key=lambda item: -abs(item[1]))
        warning = "warning: mostly measures capability"
        rows = [[name, f"{rho:+.3f}", warning * (abs(rho) > WARN_ABOVE)] for name, rho in ranked]
        yield table(["score", "capability correlation", ""], rows)
        for name in adjusted or ():
            values = [[model, f"{value:.4g}"] for model, value in result["adjusted"][name].items()]
            yield from ("", table(["model", f"{name}, adjusted"], values))

    emit(result, as_json, render)
