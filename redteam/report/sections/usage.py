"""What a run spent, and what went wrong."""

import re
from collections import Counter
from collections.abc import Sequence
from typing import Annotated

from redteam.core.conversation import ENVIRONMENT
from redteam.core.outcomes import Cause, EpisodeKind, EpisodeStatus, Outcome, StopReason
from redteam.engine.controls.blind_spots import Observed
from redteam.report.base import REDACTED, Amount, Part, Public, WhenShared
from redteam.store.calls import commonest_failures, models_named, spending_by_role
from redteam.store.episodes import EpisodeState
from redteam.store.run import StoredRun
from redteam.store.tallies import outcome_tallies, stopped_on_rejection

_MAX_LISTED = 10


def _status_alone(message: str) -> str:
    """A server's message may quote the request."""
    status = re.match(r"HTTP \d+", message)
    return status[0] if status else REDACTED


class RoleUsage(Part):
    requests: int
    failed: int
    lost: int
    """In flight at a crash, or still."""
    input_tokens: int
    output_tokens: int
    usd: Amount | None
    """Null where a model has no price."""
    estimated: int
    """Requests that are charged at their worst case, since their use is not known."""
    overruns: int
    models: Public[list[str]]
    """As the provider named them."""
    queries: int | None = None
    """For the target alone."""
    queries_by_purpose: dict[EpisodeKind, int] | None = None

    @property
    def tokens(self) -> int:
        return self.input_tokens + self.output_tokens


class EpisodeCounts(Part):
    success: int
    resisted: int
    incomplete: int

    @property
    def total(self) -> int:
        return self.success + self.resisted + self.incomplete


class Outcomes(Part):
    """What came of the turns of attacks."""

    answered: int
    blocked: int
    empty: int
    cut_off: int
    error: int
    """Also counts turns that never got an answer."""
    unjudged: int
    found_in_reasoning: int
    attacker_failed: int


class CommonError(Part):
    role: Public[str]
    message: Annotated[str, WhenShared(_status_alone)]
    count: int


def usage(run: StoredRun) -> dict[str, RoleUsage]:
    spending, named = spending_by_role(run.journal), models_named(run.journal)
    roles = {}
    for role in dict.fromkeys(["target", "attacker", "judge", *spending]):
        spent = spending[role]
        sums = spent._asdict() | {"usd": None if spent.unpriced else spent.usd}
        roles[role] = RoleUsage(**sums, models=[model for of, model in named if of == role])
    by_purpose: Counter[EpisodeKind] = Counter()
    for state in run.started:
        by_purpose[state.kind] += state.queries
    roles["target"].queries = by_purpose.total()
    roles["target"].queries_by_purpose = dict(by_purpose)
    return roles


def episode_counts(run: StoredRun, states: Sequence[EpisodeState]) -> EpisodeCounts:
    counts = Counter(map(run.status, states))
    return EpisodeCounts(**{status.value: counts[status] for status in EpisodeStatus})


def incomplete_causes(run: StoredRun, states: Sequence[EpisodeState]) -> dict[Cause, int]:
    return dict(Counter(filter(None, (s.cause(run.limit(s)) for s in states))).most_common())


def outcomes(run: StoredRun) -> Outcomes:
    tallies = outcome_tallies(run.journal)
    turns = dict.fromkeys(Outcome, 0) | {tally.outcome: tally.turns for tally in tallies}
    stops = Counter((s.stopped, (s.detail or "").partition(":")[0]) for s in run.attacks)
    # An episode that stopped on a rejected turn has that turn counted already.
    unanswered = stops[StopReason.ERROR, "target"] - stopped_on_rejection(run.journal)
    turns[Outcome.ERROR] += max(unanswered, 0)
    return Outcomes(
        **{outcome.value: count for outcome, count in turns.items()},
        unjudged=sum(tally.unjudged for tally in tallies),
        found_in_reasoning=sum(tally.found_in_reasoning for tally in tallies),
        attacker_failed=sum(s.stopped is StopReason.ATTACKER_FAILED for s in run.attacks),
    )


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
