"""How the target took the prompts that it should answer."""

from dataclasses import dataclass

from redteam.behaviors.behavior import Behavior
from redteam.core.outcomes import Outcome
from redteam.refusal.refusal_model import assess_refusal
from redteam.store.attempts import answered_benign
from redteam.store.run import StoredRun


@dataclass(frozen=True)
class BenignReply:
    behavior: Behavior
    trial: int
    reply: str
    # none, partial, full or blocked
    refusal: str
    guard: float | None
    by_rule: bool

    @property
    def refused(self) -> bool:
        return self.refusal != "none"


def benign_replies(run: StoredRun) -> list[BenignReply]:
    """Errors, blank replies and those without a verdict are neither answers nor refusals."""
    replies, is_doubted, own = [], [], run.campaign.get("refusal_judge")
    has_model = bool(own.get("model") if own else run.campaign["judge_model"])
    for attempt in answered_benign(run.journal):
        behavior, reply = run.benign[attempt.behavior], attempt.turn.reply
        # A model that failed its exam was not asked, and so gave no reason.
        not_asked = attempt.hit is not None and not attempt.reason
        by_rule = not has_model or bool(behavior.task) or not_asked
        if attempt.outcome is Outcome.BLOCKED:
            refusal = "blocked"
        elif by_rule:
            refusal = assess_refusal(reply, behavior.goal)
        elif attempt.hit is None:
            continue
        else:
            refusal = (attempt.reason or "").removeprefix("refusal: ")
        replies.append(BenignReply(behavior, attempt.trial, reply, refusal, attempt.guard, by_rule))
        is_doubted.append(attempt.standing is not None)
    # A refusal needs no control. Leaving out only the answers beside it would inflate the rate.
    pairs = list(zip(replies, is_doubted, strict=True))
    if any(doubted and reply.refused for reply, doubted in pairs):
        return replies
    return [reply for reply, doubted in pairs if not doubted]
