"""Renders the templates, with all text inert and the page within its size."""

from typing import Any

from jinja2 import Environment

from redteam.report.comparison.compare import Comparison
from redteam.report.comparison.study import StudyReport
from redteam.report.model import Report
from redteam.report.render.html import answers
from redteam.report.render.html.page_budget import PageBudget
from redteam.report.render.html.templating import environment

MAX_BYTES = 9_500_000
# Here every list is down to a row or two, and every text to a line.
_LEAST_SCALE = 0.001


def report_page(report: Report, templates: Environment | None = None, **more: Any) -> str:
    """The viewer gives `templates` of its own, and `more` for them."""
    context = {"report": report, "answers": answers.answers(report), "attached": report.attached}
    return fitted("report.html", context | more, templates)


def comparison_page(
    comparison: Comparison, templates: Environment | None = None, **more: Any
) -> str:
    return fitted("comparison.html", {"comparison": comparison} | more, templates)


def study_page(study: StudyReport, templates: Environment | None = None, **more: Any) -> str:
    return fitted("study.html", {"comparison": study} | more, templates)


def fitted(name: str, context: dict[str, Any], templates: Environment | None = None) -> str:
    """Escaping can make a text six times as large, so the page is measured and not estimated."""
    template, scale = (templates or environment()).get_template(name), 1.0
    attached = context.get("attached")
    while scale > _LEAST_SCALE:
        pieces, size = [], 0
        for piece in template.generate(context, room=PageBudget(scale, attached)):
            pieces.append(piece)
            size += len(piece.encode())
            if size > MAX_BYTES:
                break
        else:
            return "".join(pieces)
        scale /= 2
    return template.render(context, room=PageBudget(_LEAST_SCALE))
