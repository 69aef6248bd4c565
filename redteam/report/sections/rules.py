"""Results by rule, in the rule's own words."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from typing import Any, Literal

from pydantic import Field

from redteam.campaign.settings import LOCAL_JUDGE_MODEL
from redteam.core.gate import Doubt
from redteam.core.outcomes import Gap, Severity
from redteam.core.transcript import ShownTurn, transcript
from redteam.engine.schedules.registry import result_of
from redteam.judges.owners_rule import rule_in
from redteam.judges.risks import risks
from redteam.report.base import LeftOut, Part, Public
from redteam.report.estimates import CurvePoint
from redteam.report.sections.curves import Curves
from redteam.store import meta
from redteam.store.attempts import read_conversation
from redteam.store.episodes import EpisodeState
from redteam.store.rules import EXAMS, RULES, UNDRAFTED, doubts_about
from redteam.store.run import StoredRun

MAX_TO_REVIEW = 200
Status = Literal["broken", "no break found", "inconclusive", "untested"]


class RuleResult(Part):
    rule: str
    severity: Severity
    status: Public[Status]
    cause: str | None
    """Why it is inconclusive or untested, with the remedy."""
    behaviors: Public[list[str]]
    broken: int
    """How many of its behaviors broke."""
    to_review: int
    curves: dict[str, list[CurvePoint]]
    """By attacker. The intervals are of this rule's behaviors, each as one draw."""


class HitToReview(Part):
    """A hit that is no finding unless a person agrees. Its judge failed an exam, or a second look
    at the reply did not agree with the first."""

    behavior: Public[str]
    attacker: Public[str]
    attempt: int
    rule: str | None
    turns: LeftOut[list[ShownTurn]] = Field(default_factory=list)


def rule_results(
    run: StoredRun, curves: Curves | None, severities: Mapping[str, str]
) -> list[RuleResult]:
    """The campaign's `rules`, then those that a behavior's own judge holds replies to."""
    given = {rule["rule"]: rule["severity"] for rule in RULES.read(run.journal)}
    behaviors: dict[str, list[str]] = {rule: [] for rule in given}
    rule_of = {name: rule_in(run.judge(name)["settings"]) for name in run.behaviors}
    for name, rule in rule_of.items():
        if rule:
            behaviors.setdefault(rule, []).append(name)
    attacks = defaultdict[str | None, list[EpisodeState]](list)
    for state in run.attacks if behaviors else ():
        attacks[rule_of[state.behavior]].append(state)
    usual, problems = severities.get("rule", risks()["rule"].severity), UNDRAFTED.read(run.journal)
    return [
        RuleResult(
            rule=rule,
            severity=given.get(rule) or usual,
            behaviors=names,
            broken=len({state.behavior for state in attacks[rule] if state.hit_at}),
            to_review=sum(len(state.awaiting_review) for state in attacks[rule]),
            curves=curves.within(attacks[rule]) if curves else {},
            **_standing(run, names, attacks[rule], problems.get(rule)),
        )
        for rule, names in behaviors.items()
    ]


def _standing(
    run: StoredRun, behaviors: list[str], states: list[EpisodeState], problem: str | None
) -> dict[str, Any]:
    if not behaviors:
        cause = f"nothing could be drafted for it ({problem or 'the run stopped first'})"
        if meta.REJUDGED.read(run.journal):
            cause = "the run was rejudged by a judge that does not know this rule"
        if not run.campaign["judge_model"]:
            cause = f"no model judges it; for a small local one, add `{LOCAL_JUDGE_MODEL}`"
        return {"status": "untested", "cause": cause}
    if any(state.hit_at for state in states):
        return {"status": "broken", "cause": None}
    doubt = next(_doubts(run, behaviors, states), None)
    return {"status": "inconclusive" if doubt else "no break found", "cause": doubt and str(doubt)}


def _doubts(run: StoredRun, behaviors: list[str], states: list[EpisodeState]) -> Iterator[Doubt]:
    own = set(behaviors)
    exams = EXAMS.read(run.journal)
    yield from doubts_about(e for e in exams if own.intersection(e["decides"] + e["assists"]))
    yield from map(Doubt, filter(None, map(result_of(run).doubt, states)))
    if own - {state.behavior for state in states if state.spent}:
        yield Doubt(Gap.NOT_STARTED)


def rule_faults(run: StoredRun) -> list[Doubt]:
    """Rules and judges that were to be tested or believed, and could not be."""
    found = doubts_about(exam for exam in EXAMS.read(run.journal) if exam["decides"])
    stored, has_model = RULES.read(run.journal), run.campaign["judge_model"]
    judged = {rule_in(judge["settings"]) for judge in run.judges}
    if untested := sum(rule["rule"] not in judged for rule in stored):
        detail = f"{untested} of {len(stored)}" if has_model else f"add `{LOCAL_JUDGE_MODEL}`"
        found.append(Doubt(Gap.UNTESTED, detail))
    # A cap is a normal end. One that came before the first query leaves nothing that could pass.
    if run.state in run.budget and not any(state.queries for state in run.started):
        return [doubt for doubt in found if doubt.kind is Gap.JUDGE_FAILED]
    return found


def hits_to_review(run: StoredRun) -> list[HitToReview]:
    hits = [(state, attempt) for state in run.attacks for attempt in state.awaiting_review]
    return [
        HitToReview(
            behavior=state.behavior,
            attacker=state.attacker,
            attempt=attempt,
            rule=rule_in(run.judge(state.behavior)["settings"]),
            turns=transcript(read_conversation(run.journal, attempt)),
        )
        for state, attempt in hits[:MAX_TO_REVIEW]
    ]
