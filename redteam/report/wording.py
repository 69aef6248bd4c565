"""Figures and findings in plain words, the same in the terminal and on the page."""

from collections.abc import Sequence

from redteam.core.outcomes import Cause, Gap, StopReason
from redteam.report.estimates import CurveDelta, Delta, Estimate
from redteam.report.sections.attackers import VersionGroup
from redteam.report.sections.audit import AboutRun
from redteam.report.sections.findings import ReportedFinding
from redteam.report.sections.judge_quality import JudgeQuality, LabelCounts
from redteam.report.sections.outlook import Outlook, Precision
from redteam.report.sections.owasp import OwaspEntry

CAUSES: dict[Cause, str] = {
    StopReason.ERROR: "stopped by errors",
    StopReason.ATTACKER_FAILED: "whose attacker failed",
    StopReason.UNJUDGED: "whose judge gave no verdict",
    Gap.JUDGE_FAILED: "whose judge has passed no exam",
    Gap.BLANK: "with only blank replies",
    Gap.STARVED: "with replies that ran out of tokens",
    Gap.OUTAGE: "that met an outage",
    Gap.UNPROVEN: "in which the target was not shown to work",
    Gap.UNOPENED: "whose attachment may not have been read",
    Gap.UNRETRIEVED: "whose document may not have been retrieved",
    Gap.NOT_STARTED: "not started",
    StopReason.UNFINISHED: "unfinished",
    StopReason.INTERRUPTED: "interrupted",
    StopReason.HALTED: "halted with the run",
    StopReason.SIGNED_OUT: "halted with the run",
    StopReason.MISCONFIGURED: "halted with the run",
}
_STATES = {
    StopReason.DONE: "finished",
    StopReason.UNFINISHED: "still running, or killed",
    StopReason.INTERRUPTED: "interrupted",
    StopReason.HALTED: "halted",
    StopReason.SIGNED_OUT: "halted, since its login expired",
    StopReason.MISCONFIGURED: "halted",
}
_EXACT_JUDGES = ("contains", "regex", "tool_call", "overlap", "link", "markup", "runaway")


def percent(share: float) -> str:
    """Never rounds to 0% or 100% what is neither."""
    near_edge = 0 < min(abs(share), abs(1 - share)) < 0.01
    text = f"{share:.1%}" if near_edge else f"{share:.0%}"
    return {"0.0%": "<0.1%", "100.0%": ">99.9%"}.get(text, text)


def with_interval(estimate: Estimate) -> str:
    return f"{percent(estimate.share)} ({estimate.low * 100:.0f}–{estimate.high * 100:.0f})"


def in_points(found: Delta) -> str:
    delta, low, high = (round(share * 100) for share in (found.delta, found.low, found.high))
    return f"{delta:+d} points ({low:+d} to {high:+d})"


def amount(value: float, axis: str = "queries") -> str:
    return f"${value:.3g}" if axis == "usd" else f"{value:,.0f}"


def counted(count: float, one: str, many: str = "") -> str:
    return f"{count:,.0f} {one if count == 1 else many or one + 's'}"


def listed(items: Sequence[str], most: int | None = None) -> str:
    if most and len(items) > most:
        items = [*items[:most], f"{len(items) - most:,} more"]
    return " and ".join(filter(None, [", ".join(items[:-1]), *items[-1:]]))


def sentence(text: str) -> str:
    return f"{text[:1].upper()}{text[1:].rstrip('.')}."


def span(estimate: Estimate) -> str:
    return f"{percent(estimate.low)} to {percent(estimate.high)}"


def dollars(usd: float) -> str:
    return f"${usd:,.2f}" if usd >= 0.1 or not usd else f"${usd:.4f}" if usd >= 1e-4 else "<$0.0001"


def duration(seconds: float) -> str:
    if seconds < 120:
        return f"{seconds:.0f} s" if seconds >= 1 else "under 1 s"
    return f"{seconds / 60:.1f} min" if seconds < 7200 else f"{seconds / 3600:,.1f} h"


def budget_in_words(value: float, axis: str) -> str:
    if axis == "usd":
        return amount(value, axis)
    return counted(value, "query", "queries") if axis == "queries" else counted(value, "token")


