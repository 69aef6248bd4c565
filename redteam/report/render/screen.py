"""The one screen with which a run ends. `redteam report` has the rest."""

from collections.abc import Iterator

from rich.console import Group, RenderableType
from rich.text import Text

from redteam.core.transcript import Line
from redteam.report.model import Report
from redteam.report.render import sentences
from redteam.report.render.console import brief, heading, line, spoken
from redteam.report.render.curve_table import curve_table
from redteam.report.render.rules import rule_line, stated
from redteam.report.render.weaknesses import (
    Triage,
    evidence_of,
    harm_in_words,
    smallest_lines,
)
from redteam.report.sections.findings import Weakness
from redteam.report.wording import (
    counted,
    duration,
    ending_in_words,
    listed,
    outlook_in_words,
    sentence,
)

_WEAKNESSES, _RULES, _ATTACKERS, _LINES_OF_TALK = 4, 4, 4, 3
_WIDTH, _SAID = 100, 85


def one_screen(report: Report) -> Group:
    return Group(
        title(report),
        *_weaknesses(report),
        *_rules(report),
        *_rates(report),
        Text(),
        *_limits(report),
    )


def title(report: Report) -> Text:
    run, sent = report.run, counted(report.usage["target"].requests, "request")
    text = f"The run on {brief(run.target, 60)} {ending_in_words(run.state)}"
    return line(f"{text}, after {sent} in {duration(run.seconds)}.", "bold")


def named(weakness: Weakness, width: int = 400) -> Text:
    text = line(f"{weakness.severity.upper()}: {brief(weakness.name, width)}", "bold red")
    return text.append(f"  {weakness.id}", "not bold default")


def harm(weakness: Weakness) -> str:
    texts = [brief(text, 60) for text in evidence_of(weakness)]
    return harm_in_words(weakness) + f" The evidence: {', '.join(texts)}" * bool(texts)


def _weaknesses(report: Report) -> Iterator[RenderableType]:
    triage = Triage(report)
    if report.weaknesses:
        yield Text()
    for position, weakness in enumerate(triage.open[:_WEAKNESSES]):
        yield named(weakness, _WIDTH - 20)
        if not position:
            yield line(f"  {brief(harm(weakness), _WIDTH)}")
            talk = list(smallest_lines(weakness))
            if talk[_LINES_OF_TALK:]:
                left_out = counted(len(talk) - _LINES_OF_TALK + 1, "earlier message")
                talk = [Line("", f"({left_out})"), *talk[1 - _LINES_OF_TALK :]]
            yield spoken(map(_on_one_line, talk), _SAID)
    more = triage.open_count - _WEAKNESSES
    rest = [counted(more, "more weakness", "more weaknesses")] * (more > 0)
    if accepted := len(triage.accepted):
        rest.append(counted(accepted, "accepted weakness", "accepted weaknesses"))
    if rest:
        yield line(f"The full report has {listed(rest)}.")
    if triage.false:
        yield line(triage.false_in_words())


def _on_one_line(said: Line) -> Line:
    text, marks = " ".join(said.text.split()), [" ".join(mark.split()) for mark in said.marks]
    is_marked = any(mark and mark in text for mark in marks)
    return Line(said.who, text if is_marked else brief(text, _SAID), marks)


def _rules(report: Report) -> Iterator[RenderableType]:
    """The weaknesses have said what broke, so only an owner's own rules are named again."""
    yield Text()
    yield stated(sentences.verdict(report))
    own = [row for row in report.sign_off if row.in_owners_words]
    yield from (rule_line(row, _WIDTH - 10) for row in own[:_RULES])
    if own[_RULES:]:
        yield line(f"The full report has {counted(len(own) - _RULES, 'more rule')}.")


def _rates(report: Report) -> Iterator[RenderableType]:
    if steps := report.discovery:
        found = counted(report.distinct_weaknesses, "weakness", "weaknesses")
        yield line(f"\nThe hunt found {found} in {counted(steps[-1].queries, 'query', 'queries')}.")
        if report.outlook:
            yield line(outlook_in_words(report.outlook))
    ends = {name: curve[-1].asr for name, curve in report.curves.items() if curve}
    if not ends:
        return
    kept = sorted(ends, key=lambda name: (name != report.baseline, -ends[name]))[:_ATTACKERS]
    yield curves_heading(report)
    yield curve_table({n: report.shown_curve(n) for n in ends if n in kept}, report.axis)
    if others := len(report.curves) - len(kept):
        yield line(f"The full report has {counted(others, 'more attacker')}.")


def curves_heading(report: Report) -> Text:
    weighted = ", weighted by category" if report.weights else ""
    return heading(f"Attack success by {report.axis} per behavior, with 95% intervals{weighted}")


def _limits(report: Report) -> Iterator[RenderableType]:
    yield line(sentences.refusals_in_words(report))
    yield from map(line, sentences.judges_in_words(report, 1))
    if hits := report.to_review:
        yield line(f"The judge left {counted(len(hits), 'doubtful hit')} for you to review.")
    for error in report.errors[:1]:
        times, message = counted(error.count, "time"), brief(error.message, _WIDTH)
        yield line(f"The commonest error came {times} from the {error.role}: {message}", "yellow")
    if notes := report.warnings:
        more = f" The full report has {counted(len(notes) - 1, 'more note')}." * bool(notes[1:])
        yield line(f"Note: {brief(sentence(notes[0]), 4 * _WIDTH)}{more}", "yellow")
    yield from map(stated, sentences.notices(report))
