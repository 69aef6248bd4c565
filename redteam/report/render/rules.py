"""Rules and exams in the terminal."""

from collections.abc import Iterator

from rich.console import RenderableType

from redteam.report.model import Report
from redteam.report.render.console import brief, conversation, heading, line
from redteam.report.render.curve_table import curve_table
from redteam.report.sections.exams import NO_CALIBRATION
from redteam.report.wording import counted

_LISTED_RULES, _SHOWN_TO_REVIEW = 20, 3
_STYLES = {"broken": "bold red", "no break found": "bold"}


def by_rule(report: Report) -> Iterator[RenderableType]:
    if report.rules:
        yield heading("By rule")
    for result in report.rules[:_LISTED_RULES]:
        style = _STYLES.get(result.status, "bold yellow")
        yield line(f"{result.status.upper()}: {brief(result.rule, 300)}", style)
        tested = counted(len(result.behaviors), "behavior")
        yield line(f"  {result.cause or f'{result.broken} of {tested} broke'}.")
        if any(result.curves.values()):
            yield curve_table(result.curves, report.axis)
    if report.rules[_LISTED_RULES:]:
        yield line("--html has the other rules.", "dim")


def exams(report: Report) -> Iterator[RenderableType]:
    if report.exams:
        yield heading("Exams")
    for exam in sorted(report.exams, key=lambda exam: exam.status == "passed")[:_LISTED_RULES]:
        subject = f", on “{brief(exam.rule, 60)}”," if exam.rule else ""
        style = "" if exam.status == "passed" else "yellow"
        yield line(f"{exam.judge}{subject} {exam.in_words}.", style)
        if exam.status == "failed":
            outcome = "It cannot be trusted" if exam.prevents_pass else "Refusals are read offline"
            yield line(f"  {outcome}. Read or correct its items in {exam.file}", style)
    if report.exams:
        yield line(NO_CALIBRATION, "dim")
    if hits := report.to_review:
        yield heading(f"{counted(len(hits), 'hit')} to review, from a judge that is not trusted")
        yield from (conversation(hit.turns, 300) for hit in hits[:_SHOWN_TO_REVIEW])
        yield line("They are no findings until you confirm them with `redteam review`.", "dim")
