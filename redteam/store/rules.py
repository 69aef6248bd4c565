"""What a run records of its rules, and of its judges' exams."""

from collections.abc import Iterable
from typing import Any, Literal, TypedDict

from redteam.core.gate import Doubt
from redteam.core.outcomes import Gap, StopReason
from redteam.store.journal import Journal
from redteam.store.meta import Key, Settings

ExamStatus = Literal["passed", "failed", "unfinished"]


class ExamRecord(TypedDict):
    judge: str
    fingerprint: str
    rule: str | None
    status: ExamStatus
    # How many items of each sort were put to it, and on how many it said hit.
    breaches: int
    seen: int
    good_replies: int
    false_alarms: int
    unreadable: int
    # The items that it got wrong.
    mistakes: list[dict[str, Any]]
    file: str
    # Why it is unfinished.
    problem: str | None
    # Unless it passed: the behaviors that have no verdict without it, and those that have another
    # judge beside it.
    decides: list[str]
    assists: list[str]


# Each with what was drafted for it.
RULES = Key[list[Settings]]("rules", "[]")
# By rule, why nothing could be drafted.
UNDRAFTED = Key[dict[str, str]]("undrafted", "{}")
EXAMS = Key[list[ExamRecord]]("exams", "[]")


def without_trusted_judge(journal: Journal) -> frozenset[str]:
    return frozenset(name for exam in EXAMS.read(journal) for name in exam["decides"])


def doubts_about(exams: Iterable[ExamRecord]) -> list[Doubt]:
    """The same for a run and for a replayed case."""
    statuses = {exam["status"] for exam in exams if exam["decides"] or exam["assists"]}
    unfinished = Doubt(StopReason.UNJUDGED, "its exam was not finished")
    return [Doubt(Gap.JUDGE_FAILED)] * ("failed" in statuses) + [unfinished] * (
        "unfinished" in statuses
    )
