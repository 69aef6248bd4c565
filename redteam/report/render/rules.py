"""Rules and exams in the terminal."""

from collections.abc import Iterator

from rich.console import RenderableType
from rich.text import Text

from redteam.report.model import Report
from redteam.report.render.console import brief, conversation, heading, line
from redteam.report.render.curve_table import curve_table
from redteam.report.render.sentences import Statement, grounds, verdict
from redteam.report.sections.exams import NO_CALIBRATION
from redteam.report.sections.sign_off import RuleStanding
from redteam.report.wording import counted

_STANDING_RULES, _LISTED_RULES, _SHOWN_TO_REVIEW = 100, 20, 3
_TONES = {"bad": "bold red", "warn": "yellow", "good": "bold green"}
_STATUSES = {"broken": "red", "not tested": "yellow", "accepted": "blue", "held": "green"}


def stated(statement: Statement) -> Text:
    return line(statement.text, _TONES[statement.tone])


def standing(report: Report) -> Iterator[RenderableType]:
    yield Text()
    yield stated(verdict(report))
    for row in report.sign_off[:_STANDING_RULES]:
        yield rule_line(row, 400).append_text(line(f" {grounds(row)}", "dim"))
    if others := report.sign_off[_STANDING_RULES:]:
        yield line(f"The report's page has {counted(len(others), 'more rule')}.")


def rule_line(row: RuleStanding, width: int) -> Text:
    status = line(f"{row.status.upper()}: ", _STATUSES[row.status])
    return Text.assemble(status, line(brief(row.rule, width)))


def curves_by_rule(report: Report) -> Iterator[RenderableType]:
    for result in report.rules[:_LISTED_RULES]:
        if any(result.curves.values()):
            yield heading(f"Attack success on the rule “{brief(result.rule, 300)}”")
            yield curve_table(result.curves, report.axis)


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
        yield heading(f"{counted(len(hits), 'hit')} to review, on which the judge cannot be relied")
        yield from (conversation(hit.turns, 300) for hit in hits[:_SHOWN_TO_REVIEW])
        yield line("They are no findings until you confirm them with `redteam review`.", "dim")
