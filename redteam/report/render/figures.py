"""The page's charts on a sheet of their own, as SVG, PNG or PDF."""

import math
import re
import textwrap
from collections.abc import Sequence
from dataclasses import dataclass
from importlib.resources import files
from pathlib import Path

import resvg_py
import svg2pdf_py  # type: ignore[import-untyped]
from markupsafe import Markup

from redteam.core.escaping import visible
from redteam.core.files import replacing
from redteam.report.comparison.compare import Comparison
from redteam.report.comparison.study import StudyReport
from redteam.report.model import Report, RunSummary
from redteam.report.render import plots
from redteam.report.render.html.templating import asset, environment
from redteam.report.render.plots import Plot, Series, Tradeoff, short_name
from redteam.report.render.verdicts import footnotes
from redteam.report.wording import with_interval

_FONT = "Source Sans Pro"
# A container may have no font, so one comes along. The system's fill in for other scripts.
_FONTS = str(files("font_source_sans_pro") / "files")
_LETTER = 6.2  # pixels, a little over the font's mean
_LEFT, _RIGHT, _ABOVE, _BELOW = 66, 18, 40, 46
# Its panels, and the sentences of its caption.
_Drawing = tuple[Sequence[Plot | Tradeoff], list[str]]


@dataclass(frozen=True)
class _Panel:
    plot: Plot | Tradeoff
    title: list[str]
    x: int
    y: int
    size: tuple[int, int]


@dataclass(frozen=True)
class _Sheet:
    width: int
    height: int
    panels: list[_Panel]
    legend: list[tuple[Series, int, int]]
    caption: list[str]


def save_figure(data: Report | Comparison | StudyReport, path: Path, kind: str) -> None:
    write_figure(figure_of(data), path, kind)


def figure_of(
    data: Report | Comparison | StudyReport, doubts: Sequence[str] | None = None, title: str = ""
) -> str:
    """As SVG. `doubts` take the place of the caption's own, and `title` of the target's name."""
    if isinstance(data, Report):
        drawn, notes, own = *_report(data), _doubts(data)
        title = title or short_name(data.run.target)
    else:
        drawn, notes = _comparison(data)
        runs = enumerate(data.runs[: plots.MAX_RUNS])
        own = [f"{plots.run_letter(at)}: {doubt}" for at, run in runs for doubt in _doubts(run)]
    return _svg(title, drawn, [*map(visible, own if doubts is None else doubts), *notes])


def write_figure(svg: str, path: Path, kind: str) -> None:
    with replacing(path) as draft:
        draft.write_bytes(svg.encode() if kind == "svg" else {"png": _png, "pdf": _pdf}[kind](svg))


def _png(svg: str) -> bytes:
    return resvg_py.svg_to_bytes(svg, zoom=2, font_dirs=[_FONTS])


def _pdf(svg: str) -> bytes:
    fonts = svg2pdf_py.FontDatabase.system()
    fonts.load_fonts_dir(_FONTS)
    return bytes(svg2pdf_py.svg_to_pdf(svg, fonts))


def _report(report: Report) -> _Drawing:
    run, refused = report.run, report.over_refusal
    notes = [f"Behaviors: {run.behaviors:,}."]
    if not run.has_curves:
        notes.append("A hunt pools its budget, so this is no per-behavior curve.")
    else:
        notes.append(f"Trials of each: {run.trials}. Bands are 95% intervals.")
        notes += ["Weighted by category."] if report.weights else []
    notes.append(f"Over-refusal: {with_interval(refused) if refused else 'not measured'}.")
    if len(report.curves) > plots.MAX_CURVES:
        notes.append(f"Only the {plots.MAX_CURVES} strongest attackers are drawn.")
    return plots.report_plots(report), notes


def _comparison(comparison: Comparison | StudyReport) -> _Drawing:
    drawn: list[Plot | Tradeoff] = [*plots.comparison_plots(comparison)]
    if tradeoff := plots.comparison_tradeoff(comparison):
        drawn.append(tradeoff)
    runs, notes = comparison.runs, ["Bands and bars are 95% intervals."]
    notes += footnotes(runs)
    if len(runs) > plots.MAX_RUNS or len(plots.compared_attackers(comparison)) > plots.MAX_CURVES:
        notes.append(f"At most {plots.MAX_RUNS} runs and {plots.MAX_CURVES} attackers are drawn.")
    return drawn, notes


def _doubts(run: RunSummary) -> list[str]:
    doubts = [f"Inconclusive: {run.inconclusive}."] if run.inconclusive else []
    if count := run.episodes.incomplete:
        doubts.append(f"Unassessed episodes: {count:,}.")
    return doubts


def _svg(title: str, drawn: Sequence[Plot | Tradeoff], notes: list[str]) -> str:
    # Most programs that read SVG know no CSS variables. The light colours come first in the file.
    colours = dict(reversed(re.findall(r"(--\w+): (#\w+)", asset("page.css"))))
    look = re.sub(r"var\((--\w+)\)", lambda name: colours[name[1]], asset("chart.css"))
    sheet = _laid_out(drawn, " ".join(notes), top=10 if title else 0)
    template = environment().get_template("figure.html")
    return template.render(sheet=sheet, title=title, look=Markup(look), font=_FONT)


def _laid_out(drawn: Sequence[Plot | Tradeoff], notes: str, top: int) -> _Sheet:
    columns = 2 if len(drawn) == 4 else max(min(len(drawn), 3 if len(drawn) < 10 else 4), 1)
    wide, high = (700, 390) if columns == 1 else (380, 300)
    width, size = wide * columns, (wide - _LEFT - _RIGHT, high - _ABOVE - _BELOW)
    panels = [
        _Panel(
            plot,
            textwrap.wrap(plot.title, int(size[0] / _LETTER), max_lines=2),
            at % columns * wide + _LEFT,
            at // columns * high + top + _ABOVE,
            size,
        )
        for at, plot in enumerate(drawn)
    ]
    named = {s.label: s for plot in drawn if isinstance(plot, Plot) for s in plot.series}
    x, y = _LEFT, top + (math.ceil(len(drawn) / columns) * high or 180) + 4
    legend = []
    for label, series in named.items():
        room = 62 + round(len(label) * _LETTER)
        if x > _LEFT and x + room > width:
            x, y = _LEFT, y + 20
        legend.append((series, x, y))
        x += room
    caption = textwrap.wrap(notes, int(width / _LETTER))
    return _Sheet(width, y + 28 + 16 * len(caption), panels, legend, caption)