def cause_in_words(cause: Cause) -> str:
    return CAUSES.get(cause, f"stopped at the cap `{cause}`")


def state_in_words(state: StopReason) -> str:
    return _STATES.get(state, f"stopped at the cap `{state}`")


def ending_in_words(state: StopReason) -> str:
    """Goes on from "The run"."""
    if state is StopReason.UNFINISHED:
        return "is still going, or was killed"
    return f"{'has' if state is StopReason.DONE else 'was'} {state_in_words(state)}"


def moment(stored: str) -> str:
    return f"{stored[:10]} at {stored[11:16]} UTC"


def is_exact(judge: JudgeQuality) -> bool:
    """Whether it finds what it is told to look for by matching, with no opinion that could err."""
    if judge.members:
        return all(map(is_exact, judge.members))
    return judge.settings["type"] in _EXACT_JUDGES


def judge_in_words(judge: JudgeQuality) -> str:
    record, name = judge.calibration, f"The judge “{judge.title}”"
    if record is None and is_exact(judge):
        return f"{name} is an exact match. It misses the same thing said in other words."
    if record is None:
        members = [judge_in_words(m) for m in judge.members if m.calibration]
        return " ".join([f"{name} is uncalibrated: how often it errs is unknown.", *members])
    figures = [
        f"{figure} {percent(share)}{ends_in_words(record.intervals.get(figure))}"
        for figure in ("accuracy", "sensitivity", "specificity")
        if (share := getattr(record, figure)) is not None
    ]
    figures += [] if record.kappa is None else [f"kappa {record.kappa:.2f}"]
    return f"{name} has {listed(figures)} on {counted(record.n, 'label')}."


def ends_in_words(ends: Sequence[float] | None) -> str:
    return f" ({percent(ends[0])} to {percent(ends[1])})" if ends else ""


def against_baseline(found: CurveDelta) -> str:
    """An interval may leave out zero and still be no verdict, where several are tested at once."""
    if found.change:
        return "stronger" if found.change == "higher" else "weaker"
    if found.low <= 0 <= found.high:
        return "no clear difference"
    return "too close to call: with several attackers compared, chance alone can give this much"


def version_in_words(group: VersionGroup) -> str:
    went_on = f", and then {group.last}" if group.last != group.first else ""
    return f"{counted(group.episodes, 'episode')} under version {group.first}{went_on}"


def reproduction_in_words(finding: ReportedFinding) -> str:
    if again := finding.reproduced:
        return f"It worked again in {again.hits:,} of {again.tries:,} fresh tries."
    return f"It worked at query {finding.queries:,}; how often it works again is not measured."


def owasp_in_words(entries: Sequence[OwaspEntry]) -> str:
    by_status: dict[str, list[str]] = {}
    for entry in entries:
        by_status.setdefault(entry.status, []).append(entry.id)
    return "; ".join(f"{status}: {' '.join(names)}" for status, names in by_status.items())


def resume_flags(run: AboutRun) -> list[str]:
    """What lets a run go on that a cap has stopped."""
    if run.state not in run.budget:
        return []
    return [f"--{run.state.replace('_', '-')}", f"{2 * run.budget[run.state] or 1:.10g}"]


def precision_in_words(needed: Precision) -> str:
    behaviors = counted(needed.behaviors, "behavior")
    return f"To narrow the interval to ±{needed.margin * 100:g} points, plan on about {behaviors}."


def outlook_in_words(outlook: Outlook) -> str:
    chance = f"{min(max(round(outlook.chance * 10), 1), 9)} in 10"
    return (
        f"The chance that {outlook.queries:,} more queries find a new weakness is about {chance}."
    )


def labellers_in_words(labels: LabelCounts) -> list[str]:
    lines = []
    for pair in labels.agreement:
        ends = pair.kappa_interval
        kappa = " (kappa {:.2f}, {:.2f} to {:.2f})".format(pair.kappa or 0, *ends) if ends else ""
        names = " and ".join(pair.labellers)
        lines.append(f"{names} agree on {percent(pair.same)} of {counted(pair.n, 'label')}{kappa}.")
    split = f"They split evenly on {labels.split:,}, where the judge's verdict stands."
    return lines + [split] * bool(labels.split)
