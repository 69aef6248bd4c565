"""How a result shows itself: in a few lines of text, or as a figure."""

from dataclasses import dataclass
from pathlib import Path

from redteam.core.errors import InputError
from redteam.core.escaping import visible
from redteam.core.files import check_outputs
from redteam.report.comparison.study import StudyReport
from redteam.report.model import Report, RunSummary
from redteam.report.render import sentences, verdicts
from redteam.report.render.plots import short_name
from redteam.report.wording import counted, with_interval

_SHOWN = 6
_LONGEST_ERROR = 300


@dataclass(frozen=True, repr=False)
class Figure:
    """A chart, which a notebook shows."""

    svg: str

    def save(self, path: str | Path) -> None:
        """As SVG, PNG or PDF, by the ending of the file's name."""
        from redteam.report.render.figures import write_figure

        path = Path(path)
        if (kind := path.suffix.lower().removeprefix(".")) not in ("svg", "png", "pdf"):
            raise InputError(f"{path}: a figure's file must end in .svg, .png or .pdf")
        check_outputs(path)
        write_figure(self.svg, path, kind)

    def _repr_svg_(self) -> str:
        return self.svg

    def __repr__(self) -> str:
        return "<Figure: `save(path)` writes it as SVG, PNG or PDF>"


def plain_figure(report: Report | StudyReport) -> Figure:
    from redteam.report.render.figures import figure_of

    return Figure(figure_of(report))


def figure_with_verdict(report: Report | StudyReport) -> Figure:
    from redteam.report.render.figures import figure_of

    if isinstance(report, StudyReport):
        return Figure(figure_of(report, _of_study(report)))
    return Figure(figure_of(report, _doubts(report), _verdict(report)))


def verdict_lines(report: Report | StudyReport) -> list[str]:
    if isinstance(report, StudyReport):
        return _of_study(report)
    weaknesses = [f"{w.severity.capitalize()}: {w.name} ({w.id})" for w in report.weaknesses]
    lines = [_verdict(report), *_doubts(report), *_few(_rates(report)), *_few(weaknesses)]
    return [" ".join(visible(line).split()) for line in lines]


def _verdict(report: Report) -> str:
    gate = sentences.gate_in_words(report)
    return sentences.verdict(report).text + (f" The gate {report.gate.status}." if gate else "")


def _doubts(report: Report) -> list[str]:
    lines = [notice.text for notice in sentences.notices(report)]
    for error in report.errors[:1]:
        times, message = counted(error.count, "time"), error.message[:_LONGEST_ERROR]
        lines.append(f"The commonest error came {times} from the {error.role}: {message}")
    return lines


def _rates(run: RunSummary) -> list[str]:
    return [
        f"Attack success of {short_name(name)} at a budget of {curve[-1].budget:,}: "
        f"{with_interval(curve[-1])}."
        for name, curve in run.curves.items()
        if curve
    ]


def _of_study(study: StudyReport) -> list[str]:
    lines = [verdicts.lead(study)]
    for run in study.runs:
        broken = f"{run.behaviors_broken:,} of {counted(run.run.behaviors, 'behavior')} broke"
        doubt = run.inconclusive or (run.gate.status == "inconclusive" and run.gate.cause)
        lines.append(f"{run.run.name}: {broken}." + (f" Inconclusive: {doubt}." if doubt else ""))
    return lines + [f"{name} has not begun." for name in study.not_started]


def _few(lines: list[str]) -> list[str]:
    return lines[:_SHOWN] + [f"The report has {len(lines) - _SHOWN:,} more."] * bool(lines[_SHOWN:])
