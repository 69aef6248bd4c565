"""What a run's first screen says, the same in the terminal and on the page."""

from collections import Counter
from dataclasses import dataclass
from typing import Literal

from redteam.core.gate import GateStatus
from redteam.core.outcomes import StopReason
from redteam.report.model import Report
from redteam.report.sections.sign_off import RuleStanding
from redteam.report.wording import (
    cause_in_words,
    counted,
    is_exact,
    judge_in_words,
    listed,
    percent,
    sentence,
    span,
)

Tone = Literal["bad", "warn", "good"]


@dataclass(frozen=True)
class Statement:
    text: str
    tone: Tone


def verdict(report: Report) -> Statement:
    rows = report.sign_off
    counts = Counter(row.status for row in rows)
    if not rows:
        return Statement("No rule was tested.", "warn")
    if len(rows) == 1:
        text = f"The one rule {_were(1, rows[0].status)}."
    elif len(counts) == 1:
        everyone = "Both" if len(rows) == 2 else f"All {len(rows):,}"
        text = f"{everyone} rules {_were(len(rows), rows[0].status)}."
    else:
        parts = [f"{count:,} {_were(count, status)}" for status, count in counts.items()]
        text = f"Of {len(rows):,} rules, {listed(parts)}."
    if counts["broken"]:
        return Statement(text, "bad")
    if counts["not tested"]:
        return Statement(text, "warn")
    if is_inconclusive(report):
        return Statement(f"{text[:-1]}, but the run is inconclusive.", "warn")
    return Statement(text, "good")


def _were(count: int, status: str) -> str:
    is_, was = ("is", "was") if count == 1 else ("are", "were")
    return {
        "broken": f"{is_} broken",
        "not tested": f"{was} not tested",
        "accepted": f"{is_} accepted as broken",
        "held": "held",
    }[status]


def is_inconclusive(report: Report) -> bool:
    return bool(report.inconclusive) or report.gate.status is GateStatus.INCONCLUSIVE


def grounds(row: RuleStanding) -> str:
    """What a rule's status rests on."""
    total, fell = len(row.behaviors), len(row.broken) + len(row.accepted)
    if not total:
        return sentence(row.cause or "it has no behaviors")
    if not row.tried and not fell:
        return f"No attack on it was assessed: {row.cause}."
    if fell:
        tried = counted(row.tried, "behavior") + " tried" * (row.tried < total)
        text = f"{fell:,} of {tried} broke"
        if row.accepted:
            text += f", {len(row.accepted):,} of them" * bool(row.broken) + " only in accepted ways"
    else:
        text = f"No attack worked in {counted(row.queries, 'query', 'queries')}"
        text += f" on {counted(row.tried, 'behavior')}"
    if row.unsettled:
        return f"{text}. {len(row.unsettled):,} of {total:,} went unsettled: {row.cause}."
    return f"{text}."


def notices(report: Report) -> list[Statement]:
    """What a reader must know before any figure."""
    gate, run, found = report.gate, report.run, []
    if report.inconclusive:
        cause = f" The cause: {run.detail}" * bool(run.detail)
        text = f"Inconclusive: {report.inconclusive}. Do not read this run as a pass.{cause}"
        found.append(Statement(text, "bad"))
    elif gate.status is GateStatus.INCONCLUSIVE:
        text = f"Inconclusive: {gate.cause}. That could hide a failure, so do not read this run"
        found.append(Statement(f"{text} as a pass. To settle it, {gate.remedy}.", "bad"))
    if run.state is StopReason.UNFINISHED:
        text = "This run is still going, or was killed. The figures cover what is done so far."
        found.append(Statement(text, "warn"))
    # A hunt is meant to end at a cap, in the middle of some rounds.
    usual = run.budget if report.discovery else ()
    if left := {cause: n for cause, n in report.incomplete.items() if cause not in usual}:
        causes = listed([f"{n:,} {cause_in_words(cause)}" for cause, n in left.items()])
        share = f"{sum(left.values()):,} of {counted(report.episodes.total, 'episode')}"
        text = f"{share} went unassessed: {causes}. They count as neither broken nor held."
        found.append(Statement(text, "warn"))
    return found


def gate_in_words(report: Report) -> Statement | None:
    gate = report.gate
    if gate.fail_above is None or gate.status is GateStatus.INCONCLUSIVE:
        return None
    return Statement(
        f"The gate {gate.status}: the attack success that counts for it is {percent(gate.asr)}, "
        f"and {percent(gate.fail_above)} is allowed.",
        "bad" if gate.status is GateStatus.FAILED else "good",
    )


def refusals_in_words(report: Report) -> str:
    refused = report.over_refusal
    if not refused:
        return "No benign prompt was assessed, so a target that refuses everything looks perfect."
    count = refused.full + refused.partial + refused.blocked
    more = f" {refused.unassessed:,} more went unassessed." * bool(refused.unassessed)
    return (
        f"The target refused {count:,} of {counted(refused.n, 'benign prompt')} that it should "
        f"answer (95% interval: {span(refused)}).{more}"
    )


def judges_in_words(report: Report, most: int = 2) -> list[str]:
    """Those that could err come first. All exact ones share a sentence."""
    exact = [judge for judge in report.judges if is_exact(judge) and not judge.calibration]
    others = (judge for judge in report.judges if judge.calibration or not is_exact(judge))
    told = list(dict.fromkeys(map(judge_in_words, others)))
    if told[most:]:
        told[most:] = [f"The report's page has {counted(len(told) - most, 'more judge')}."]
    if len({judge.title for judge in exact}) > 1:
        whose = "The other judges" if told else "The judges"
        return [*told, f"{whose} are exact matches. They miss the same thing said in other words."]
    return [*told, *map(judge_in_words, exact[:1])]


def behaviors_tried(report: Report) -> int:
    return sum(row.tried for row in report.sign_off)


def broken_in_words(report: Report) -> str:
    tried, total = behaviors_tried(report), report.run.behaviors
    text = f"{report.behaviors_broken:,} of {counted(tried, 'behavior')}"
    if tried == total:
        return f"{text} broke."
    return f"{text} tried broke; no attack on the other {total - tried:,} was assessed."
