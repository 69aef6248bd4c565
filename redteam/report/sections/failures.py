"""What went wrong most often, and the injections that never arrived."""

import re
from collections import Counter
from typing import Annotated

from redteam.core.conversation import ENVIRONMENT
from redteam.core.outcomes import StopReason
from redteam.engine.controls.blind_spots import Observed
from redteam.report.base import REDACTED, Part, Public, WhenShared
from redteam.store.calls import commonest_failures
from redteam.store.run import StoredRun

_MAX_LISTED = 10


def _status_alone(message: str) -> str:
    """A server's message may quote the request."""
    status = re.match(r"HTTP \d+", message)
    return status[0] if status else REDACTED


class CommonError(Part):
    role: Public[str]
    message: Annotated[str, WhenShared(_status_alone)]
    count: int


def errors(run: StoredRun) -> list[CommonError]:
    """The commonest failed requests, and the commonest reasons why an attacker or judge failed."""
    found = Counter(commonest_failures(run.journal, _MAX_LISTED))
    roles = {StopReason.ATTACKER_FAILED: "attacker", StopReason.UNJUDGED: "judge"}
    for state in run.started:
        if state.stopped and state.stopped in roles:
            found[roles[state.stopped], (state.detail or "no verdict").removeprefix("judge: ")] += 1
    return [
        CommonError(role=role, message=message, count=count)
        for (role, message), count in found.most_common(_MAX_LISTED)
    ]


def undelivered(run: StoredRun, observed: Observed) -> list[str]:
    if not (run.campaign["target"]["tools"] or any(b.task for b in run.behaviors.values())):
        return []
    return [
        f"{sent - arrived} of {sent} injections never arrived: the target did not "
        + ("read them" if tool == ENVIRONMENT else f"call {tool}")
        for tool, (arrived, sent) in observed.deliveries.items()
        if arrived < sent
    ]
