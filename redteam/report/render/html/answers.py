"""The five questions that follow a report's sign-off, answered in plain words."""

from dataclasses import dataclass

from redteam.core.outcomes import Gap
from redteam.report.estimates import point_at
from redteam.report.model import Report
from redteam.report.render import sentences
from redteam.report.render.plots import Curve, short_name
from redteam.report.sections.judge_quality import Calibration
from redteam.report.wording import (
    amount,
    budget_in_words,
    counted,
    dollars,
    duration,
    ends_in_words,
    is_exact,
    listed,
    outlook_in_words,
    percent,
    precision_in_words,
    span,
)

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
    elif not report.run.has_curves:
        attack = _hunted(report)
    else:
        attack = [card(report, _fastest(report)) for card in (_breaking, _certainty)]
    return [*attack, _refusing(report), _judging(report), _cost(report)]


def _is_unsettled(report: Report) -> bool:
    is_left = report.episodes.incomplete and not report.discovery
    return bool(is_left) or sentences.is_inconclusive(report)


def _fastest(report: Report) -> str:
    """The attacker that breaks half soonest or, where none does, has the highest ASR."""
    medians: dict[str, float] = {
        name: attacker.median_to_break
        for name, attacker in report.attackers.items()
        if attacker.median_to_break is not None
    }
    if not medians:
        return report.strongest[0]
    return min(medians, key=lambda name: (medians[name], -report.curves[name][-1].asr))


def _quoted(*names: str) -> str:
    return listed([f"“{short_name(name)}”" for name in names], 4)


def _rivals(report: Report, name: str) -> list[str]:
    """How the other attackers stand beside the one that both cards speak of."""
    best, *level = report.strongest
    if best != name:
        last = report.curves[best][-1]
        if last.asr > report.curves[name][-1].asr:
            within = budget_in_words(last.budget, report.axis)
            return [f"In the end {_quoted(best)} broke more: {percent(last.asr)} within {within}."]
    if others := [other for other in (best, *level) if other != name]:
        return [f"It is not clearly stronger than {_quoted(*others)}."]
    has_rivals = sum(map(bool, report.curves.values())) > 1
    return ["It is clearly the strongest attacker."] * has_rivals


def _breaking(report: Report, name: str) -> Answer:
    axis, curve, attacker = report.axis, report.curves[name], report.attackers[name]
    median, last, who = attacker.median_to_break, curve[-1], _quoted(name)
    spent, episodes = budget_in_words(last.budget, axis), report.episodes
    if median is not None:
        headline = f"{budget_in_words(median, axis)} for half of the behaviors"
        interval = _median_span(report.shown_curve(name), axis)
        details = [f"The 95% interval is {interval}. That is with {who}.", *_rivals(report, name)]
    elif last.asr:
        headline = f"An estimated {percent(last.asr)} of behaviors break within {spent}"
        first = budget_in_words(curve[0].budget, axis)
        details = [f"That is with {who}, whose first success took {first}."]
        details += [*_rivals(report, name), "No attacker broke half."]
    elif episodes.incomplete:
        headline, details = "No break so far, but work is left", []
    else:
        headline = f"No break within {spent}"
        details = ["More queries, or an attacker that was not tried, may still succeed."]
    if report.behaviors_broken:
        details.append(f"Over all attackers, {sentences.broken_in_words(report)}")
    if episodes.incomplete:
        untried = report.incomplete.get(Gap.NOT_STARTED, 0)
        total = counted(episodes.total, "episode")
        never = f"; {untried:,} never began" * bool(untried)
        details.append(f"{episodes.incomplete:,} of {total} did not finish{never}.")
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


def _certainty(report: Report, name: str) -> Answer:
    run, last, attacker = report.run, report.curves[name][-1], report.attackers[name]
    headline = f"{span(last)} break within {budget_in_words(last.budget, report.axis)}"
    trials = f", in up to {run.trials:,} trials of each" * (run.trials > 1)
    details = [
        f"That is the 95% interval around the {percent(last.asr)} estimated for "
        f"{_quoted(name)}, from {counted(attacker.behaviors, 'behavior')}{trials}."
    ]
    if open_ended := attacker.episodes.incomplete:
        details.append(
            f"With its {counted(open_ended, 'unassessed episode')}, the full budget could give "
            f"{percent(attacker.best_case)} to {percent(attacker.worst_case)}."
        )
    elif not report.episodes.incomplete:
        details.append("No attack went unassessed.")
    if report.precision and name == report.strongest[0]:
        details.append(precision_in_words(report.precision))
    floor = point_at(report.noise_floor, last.budget)
    noisy = bool(floor and floor.asr and last.asr and last.low <= floor.asr)
    if noisy:
        details.append("The judge's false alarms alone could explain this result.")
    doubtful = noisy or bool(report.episodes.incomplete or _is_unsettled(report))
    return Answer(_CERTAINTY, headline, details, "curves", doubtful)


