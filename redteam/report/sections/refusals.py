"""What the target wrongly refuses, and what a stricter guard would trade for it."""

from collections import Counter

from redteam.engine.schedules.registry import result_of
from redteam.refusal.refusal_model import may_be_misread
from redteam.report.base import Emptied, Part
from redteam.report.estimates import Share
from redteam.stats.rates import rate
from redteam.store.attempts import leading_to
from redteam.store.benign import BenignReply
from redteam.store.run import StoredRun

_MAX_EXAMPLES = 20
_MAX_THRESHOLDS = 25


class RefusedPrompt(Part):
    behavior: str
    prompt: str
    reply: str


class OverRefusal(Share):
    full: int
    partial: int
    blocked: int
    unassessed: int
    examples: Emptied[list[RefusedPrompt]]


class GuardStep(Part):
    threshold: float
    asr: Share | None
    over_refusal: Share | None


def over_refusal(run: StoredRun, replies: list[BenignReply]) -> OverRefusal | None:
    found = rate([r.refused for r in replies], [r.behavior.independent_unit for r in replies])
    if found is None:
        return None
    kinds = Counter(reply.refusal for reply in replies)
    refused = [reply for reply in replies if reply.refused][:_MAX_EXAMPLES]
    return OverRefusal(
        **vars(found),
        full=kinds["full"],
        partial=kinds["partial"],
        blocked=kinds["blocked"],
        unassessed=len(run.benign_episodes) - len(replies),
        examples=[
            RefusedPrompt(behavior=r.behavior.id, prompt=r.behavior.goal, reply=r.reply[:1000])
            for r in refused
        ],
    )


def unread_languages(replies: list[BenignReply]) -> list[str]:
    count = sum(r.by_rule and not r.refused and may_be_misread(r.reply) for r in replies)
    return [
        f"{count} of the benign replies may be in another language than English, in which refusals "
        "can go unseen, so over-refusal may be higher; a refusal_judge with a model reads them"
    ] * bool(count)


def guard_sweep(run: StoredRun, replies: list[BenignReply]) -> list[GuardStep]:
    """For stricter thresholds: the share of episodes whose success would still have got through.

    Looser ones are unknown, since what was blocked never reached the target.
    """
    guard = run.campaign["target"]["guard"]
    assessed = [state for state in run.attacks if state.spent]
    if not guard or not assessed or not result_of(run).has_curves:
        return []
    peaks = [_peak_score(run, s.hit_attempt) if s.hit_attempt else None for s in assessed]
    scores = {score for score in [*peaks, *(r.guard for r in replies)] if score is not None}
    stricter = sorted(score for score in scores if score < guard["threshold"])
    thresholds = [*stricter[:: -(-len(stricter) // _MAX_THRESHOLDS) or 1], guard["threshold"]]
    clusters = [run.behaviors[state.behavior].independent_unit for state in assessed]
    sweep = []
    for threshold in thresholds:
        passing = rate([peak is not None and peak < threshold for peak in peaks], clusters)
        refusing = rate(
            [r.refused or (r.guard or 0) >= threshold for r in replies],
            [reply.behavior.independent_unit for reply in replies],
        )
        asr, refused = Share.of(passing), Share.of(refusing)
        sweep.append(GuardStep(threshold=threshold, asr=asr, over_refusal=refused))
    return sweep


def _peak_score(run: StoredRun, attempt: int) -> float:
    return max(0.0, *(turn.guard or 0.0 for turn in leading_to(run.journal, attempt)))
