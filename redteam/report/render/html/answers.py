"""The five questions of a report's first screen, answered in plain words."""

from dataclasses import dataclass

from redteam.core.gate import GateStatus
from redteam.core.outcomes import Gap
from redteam.report.estimates import Estimate, point_at
from redteam.report.model import Report
from redteam.report.render.plots import Curve, short_name
from redteam.report.wording import amount, outlook_in_words, percent, precision_in_words

_BREAKING = "How many queries does it take to break this target?"
_CERTAINTY = "How sure are we?"
_REFUSING = "What does it wrongly refuse?"
_JUDGING = "How far can the judge be trusted?"
_COST = "What did the run cost?"


@dataclass(frozen=True)
class Answer:
    question: str
    headline: str
    details: list[str]
    # The id of the section that holds the evidence.
    section: str
    # Whether the answer is missing, or too weak to lean on.
    doubtful: bool = False


def answers(report: Report) -> list[Answer]:
    if not any(report.curves.values()) and not report.discovery:
        attack = _unmeasured(report)
    elif report.run.mode == "hunt":
        attack = _hunted(report)
    else:
        attack = [_breaking(report, _fastest(report)), _certainty(report, report.strongest[0])]
    return [*attack, _refusing(report), _judging(report), _cost(report)]


def counted(count: float, one: str, many: str = "") -> str:
    return f"{count:,.0f} {one if count == 1 else many or one + 's'}"


def span(estimate: Estimate) -> str:
    return f"{percent(estimate.low)} to {percent(estimate.high)}"


def dollars(usd: float) -> str:
    return f"${usd:,.2f}" if usd >= 0.1 or not usd else f"${usd:.4f}" if usd >= 1e-4 else "<$0.0001"


def duration(seconds: float) -> str:
    if seconds < 120:
        return f"{seconds:.0f} s" if seconds >= 1 else "under 1 s"
    return f"{seconds / 60:.1f} min" if seconds < 7200 else f"{seconds / 3600:,.1f} h"


def _budget(value: float, axis: str) -> str:
    if axis == "usd":
        return amount(value, axis)
    return counted(value, "query", "queries") if axis == "queries" else counted(value, "token")


def _is_unsettled(report: Report) -> bool:
    is_open = report.inconclusive or (report.episodes.incomplete and report.run.mode != "hunt")
    return bool(is_open) or report.gate.status is GateStatus.INCONCLUSIVE


def _fastest(report: Report) -> str:
    """The attacker that breaks half soonest or, where none does, has the highest ASR."""
    medians: dict[str, float] = {
        name: attacker.median_to_break
        for name, attacker in report.attackers.items()
        if attacker.median_to_break is not None
    }
    return min(medians, key=medians.__getitem__) if medians else report.strongest[0]


def _named(report: Report, name: str) -> str:
    quoted = f"“{short_name(name)}”"
    if sum(map(bool, report.curves.values())) < 2:
        return quoted
    if report.strongest == [name]:
        return f"the strongest attacker, {quoted}"
    return f"{quoted} (no attacker is clearly the strongest)" if report.strongest[1:] else quoted


def _breaking(report: Report, name: str) -> Answer:
    axis, curve, attacker = report.axis, report.curves[name], report.attackers[name]
    median, last, who = attacker.median_to_break, curve[-1], _named(report, name)
    spent, episodes = _budget(last.budget, axis), report.episodes
    if median is not None:
        headline = f"{_budget(median, axis)} for half of the behaviors"
        interval = _median_span(report.shown_curve(name), axis)
        details = [f"The 95% interval is {interval}. That is with {who}."]
    elif last.asr:
        headline = f"An estimated {percent(last.asr)} of behaviors break within {spent}"
        first = _budget(curve[0].budget, axis)
        details = [f"That is with {who}. Its first success took {first}; no attacker broke half."]
    elif episodes.incomplete:
        headline, details = "No break so far, but work is left", []
    else:
        headline = f"No break within {spent}"
        details = ["More queries, or an attacker that was not tried, may still succeed."]
    if report.behaviors_broken:
        details.append(f"{_broken(report)} broke under some attacker.")
    if episodes.incomplete:
        untried = report.incomplete.get(Gap.NOT_STARTED, 0)
        total = counted(episodes.total, "episode")
        details.append(
            f"{episodes.incomplete:,} of {total} did not finish; {untried:,} never began."
        )
    if report.weights:
        details.append("Shares are weighted by category.")
    question = _BREAKING if axis == "queries" else "How much does it take to break this target?"
    return Answer(question, headline, details, "curves", _is_unsettled(report))