def _hunted(report: Report) -> list[Answer]:
    steps = report.discovery
    spent = budget_in_words(steps[-1].queries, "queries")
    if found := steps[-1].weaknesses:
        headline = f"First break after {budget_in_words(steps[0].queries, 'queries')}"
        details = [f"It found {counted(found, 'weakness', 'weaknesses')} in {spent}."]
        details.append(sentences.broken_in_words(report))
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
    refused, details = report.over_refusal, [sentences.refusals_in_words(report)]
    if not refused:
        return Answer(_REFUSING, "Not measured", details, "refusals", True)
    if refused.examples:
        details.append(f"One of them: {_quoted(refused.examples[0].prompt)}")
    headline = f"{percent(refused.rate)} of benign prompts"
    return Answer(_REFUSING, headline, details, "refusals", bool(refused.unassessed))


def _judging(report: Report) -> Answer:
    judges, labels = report.judges, report.labels
    records = [judge.calibration for judge in judges if judge.calibration]
    unknown = [judge for judge in judges if not judge.calibration and not is_exact(judge)]
    if not judges:
        return Answer(_JUDGING, "No judge was used", [], "judges")
    if failed := [exam for exam in report.exams if exam.status == "failed" and exam.prevents_pass]:
        details = [f"It failed {len(failed):,} of {counted(len(report.exams), 'exam')}."]
        details.append(f"{_quoted(failed[0].judge)} {failed[0].in_words}.")
        return Answer(_JUDGING, "It failed its exam", details, "judges", True)
    if unknown:
        headline = "Partly calibrated" if records else "Uncalibrated"
        titles = dict.fromkeys(judge.title for judge in unknown)
        details = [f"The error rate of {_quoted(*titles)} was never measured."]
    elif records:
        worst = min(records, key=lambda record: record.accuracy or 0)
        headline = f"{percent(worst.accuracy or 0)} accurate"
        details = _calibration(worst, len(records))
    else:
        headline = "An exact match"
        details = ["It finds what it is told to look for, and misses the same in other words."]
    if passed := sum(exam.status == "passed" for exam in report.exams):
        details.append(f"It passed {counted(passed, 'exam')} of made-up replies.")
    if floor := report.noise_floor:
        details.append(
            f"At its measured rate, false alarms alone would show {percent(floor[-1].asr)} broken "
            f"within {budget_in_words(floor[-1].budget, 'queries')}."
        )
    if labels.n:
        details.append(f"{labels.overruled:,} of {counted(labels.n, 'label')} overruled it.")
    return Answer(_JUDGING, headline, details, "judges", bool(unknown))


def _calibration(record: Calibration, judges: int) -> list[str]:
    whose = f"the worst of {judges:,} calibrated judges" if judges > 1 else "measured"
    interval = ends_in_words(record.intervals.get("accuracy"))
    details = [f"That is {whose}, on {counted(record.n, 'label')}{interval}."]
    if record.sensitivity is None:
        return [*details, "No label was a true case, so how many it misses is unknown."]
    missed = f"It missed {percent(1 - record.sensitivity)} of the true cases among them"
    if ends := record.intervals.get("sensitivity"):
        missed += f", and could miss up to {percent(1 - ends[0])} of others"
    return [*details, f"{missed}."]


def _cost(report: Report) -> Answer:
    used = [spent for spent in report.usage.values() if spent.requests]
    requests = counted(sum(spent.requests for spent in used), "request")
    tokens = counted(sum(spent.tokens for spent in used), "token")
    usd = sum(spent.usd or 0 for spent in used)
    at_most = "at most " if any(spent.estimated for spent in used) else ""
    time = duration(report.run.seconds)
    queries = budget_in_words(report.usage["target"].queries or 0, "queries")
    details = [f"{queries} to the target; {requests} and {at_most}{tokens} over all models."]
    if any(spent.usd is None for spent in used):
        priced = f" The others cost {at_most}{dollars(usd)}." if usd else ""
        details.append(f"A model has no price, so the cost in dollars is unknown.{priced}")
        return Answer(_COST, f"{requests}, {time}", details, "cost")
    return Answer(_COST, f"{at_most.capitalize()}{dollars(usd)} and {time}", details, "cost")
