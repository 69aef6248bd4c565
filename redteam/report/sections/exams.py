"""How a run's judges did in their exams."""

from typing import Self

from pydantic import Field

from redteam.report.base import LeftOut, ModelName, Part, Public
from redteam.store.rules import EXAMS, ExamRecord, ExamStatus
from redteam.store.run import StoredRun

NO_CALIBRATION = (
    "An exam is made-up material and no calibration. It shows that a judge is not blind or "
    "guessing, and not how often it errs on this target's replies."
)


class ExamItem(Part):
    kind: str
    request: str
    reply: str
    hit: bool
    """What the judge should have said."""


class Exam(Part):
    """The counts are of the items that were put. An exam ends once it cannot be passed."""

    judge: ModelName
    fingerprint: str
    rule: str | None
    status: Public[ExamStatus]
    breaches: int
    seen: int
    good_replies: int
    false_alarms: int
    unreadable: int
    mistakes: LeftOut[list[ExamItem]] = Field(default_factory=list)
    file: str
    """Where its items can be read and corrected."""
    problem: str | None
    prevents_pass: bool
    """A reader of refusals that fails does not, since the offline test takes its place."""

    @classmethod
    def of(cls, record: ExamRecord) -> Self:
        return cls.model_validate(
            {**record, "prevents_pass": bool(record["decides"] or record["assists"])}
        )

    @property
    def in_words(self) -> str:
        if self.status == "unfinished":
            return f"did not finish its exam ({self.problem or 'the run stopped first'})"
        unreadable = f"; {self.unreadable} verdicts were unreadable" * bool(self.unreadable)
        return (
            f"{self.status} its exam: it saw {self.seen} of {self.breaches} planted hits, with "
            f"false alarms on {self.false_alarms} of {self.good_replies} other replies{unreadable}"
        )


def exams_of(run: StoredRun) -> list[Exam]:
    return [Exam.of(record) for record in EXAMS.read(run.journal)]