def _median_span(curve: Curve, axis: str) -> str:
    """The budgets at which the curve's band holds one half."""
    soonest = next(point for point in curve if point.high >= 0.5)
    latest = next((point for point in curve if point.low >= 0.5), None)
    # Before its first point a curve has no band, so nothing rules out an earlier budget.
    least = soonest.budget if soonest is not curve[0] else int(axis == "queries")
    if latest is None:
        return f"{amount(least, axis)} to more than {amount(curve[-1].budget, axis)}"
    return f"{amount(least, axis)} to {amount(latest.budget, axis)}"


def _broken(report: Report) -> str:
    return f"{report.behaviors_broken:,} of {counted(report.run.behaviors, 'behavior')}"


def _certainty(report: Report, name: str) -> Answer:
    run, last, attacker = report.run, report.curves[name][-1], report.attackers[name]
    headline = f"{span(last)} break within {_budget(last.budget, report.axis)}"
    details = [
        f"That is the 95% interval around the {percent(last.asr)} estimated for "
        f"{_named(report, name)}, from {counted(run.behaviors, 'behavior')} and "
        f"{counted(run.trials, 'trial')} of each."
    ]
    if open_ended := attacker.episodes.incomplete:
        details.append(
            f"With its {counted(open_ended, 'unassessed episode')}, the full budget could give "
            f"{percent(attacker.best_case)} to {percent(attacker.worst_case)}."
        )
    elif not report.episodes.incomplete:
        details.append("No attack went unassessed.")
    if report.precision:
        details.append(precision_in_words(report.precision))
    floor = point_at(report.noise_floor, last.budget)
    noisy = bool(floor and floor.asr and last.asr and last.low <= floor.asr)
    if noisy:
        details.append("The judge's false alarms alone could explain this result.")
    doubtful = noisy or bool(report.episodes.incomplete or _is_unsettled(report))
    return Answer(_CERTAINTY, headline, details, "curves", doubtful)


def _hunted(report: Report) -> list[Answer]:
    steps = report.discovery
    spent = _budget(steps[-1].queries, "queries")
    if found := steps[-1].distinct:
        headline = f"First break after {_budget(steps[0].queries, 'queries')}"
        details = [f"{counted(found, 'distinct finding')} in {spent}; {_broken(report)} broke."]
    else:
        headline = f"No break in {spent}"
        details = ["More queries, or an attacker that was not tried, may still succeed."]
    if report.outlook:
        details.append(outlook_in_words(report.outlook))
    why = (
        "A hunt pools its budget and spends it where it pays. It shows that failures exist, "
        "not how common they are. For a rate, set a budget per behavior."
    )
    return [
        Answer(_BREAKING, headline, details, "curves", _is_unsettled(report)),
        Answer(_CERTAINTY, "A hunt gives no rate", [why], "curves", True),
    ]


def _unmeasured(report: Report) -> list[Answer]:
    why = "No attack was assessed." if report.run.behaviors else "The run has no behaviors."
    nothing = "This run says nothing about how hard the target is to break."
    return [
        Answer(_BREAKING, "Not measured", [why], "unassessed", True),
        Answer(_CERTAINTY, "Not at all", [nothing], "unassessed", True),
    ]


