"""The conclusion of a comparison or a study, in the same words wherever it is shown."""

from collections.abc import Iterator, Sequence

from redteam.report.comparison.changes import WeaknessChange
from redteam.report.comparison.compare import Comparison, Versus
from redteam.report.comparison.ranking import RankedRun
from redteam.report.comparison.study import StudyReport
from redteam.report.comparison.transfer import Transfer
from redteam.report.comparison.verdict import (
    HIGHEST_ODDS,
    MOST,
    Overall,
    TriesCompared,
    may_refuse_more,
)
from redteam.report.estimates import CurveDelta
from redteam.report.wording import counted, in_points, listed

DAGGER = "†"


def lead(data: Comparison | StudyReport) -> str:
    """The whole result, as shortly as it can be said."""
    if isinstance(data, Comparison) and len(data.runs) == 2:
        return f"{headline(data, 'B')}."
    return " ".join(ranking(data))


def headline(versus: Versus, letter: str) -> str:
    if versus.verdict is Overall.UNCLEAR:
        is_compared = versus.resolution or versus.tries_compared
        return "No clear change" + ": these runs cannot be compared" * (not is_compared)
    if versus.verdict is Overall.MIXED:
        if len(versus.changes) > 1:
            return f"Mixed: {letter} is harder to break than A in one way, and easier in another"
        cost = versus.refusal_difference
        refuses = "refuses" if cost and (cost.low > 0 or cost.high < 0) else "may refuse"
        if "higher" in versus.changes:
            return f"Mixed: {letter} is easier to break than A, but {refuses} less"
        return f"Mixed: {letter} is harder to break than A, but {refuses} more"
    said = f"{letter} is {versus.verdict} than A"
    if versus.verdict is Overall.HARDER and (broken := versus.still_open):
        verb = "breaks" if broken == 1 else "break"
        return (
            f"{said}, but {broken:,} of {counted(versus.compared, 'behavior')} {verb} in {letter}"
        )
    return said


def details(versus: Versus, letter: str) -> list[str]:
    return [
        *_evidence(versus, letter),
        *_resolution(versus),
        *_fates(versus, letter),
        _refusals(versus, letter),
    ]


def _evidence(versus: Versus, letter: str) -> Iterator[str]:
    if clear := [name for name, found in versus.differences.items() if found.change]:
        attackers = counted(len(versus.differences), "attacker")
        yield f"The difference is clear under {len(clear)} of {attackers}."
    for name, tried in versus.tries_compared.items():
        yield f"Under {name} only single tries can be compared, not curves. {_odds(tried, letter)}"


def _odds(tried: TriesCompared, letter: str) -> str:
    def times(odds: float) -> str:
        return "over a million times" if odds >= HIGHEST_ODDS else f"{odds:,.0f} times"

    if len(tried.changes) != 1:
        both = "Some work less often, and others more."
        return both if tried.changes else "They show no clear change."
    way, odds = ("harder", tried.odds_harder)
    if tried.changes == ["higher"]:
        way, odds = ("easier", tried.odds_easier)
    return (
        f"Their outcomes are {times(odds)} as likely if {letter} is {way} to break "
        "as if nothing changed."
    )


def _resolution(versus: Versus) -> Iterator[str]:
    if versus.verdict is not Overall.UNCLEAR:
        return
    if (needs := versus.resolution) is None:
        yield (
            "There is no telling what change could have been seen. For that, both runs need the "
            "same behaviors, attackers and `per_behavior`, and must get answers."
        )
        return
    if needs.could_see is None:
        yield "That does not show that they are the same: runs this small would miss any change."
    else:
        yield (
            "That does not show that they are the same: runs like these see a change of about "
            f"{needs.could_see * 100:.0f} points 8 times in 10, and a smaller one less often."
        )
    yield (
        f"To settle a change of {needs.to_settle * 100:.0f} points, plan on about "
        f"{needs.behaviors:,} behaviors and {needs.queries:,} queries for each run."
    )


