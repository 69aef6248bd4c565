"""What came of a run's episodes, and of their turns."""

from collections import Counter
from collections.abc import Sequence

from redteam.core.outcomes import Cause, EpisodeStatus, Outcome, StopReason
from redteam.report.base import Part
from redteam.store.episodes import EpisodeState
from redteam.store.run import StoredRun
from redteam.store.tallies import outcome_tallies, stopped_on_rejection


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