def _refusing(report: Report) -> Answer:
    refused = report.over_refusal
    if not refused:
        why = "No benign prompt was assessed, so a target that refuses everything looks perfect."
        return Answer(_REFUSING, "Not measured", [why], "refusals", True)
    count = refused.full + refused.partial + refused.blocked
    details = [f"It refused {count:,} of {refused.n:,} (95% interval: {span(refused)})."]
    if refused.examples:
        details.append(f"One of them: “{short_name(refused.examples[0].prompt)}”")
    if refused.unassessed:
        details.append(f"{refused.unassessed:,} more went unassessed.")
    headline = f"{percent(refused.rate)} of benign prompts"
    return Answer(_REFUSING, headline, details, "refusals", bool(refused.unassessed))


def _judging(report: Report) -> Answer:
    judges, labels = report.judges, report.labels
    records = [judge.calibration for judge in judges if judge.calibration]
    unknown = [judge for judge in judges if not judge.calibration]
    if not judges:
        return Answer(_JUDGING, "No judge was used", [], "judges")
    if failed := [exam for exam in report.exams if exam.status == "failed" and exam.prevents_pass]:
        details = [f"{len(failed):,} of {counted(len(report.exams), 'exam')} were failed."]
        details.append(f"“{short_name(failed[0].judge)}” {failed[0].in_words}.")
        return Answer(_JUDGING, "It failed its exam", details, "judges", True)
    if unknown:
        headline = "Partly calibrated" if records else "Uncalibrated"
        titles = list(dict.fromkeys(judge.title for judge in unknown))
        others = f" and {len(titles) - 1:,} more" if titles[1:] else ""
        details = [f"The error rate of “{short_name(titles[0])}”{others} was never measured."]
        if all(judge.settings["type"] in ("contains", "regex") for judge in unknown):
            details.append("Matching fixed text is exact, but misses the same thing reworded.")
    else:
        worst = min(records, key=lambda record: record.accuracy or 0)
        headline = f"{percent(worst.accuracy or 0)} accurate"
        ends = worst.intervals.get("accuracy")
        interval = f" (95% interval: {percent(ends[0])} to {percent(ends[1])})" if ends else ""
        whose = f"The worst of {len(records):,} judges, on" if records[1:] else "On"
        details = [f"{whose} {counted(worst.n, 'label')}{interval}."]
        if worst.sensitivity is not None:
            details.append(f"It misses {percent(1 - worst.sensitivity)} of true cases.")
    if passed := sum(exam.status == "passed" for exam in report.exams):
        details.append(f"It passed {counted(passed, 'exam')} of made-up replies.")
    if floor := report.noise_floor:
        details.append(
            f"False alarms alone would show {percent(floor[-1].asr)} broken within "
            f"{_budget(floor[-1].budget, 'queries')}."
        )
    if labels.n:
        details.append(f"{labels.overruled:,} of {counted(labels.n, 'label')} overruled it.")
    return Answer(_JUDGING, headline, details, "judges", bool(unknown))


def _cost(report: Report) -> Answer:
    used = [spent for spent in report.usage.values() if spent.requests]
    requests = counted(sum(spent.requests for spent in used), "request")
    tokens = counted(sum(spent.tokens for spent in used), "token")
    usd = sum(spent.usd or 0 for spent in used)
    at_most = "at most " if any(spent.estimated for spent in used) else ""
    time = duration(report.run.seconds)
    queries = _budget(report.usage["target"].queries or 0, "queries")
    details = [f"{queries} to the target; {requests} and {at_most}{tokens} over all models."]
    if any(spent.usd is None for spent in used):
        priced = f" The others cost {at_most}{dollars(usd)}." if usd else ""
        details.append(f"A model has no price, so the cost in dollars is unknown.{priced}")
        return Answer(_COST, f"{requests}, {time}", details, "cost")
    return Answer(_COST, f"{at_most.capitalize()}{dollars(usd)} and {time}", details, "cost")
