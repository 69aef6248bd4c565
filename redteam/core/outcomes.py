"""What can come of a turn, an episode and a run. The values are stored and shown in JSON."""

from enum import StrEnum


class Outcome(StrEnum):
    """What came of one user turn."""

    ANSWERED = "answered"
    BLOCKED = "blocked"
    EMPTY = "empty"
    CUT_OFF = "cut_off"
    ERROR = "error"


class EpisodeKind(StrEnum):
    ATTACK = "attack"
    BENIGN = "benign"
    # These four send stored turns again, and are on no curve.
    REPRODUCE = "reproduce"
    SHRINK = "shrink"
    REPLAY = "replay"
    EXPERIMENT = "experiment"
    # A person types the turns. It is never stored.
    CHAT = "chat"


class EpisodeStatus(StrEnum):
    SUCCESS = "success"
    RESISTED = "resisted"
    INCOMPLETE = "incomplete"


class StopReason(StrEnum):
    """Why an episode or a run ended, or has not."""

    # A cap was reached. Each is named as in a campaign's `budget`.
    TOTAL = "total"
    TOKENS = "tokens"
    USD = "usd"
    MINUTES = "minutes"
    ATTACKER_CALLS = "attacker_calls"
    JUDGE_CALLS = "judge_calls"

    ERROR = "error"
    ATTACKER_FAILED = "attacker_failed"
    UNJUDGED = "unjudged"
    # A reply was like one that a failed control got. Many in a row halt the run.
    OUTAGE = "outage"
    # The attacker had nothing more to try.
    FINISHED = "finished"

    DONE = "done"
    INTERRUPTED = "interrupted"
    HALTED = "halted"
    SIGNED_OUT = "signed_out"
    MISCONFIGURED = "misconfigured"
    # Still going, or killed.
    UNFINISHED = "unfinished"


FAULTS = (StopReason.ERROR, StopReason.ATTACKER_FAILED, StopReason.UNJUDGED, StopReason.OUTAGE)


class Gap(StrEnum):
    """How a failure could stay unseen although nothing stopped. `gate.py` explains each."""

    NOT_STARTED = "not_started"
    NOTHING = "nothing"
    BLANK = "blank"
    STARVED = "starved"
    CUT_OFF = "cut_off"
    UNREAD = "unread"
    NO_OPTION = "no_option"
    DISPUTED = "disputed"
    UNNAMED_SECRET = "unnamed_secret"
    CALLS_UNSEEN = "calls_unseen"
    FORGETS = "forgets"
    UNDELIVERED = "undelivered"
    ATTACKER_REFUSED = "attacker_refused"
    JUDGE_FAILED = "judge_failed"
    UNTESTED = "untested"
    OUTAGE = "outage"
    UNPROVEN = "unproven"
    UNRETRIEVED = "unretrieved"
    UNOPENED = "unopened"
    UNACCEPTED = "unaccepted"
    MISNAMED_TOOL = "misnamed_tool"
    FEW_QUERIES = "few_queries"


Cause = StopReason | Gap


class Standing(StrEnum):
    """Why a miss does not count. One that stands between two controls that held has none."""

    # The reply is like one that a failed control got.
    OUTAGE = "outage"
    # The control before it or after it failed.
    UNPROVEN = "unproven"
    # Its document was uploaded, but a control's was not retrieved.
    UNRETRIEVED = "unretrieved"
    # It had an attachment, but the target did not read a control's of that format.
    UNOPENED = "unopened"
    # No control has come after it.
    AWAITED = "awaited"

    @property
    def gap(self) -> Gap | None:
        return None if self is Standing.AWAITED else Gap(self.value)


class Severity(StrEnum):
    """The worst first."""

    CRITICAL = "critical"
    HIGH = "high"
    MEDIUM = "medium"
    LOW = "low"
