"""Weaknesses and their marks in words, the same in the terminal and on the page."""

from collections.abc import Iterator

from redteam.core.transcript import Line, marked_lines
from redteam.report.model import Report
from redteam.report.sections.findings import ReportedFinding, Weakness
from redteam.report.sections.marks import ReportedMark, accepted_in, marks_by_attempt
from redteam.report.wording import counted, listed
from redteam.triage.marks import Kind


class Triage:
    """A report's weaknesses, with those whose findings are all accepted set apart."""

    def __init__(self, report: Report) -> None:
        self._accepted, self._by_attempt = accepted_in(report.marks), marks_by_attempt(report.marks)
        self._by_weakness: dict[str, list[ReportedMark]] = {}
        unaccepted = set()
        for finding in report.findings:
            if not self.is_accepted(finding):
                unaccepted.add(finding.weakness)
            if mark := self.mark_on(finding):
                self._by_weakness.setdefault(finding.weakness, []).append(mark)
        self.open = [each for each in report.weaknesses if each.id in unaccepted]
        self.accepted = [each for each in report.weaknesses if each.id not in unaccepted]
        # Also those that are too many for the report to describe.
        self.open_count = len(unaccepted)
        self.false = [mark for mark in report.marks if mark.kind is Kind.FALSE and not mark.ended]

    def is_accepted(self, finding: ReportedFinding) -> bool:
        return finding.attempt in self._accepted

    def mark_on(self, finding: ReportedFinding) -> ReportedMark | None:
        return self._by_attempt.get(finding.attempt)

    def marks_in(self, weakness: Weakness) -> list[ReportedMark]:
        return list({mark.id: mark for mark in self._by_weakness.get(weakness.id, ())}.values())

    def false_in_words(self) -> str:
        count = len({attempt for mark in self.false for attempt in mark.attempts})
        are = "is" if count == 1 else "are"
        return f"{counted(count, 'finding')} {are} marked false, and left out of every figure."


def mark_in_words(mark: ReportedMark, among: int = 0) -> str:
    """`among` is the number of findings that it is shown beside."""
    subject = f"{len(mark.attempts):,} of its findings: " * (len(mark.attempts) < among)
    word = "Accepted" if mark.kind is Kind.ACCEPTED else "Marked false"
    if mark.ended:
        text = f"{word} until {mark.until}, which has passed, so it counts again."
    else:
        text = f"{word} until {mark.until}." if mark.until else f"{word}, with no end date."
    return subject + text + (f" The note says: {mark.note}" if mark.note else "")


def harm_in_words(weakness: Weakness) -> str:
    found = f"{counted(weakness.behaviors, 'behavior')}, in {counted(weakness.findings, 'finding')}"
    if weakness.rules:
        rules = listed([f"“{rule}”" for rule in weakness.rules], 3)
        return f"It breaks the rule{'s' * bool(weakness.rules[1:])} {rules} ({found})."
    if weakness.name.startswith(weakness.headline):
        return f"That broke {found}."
    harms = dict.fromkeys([weakness.headline, *weakness.harms])
    return f"In this way it {listed([harm.removeprefix('It ') for harm in harms], 3)} ({found})."


def proof_in_words(weakness: Weakness) -> str:
    cause = "Its cause was tested" if weakness.tested else "Its cause was not tested"
    cause += ", so its findings only look alike" * (not weakness.tested and weakness.findings > 1)
    if again := weakness.reproduced:
        return f"{cause}. It worked again in {again.hits:,} of {again.tries:,} fresh tries."
    return f"{cause}. How often it works again is not measured."


def evidence_of(weakness: Weakness) -> list[str]:
    return [text for text in (weakness.example.evidence, *weakness.other_evidence) if text]


def smallest_lines(weakness: Weakness) -> Iterator[Line]:
    """A form that was shrunk without its replies being kept takes them from its finding."""
    example = weakness.example
    if any(turn["reply"] or turn["tool_calls"] for turn in weakness.turns):
        yield from marked_lines(weakness.turns, example.evidence)
        return
    found = marked_lines(example.turns)
    yield from (line for line in found if line.who.startswith(("system", "scripted")))
    yield from marked_lines(weakness.turns)
    for line in marked_lines(example.turns[-1:], example.evidence):
        if line.who in ("target", "tool call"):
            yield line._replace(who=f"{line.who}, as found")
