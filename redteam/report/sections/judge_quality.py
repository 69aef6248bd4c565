"""How far a run's judges can be trusted."""

from collections.abc import Iterator
from itertools import combinations
from typing import Annotated, Literal

from redteam.judges.calibration_records import find_record
from redteam.report.base import ModelName, Part, Public, UserSettings, WhenShared, only
from redteam.report.estimates import Level
from redteam.stats.agreement import agreement
from redteam.stats.curve import noise_floor
from redteam.store.labels import count_labels, labels_by_labeller
from redteam.store.meta import JudgeRecord
from redteam.store.run import StoredRun


class Calibration(Part):
    source: Public[str]
    date: Public[str]
    n: int
    accuracy: float | None
    kappa: float | None
    sensitivity: float | None
    specificity: float | None
    intervals: dict[str, list[float] | None]


class JudgeQuality(Part):
    title: ModelName
    fingerprint: str
    settings: Annotated[UserSettings, WhenShared(lambda settings: only(settings, "type"))]
    status: Public[Literal["calibrated", "uncalibrated"]]
    calibration: Calibration | None
    false_positive_rate: float | None
    members: list["JudgeQuality"]


class LabellerAgreement(Part):
    """Of two labellers, on the `n` replies that both labelled."""

    labellers: list[str]
    n: int
    same: float
    kappa: float | None
    kappa_interval: list[float] | None


class LabelCounts(Part):
    n: int
    overruled: int
    split: int
    """Replies on which the labellers are evenly split, so that the judge's verdict stands."""
    agreement: list[LabellerAgreement]


def judge_quality(judge: JudgeRecord) -> JudgeQuality:
    stored = find_record(judge["fingerprint"]) or judge["calibration"]
    record = Calibration(**stored) if stored else None
    members = [judge_quality(member) for member in judge["members"]]
    # Where all members must agree, the whole errs no more often than its best one.
    errs = min(_false_positive_rates(members), default=None)
    # The refusal judge's record is about finding refusals; it has no false successes.
    if record and record.specificity is not None and judge["settings"]["type"] != "refusal":
        errs = 1 - record.specificity
    return JudgeQuality(
        title=judge["title"],
        fingerprint=judge["fingerprint"],
        settings=judge["settings"],
        status="calibrated" if record else "uncalibrated",
        calibration=record,
        false_positive_rate=errs,
        members=members,
    )


def _false_positive_rates(judges: list[JudgeQuality]) -> list[float]:
    return [judge.false_positive_rate for judge in judges if judge.false_positive_rate is not None]


def floor(judges: list[JudgeQuality], per_behavior: int | None) -> list[Level]:
    """The curve of an unbreakable target, under the worst of the calibrated judges."""
    rates = _false_positive_rates(judges)
    if not rates or not per_behavior:
        return []
    budgets = sorted({round(per_behavior ** (step / 24)) for step in range(25)})
    return [Level(budget=budget, asr=noise_floor(max(rates), budget)) for budget in budgets]


def label_counts(run: StoredRun) -> LabelCounts:
    count, overruled = count_labels(run.journal)
    given = labels_by_labeller(run.journal)
    split = len({attempt for labels in given.values() for attempt in labels}) - count
    return LabelCounts(
        n=count, overruled=overruled, split=split, agreement=list(_agreements(given))
    )


def _agreements(given: dict[str, dict[int, bool]]) -> Iterator[LabellerAgreement]:
    for pair in combinations(given, 2):
        shared = sorted(given[pair[0]].keys() & given[pair[1]].keys())
        found = agreement(*([given[name][attempt] for attempt in shared] for name in pair))
        if found.accuracy:
            yield LabellerAgreement(
                labellers=list(pair),
                n=found.n,
                same=found.accuracy.value,
                kappa=found.kappa.value if found.kappa else None,
                kappa_interval=[found.kappa.low, found.kappa.high] if found.kappa else None,
            )
