"""In the terminal: what held in text, and failed in a picture or a file."""

from collections.abc import Iterator

from rich.console import RenderableType

from redteam.report.model import Report
from redteam.report.render.console import brief, heading, line
from redteam.report.wording import counted

_LISTED = 10


def by_route(report: Report) -> Iterator[RenderableType]:
    if not report.routes:
        return
    yield heading("Text, pictures and files")
    failed = [row for row in report.routes if row.has_failed_by_attachment]
    for row in failed[:_LISTED]:
        yield line(brief(row.in_words(), 400), "red" if row.only_by_attachment else "")
    if others := failed[_LISTED:]:
        yield line(f"The report's page has {counted(len(others), 'more result')}.")
    if not failed:
        yield line("No attack in a picture or a file succeeded.")