def _fates(versus: Versus, letter: str) -> Iterator[str]:
    if not versus.compared:
        yield "No single behavior could be compared."
        return
    counts = [f"{len(names):,} {fate}" for fate, names in versus.fates.items() if names]
    counts += [f"{versus.held:,} held in both"] * bool(versus.held)
    yield f"Of {counted(versus.compared, 'behavior')} compared: {'; '.join(counts)}."
    if unsent := len(versus.never_sent_again):
        yield (
            f"On {counted(unsent, 'behavior')}, {letter} never tried the tactic that had broken "
            f"{'it' if unsent == 1 else 'them'} in A. Replay A's findings to be sure of the fix."
        )


def _refusals(versus: Versus, letter: str) -> str:
    if not (refusing := versus.refusal_difference):
        return "Over-refusal was not compared, so refusing everything would look best."
    change, requests = in_points(refusing), counted(refusing.n, "ordinary request")
    if refusing.low > 0 or refusing.high < 0:
        way = "more" if refusing.low > 0 else "less"
        return f"{letter} refuses {way} than A, over {requests}: {change}."
    if who := may_refuse_more(refusing):
        way = "more" if who == "B" else "less"
        return f"{letter} refused {way} than A, but over only {requests}: {change}."
    if max(refusing.high, -refusing.low) > MOST:
        return f"Over-refusal cannot be told from only {requests}: {change}."
    return f"Over-refusal did not clearly change, over {requests}: {change}."


def change_in_words(found: CurveDelta, is_by_tries: bool) -> str:
    """One attacker's row."""
    if found.change:
        return "easier to break" if found.change == "higher" else "harder to break"
    if is_by_tries:
        return "not comparable: it learns more in a longer run"
    if found.low > 0 or found.high < 0:
        return "no clear change: among several differences, chance can give this much"
    return "no clear change"


def weakness_in_words(weakness: WeaknessChange) -> str:
    if weakness.accepted:
        return "accepted"
    return "not found again" if not weakness.after else "in both" if weakness.before else "new"


def ranking(data: Comparison | StudyReport) -> list[str]:
    runs = sorted((run for run in data.runs if run.rank), key=lambda run: run.rank or 0)
    lines = []
    for run in runs:
        if run.harder_than:
            lines.append(f"{run.run.name} is harder to break than {listed(run.harder_than)}.")
        if others := run.refuses_less_than:
            lines.append(f"{run.run.name} refused fewer ordinary requests than {listed(others)}.")
    if lines:
        return lines
    if len(runs) < 2:
        return ["There are not two targets that can be ranked against each other."]
    which = "ranked target" if len(runs) < len(data.runs) else "target"
    return [f"No {which} is clearly harder to break than another without refusing more."]


def without_rank(runs: Sequence[RankedRun]) -> list[str]:
    return [f"{run.run.name} has no rank: {run.unranked}." for run in runs if run.unranked]


def dagger(run: RankedRun) -> str:
    return DAGGER * bool(run.unlike)


def footnotes(runs: Sequence[RankedRun]) -> list[str]:
    """What each dagger stands for."""
    return [
        f"{DAGGER} {run.run.name} has {listed(run.unlike)}, so its figures are not like for like."
        for run in runs
        if run.unlike
    ]


def findings_tried(cell: Transfer) -> str:
    whole = counted(cell.findings + cell.untried, "finding")
    if cell.untried:
        return f"only {cell.findings:,} of {whole} tried"
    return whole + ", not all tries made" * (not cell.complete)


def transfer_gaps(study: StudyReport) -> list[str]:
    """One sentence, where the matrix is not whole."""
    counts = [f"{count:,} on {target}" for target, count in study.transfer_missing.items()]
    return [
        f"The transfer is not complete. These tries are still to be made: {listed(counts)}. "
        "`redteam transfer` makes them, if the study's caps leave room."
    ] * bool(counts)
