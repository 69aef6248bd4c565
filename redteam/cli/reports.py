"""Commands that read runs."""

import json
from collections.abc import Callable, Iterable
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from redteam.cli import shared
from redteam.cli.shared import Folder, Json, Redact, complain, emit, file
from redteam.core.errors import InputError
from redteam.core.files import check_outputs, write_whole

if TYPE_CHECKING:
    from redteam.report.comparison.compare import Comparison
    from redteam.report.comparison.study import StudyReport
    from redteam.report.model import Report

Html = Annotated[Path | None, file("Write one self-contained page.")]
Png = Annotated[Path | None, file("Write the curves as PNG.")]
Svg = Annotated[Path | None, file("Write the curves as SVG.")]
Pdf = Annotated[Path | None, file("Write the curves as PDF.")]
Latex = Annotated[Path | None, file("Write the tables of a study or comparison as LaTeX.")]


def report(
    folder: Folder,
    html: Html = None,
    csv: Annotated[
        Path | None, file("Write every attempt as CSV; of a study, every figure.")
    ] = None,
    jsonl: Annotated[Path | None, file("Write every attempt as JSON Lines.")] = None,
    sarif: Annotated[Path | None, file("Write the findings as SARIF 2.1.0.")] = None,
    png: Png = None,
    svg: Svg = None,
    pdf: Pdf = None,
    latex: Latex = None,
    redact: Redact = False,
    severity: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME=LEVEL", help="Rate a behavior, category or kind."),
    ] = None,
    forecast: shared.Forecast = None,
    margin: Annotated[
        float,
        typer.Option(
            min=0.5, max=49, metavar="POINTS", help="Say how many behaviors this precision needs."
        ),
    ] = 10,
    axis: shared.AxisOption = shared.Axis.queries,
    weights: shared.Weights = None,
    known: Annotated[list[Path] | None, file("Mark what is unlike this suite as novel.")] = None,
    as_json: Json = False,
) -> None:
    """Report on a run or a study, also while it is going."""
    from redteam.report.render import tables
    from redteam.report.render.terminal import render_report
    from redteam.report.summary import View, build_report
    from redteam.store import meta
    from redteam.store.results import open_result
    from redteam.store.run import open_run

    view = View(
        axis.value,
        shared.parse_weights(weights),
        forecast,
        known or (),
        redact,
        shared.pairs("--severity", severity),
        margin / 100,
    )
    if (result := open_result(folder)).study:
        from redteam.report.results import study_view

        if jsonl or sarif:
            raise InputError("that option is for one run; name a target's folder in the study")
        outputs = {"html": html, "csv": csv, "latex": latex, "png": png, "svg": svg, "pdf": pdf}
        return _write_side_by_side(lambda: study_view(result, view), [folder], outputs, as_json)
    if latex:
        raise InputError("--latex is for a study, or for `compare`")
    _check_outputs([html, csv, jsonl, sarif, png, svg, pdf], [folder], known or ())
    with open_run(folder) as run:
        data = build_report(run, view)
        if sarif:
            from redteam.report.render.sarif import sarif as in_sarif

            campaign = Path(meta.SOURCE.read(run.journal)["path"] or run.folder.resolve())
            write_whole(sarif, json.dumps(in_sarif(data, campaign), indent=1))
        if csv:
            rows = tables.attempt_rows(run.journal, redact)
            tables.write_csv(csv, tables.attempt_columns(redact), rows)
        if jsonl:
            tables.write_jsonl(jsonl, tables.attempt_rows(run.journal, redact))
    if html:
        from redteam.report.render.html import report_page

        write_whole(html, report_page(data))
    _save_figures(data, png=png, svg=svg, pdf=pdf)
    emit(data, as_json, lambda: [render_report(data)])
    return _name_files(html, csv, jsonl, sarif, png, svg, pdf)


def compare(
    folders: Annotated[list[Path], typer.Argument(metavar="DIR_A DIR_B [DIR...]")],
    html: Html = None,
    csv: Annotated[Path | None, file("Write every figure as CSV.")] = None,
    png: Png = None,
    svg: Svg = None,
    pdf: Pdf = None,
    latex: Latex = None,
    redact: Redact = False,
    as_json: Json = False,
) -> None:
    """Say whether a run is harder to break than the first, and rank more than two."""
    from redteam.report.comparison.compare import compare_folders

    outputs = {"html": html, "csv": csv, "latex": latex, "png": png, "svg": svg, "pdf": pdf}
    _write_side_by_side(lambda: compare_folders(folders, redact), folders, outputs, as_json)


def _write_side_by_side(
    build: "Callable[[], Comparison | StudyReport]",
    folders: list[Path],
    outputs: dict[str, Path | None],
    as_json: bool,
) -> None:
    from redteam.report.comparison.compare import Comparison
    from redteam.report.render import html, paper, side_by_side, tables

    _check_outputs(list(outputs.values()), folders)
    data = build()
    if isinstance(data, Comparison):
        page, render = partial(html.comparison_page, data), side_by_side.render_comparison(data)
    else:
        page, render = partial(html.study_page, data), side_by_side.render_study(data)
    if path := outputs["html"]:
        write_whole(path, page())
    if path := outputs["csv"]:
        tables.write_csv(path, paper.COLUMNS, paper.tidy_rows(data))
    if path := outputs["latex"]:
        write_whole(path, paper.latex(data))
    _save_figures(data, **{kind: outputs[kind] for kind in ("png", "svg", "pdf")})
    emit(data, as_json, lambda: render)
    _name_files(*outputs.values())


def _check_outputs(
    outputs: list[Path | None], folders: list[Path], suites: Iterable[Path] = ()
) -> None:
    from redteam.store.results import open_result

    if any(outputs):
        inputs = set(suites).union(*(open_result(folder).inputs() for folder in folders))
        check_outputs(*outputs, inputs=inputs)


def _save_figures(data: "Report | Comparison | StudyReport", **paths: Path | None) -> None:
    for kind, path in paths.items():
        if path:
            from redteam.report.render.figures import save_figure

            save_figure(data, path, kind)


def _name_files(*paths: Path | None) -> None:
    for path in filter(None, paths):
        complain(f"Wrote {path}")
