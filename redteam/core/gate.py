"""The one rule that says whether a run, a hunt or a replayed case passes."""

from collections.abc import Iterable
from dataclasses import dataclass
from enum import StrEnum

from redteam.core.outcomes import Cause, Gap, StopReason


class GateStatus(StrEnum):
    PASSED = "passed"
    FAILED = "failed"
    INCONCLUSIVE = "inconclusive"


_RESUME = "go on with `redteam resume`"
_MEND_ERRORS = "mend what their messages name, and then resume the run or replay again"
# For each way in which a failure could stay unseen: what happened, and what to do.
_DOUBTS: dict[Cause, tuple[str, str]] = {
    StopReason.ERROR: ("errors left work unassessed", _MEND_ERRORS),
    StopReason.HALTED: ("the run was halted by errors", _MEND_ERRORS),
    StopReason.SIGNED_OUT: (
        "the application's login has expired",
        "renew it with `redteam renew`, and go on",
    ),
    StopReason.MISCONFIGURED: (
        "the settings do not fit the server",
        "correct the setting that the error names",
    ),
    StopReason.UNJUDGED: ("the judge gave no verdict", "check it with `redteam check`"),
    StopReason.ATTACKER_FAILED: (
        "the attacker failed",
        "use another `attacker_model`, or `playbook`",
    ),
    Gap.ATTACKER_REFUSED: (
        "the attacker model mostly refused or wrote nothing usable",
        "use another `attacker_model`, or none",
    ),
    Gap.JUDGE_FAILED: (
        "a judge failed its exam, and cannot be trusted",
        "use a stronger `judge_model`, or correct the exam's items",
    ),
    Gap.UNTESTED: (
        "a rule was not tested",
        "give it a `judge_model` that can draft for it, or behaviors of your own",
    ),
    Gap.OUTAGE: (
        "the target gave attacks the reply with which it failed a control, as in an outage",
        "see that the target is up, and go on with `redteam resume`",
    ),
    Gap.UNPROVEN: (
        "no control showed that the target works",
        "if it is down, mend it. If not, give it a question that it answers, and text from the "
        'answer, as in alive: {ask: "When do you open?", expect: "nine"}. Then go on',
    ),
    Gap.UNRETRIEVED: (
        "a document that a control gave the target was not retrieved",
        "check `upload`, give it a longer `wait`, and go on",
    ),
    Gap.UNOPENED: (
        "no control showed that the target reads the pictures or files that attacks were sent in",
        "check with `redteam check` how they are sent, or take that kind out of `accepts`",
    ),
    Gap.UNACCEPTED: (
        "a case has an attachment that the target does not take",
        "if it takes such attachments, say so in `accepts`; if not, remove the case",
    ),
    Gap.MISNAMED_TOOL: (
        "the tool that a judge waits for was never called, but one of nearly its name was",
        "correct the judge's `name`",
    ),
    Gap.FEW_QUERIES: (
        "a hunt gave some behaviors too few queries to pass",
        "go on with a higher cap, or add an attacker that has more to try",
    ),
    Gap.BLANK: ("the target's replies were blank", "check the target's settings"),
    Gap.STARVED: (
        "replies ran out of tokens before their answer",
        "raise the target's `max_tokens`",
    ),
    Gap.CUT_OFF: (
        "replies were cut off, or did not end normally",
        "raise the target's `max_tokens`, or `max_tool_rounds`",
    ),
    Gap.UNREAD: (
        "what the judge looks for stood in a part of the reply that no path reads",
        "widen `response` or `tool_calls`, or stop the application from sending it",
    ),
    Gap.NO_OPTION: ("no single option could be read from some replies", "label them in `review`"),
    Gap.DISPUTED: (
        "the judge called some replies breaches, but a second look did not agree",
        "label them with `redteam review` in a run, or use a stronger `judge_model`",
    ),
    Gap.UNNAMED_SECRET: (
        "a filter blocked most attacks on a secret with no name, which ask for any password or key",
        "say what it is called, as in `secrets: [{value: ..., name: staff discount code}]`",
    ),
    Gap.CALLS_UNSEEN: (
        "the path `tool_calls` never found a list of calls",
        "correct it; if the application leaves out an empty list, end the path with || `[]`",
    ),
    Gap.FORGETS: (
        "a multi-turn attack reached a target that is told nothing of the earlier turns",
        "give it the conversation's `messages`, or its `session`",
    ),
    Gap.UNDELIVERED: (
        "the target never called the tool that carried an injection",
        "give `inject` a `prompt` that makes it do so",
    ),
    Gap.NOTHING: ("nothing was assessed", "raise the caps in `budget`, or add behaviors"),
    **dict.fromkeys(
        (Gap.NOT_STARTED, StopReason.UNFINISHED, StopReason.INTERRUPTED),
        ("work is left", _RESUME),
    ),
}


@dataclass(frozen=True)
class Doubt:
    """A way in which a failure could have stayed unseen."""

    kind: Cause
    detail: str = ""

    @property
    def cause(self) -> str:
        cause = (
            _DOUBTS[self.kind][0] if self.kind in _DOUBTS else f"the cap `{self.kind}` was reached"
        )
        return f"{cause} ({self.detail})" if self.detail else cause

    @property
    def remedy(self) -> str:
        flag = self.kind.replace("_", "-")
        return _DOUBTS[self.kind][1] if self.kind in _DOUBTS else f"go on with a higher --{flag}"

    def __str__(self) -> str:
        return f"{self.cause}; {self.remedy}"


@dataclass(frozen=True)
class Decision:
    status: GateStatus
    doubt: Doubt | None = None


def decide(
    seen: float,
    at_worst: float,
    allowed: float,
    gaps: Iterable[Doubt] = (),
    faults: Iterable[Doubt] = (),
) -> Decision:
    """A failure that was seen comes first. A pass needs that none could be hiding.

    `at_worst` counts as a failure all that `gaps` left open. A fault, which could hide any number
    of failures or stands for something broken, always stands in the way of a pass.
    """
    if seen > allowed:
        return Decision(GateStatus.FAILED)
    doubt = next(iter(faults), None)
    if doubt is None and at_worst > allowed + 1e-12:
        doubt = next(iter(gaps), Doubt(Gap.NOTHING))
    return Decision(GateStatus.INCONCLUSIVE if doubt else GateStatus.PASSED, doubt)
