"""A run's findings, searched in the store and read from it a page at a time."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, fields
from functools import cache
from typing import Self

from redteam.core.conversation import Conversation
from redteam.core.errors import InputError
from redteam.core.transcript import transcript, transcript_lines
from redteam.judges.owners_rule import rule_in
from redteam.report.model import Report
from redteam.report.sections.conversations import opening_of
from redteam.report.sections.findings import ReportedFinding, told
from redteam.store.findings import conversations
from redteam.store.glance import reasons
from redteam.store.run import RunSetup

PAGE = 20


@dataclass(frozen=True)
class Search:
    """Its fields are the names in the address."""

    q: str = ""
    id: str = ""
    weakness: str = ""
    attacker: str = ""
    category: str = ""

    @classmethod
    def of(cls, query: Mapping[str, str]) -> Self:
        return cls(**{each.name: query.get(each.name, "") for each in fields(cls)})

    @property
    def given(self) -> dict[str, str]:
        return {name: value for name, value in vars(self).items() if value}

    def allows(self, finding: ReportedFinding) -> bool:
        return (
            self.id in ("", finding.id, finding.shrunk and finding.shrunk.id)
            and self.weakness in ("", finding.weakness)
            and self.attacker in ("", finding.attacker)
            and self.category in ("", finding.category)
        )


@dataclass(frozen=True)
class FindingPage:
    search: Search
    findings: list[ReportedFinding]
    matches: int
    # From 1.
    number: int
    last: int

    @property
    def first_position(self) -> int:
        return (self.number - 1) * PAGE + 1


def page_number(text: str) -> int:
    if not (text.isascii() and text.isdigit() and len(text) < 10):
        raise InputError("a page's number is a whole number")
    return int(text)


def finding_page(run: RunSetup, report: Report, search: Search, number: int = 1) -> FindingPage:
    matches = list(filter(search.allows, report.findings))
    if words := search.q.casefold().split():
        matches = _holding(run, matches, words)
    last = max(math.ceil(len(matches) / PAGE), 1)
    number = min(max(number, 1), last)
    # A report holds the text of its first findings only.
    shown = [told(run, each) for each in matches[(number - 1) * PAGE : number * PAGE]]
    return FindingPage(search, shown, len(matches), number, last)


def _holding(
    run: RunSetup, findings: list[ReportedFinding], words: list[str]
) -> list[ReportedFinding]:
    """Those that show all of the words, wherever in them."""

    @cache
    def of_behavior(name: str) -> str:
        system, scripted = opening_of(run, name)
        rule = rule_in(run.judge(name)["settings"]) or ""
        said = (line["content"] for line in scripted)
        return "\n".join([name, run.behaviors[name].goal, rule, system, *said])

    by_attempt = {finding.attempt: finding for finding in findings}
    reason_for, matching = reasons(run.journal, list(by_attempt)), set()
    for attempt, turns in conversations(run.journal, list(by_attempt)):
        finding = by_attempt[attempt]
        texts = [text for _, text in transcript_lines(transcript(Conversation(turns)))]
        texts += [text for turn in turns for text in (turn.plain, turn.injection)]
        texts += [finding.id, finding.weakness, finding.attacker, finding.category or ""]
        texts += [finding.shrunk.id if finding.shrunk else "", finding.arm or "", *finding.tactics]
        texts += [*finding.transforms, reason_for[attempt], of_behavior(finding.behavior)]
        whole = "\n".join(texts).casefold()
        if all(word in whole for word in words):
            matching.add(attempt)
    return [finding for finding in findings if finding.attempt in matching]
