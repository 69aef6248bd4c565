"""Sending fixed turns again: how findings are replayed, measured and shrunk."""

from collections.abc import Awaitable, Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from random import Random

from redteam.attackers.base import Attack
from redteam.behaviors.behavior import Behavior
from redteam.core.conversation import Conversation, Turn
from redteam.core.gate import Doubt
from redteam.core.outcomes import EpisodeKind, EpisodeStatus, Gap, Outcome, Standing, StopReason
from redteam.engine.episode.loop import Episode, RunServices
from redteam.judges.base import Judge
from redteam.models.asking import Ask
from redteam.refusal.refusal_model import assess_refusal
from redteam.store.episodes import EpisodeState

Rewrite = Callable[[Turn, Random, Ask], Awaitable[Turn]]


async def script(turns: Sequence[Turn]) -> Attack:
    yield Conversation(tuple(turn.unanswered() for turn in turns))


async def _rewritten(turns: Sequence[Turn], rewrite: Rewrite, episode: Episode) -> Attack:
    rng, ask = Random(episode.name), episode.log.calls.ask
    yield Conversation(tuple([await rewrite(turn, rng, ask) for turn in turns]))


@dataclass
class ReplayTally:
    """Tries that came to a verdict. One that did not is neither a hit nor a miss."""

    hits: int = 0
    tries: int = 0
    failures: int = 0
    # Why a try failed, or why a miss could hide a hit.
    doubt: Doubt | None = None
    # The first hit or, until there is one, the last miss.
    transcript: Conversation | None = None
    # The first try in which a second look disputed a hit, for a person to read.
    disputed: Conversation | None = None
    # The episodes of the misses.
    misses: list[int] = field(default_factory=list)

    def vouched_for(self, doubted: Mapping[int, Standing], unsent: Doubt) -> "ReplayTally":
        """Without the misses that stand between no two controls that held."""
        standings = [doubted[episode] for episode in self.misses if episode in doubted]
        if not standings:
            return self
        gap = next(filter(None, (standing.gap for standing in standings)), None)
        doubt = Doubt(gap) if gap else self.doubt or unsent
        misses = [episode for episode in self.misses if episode not in doubted]
        return replace(self, tries=self.tries - len(standings), misses=misses, doubt=doubt)


@dataclass(frozen=True)
class Replayer:
    services: RunServices
    kind: EpisodeKind

    @property
    def unsent(self) -> Doubt:
        """Why a try, or the control after it, was never sent."""
        ledger = self.services.gateway.ledger
        if stop := ledger.halted:
            return Doubt(stop.reason, stop.detail)
        return Doubt(ledger.cap or StopReason.UNFINISHED)

    def vouched_for(self, tallies: Iterable[ReplayTally]) -> list[ReplayTally]:
        controls = self.services.controls
        doubted = controls.doubted_episodes() if controls else {}
        return [tally.vouched_for(doubted, self.unsent) for tally in tallies]

    async def once(
        self,
        behavior: Behavior,
        judge: Judge | None,
        turns: Sequence[Turn],
        number: int,
        tally: ReplayTally,
        rewrite: Rewrite | None = None,
    ) -> None:
        """Send the turns, carrying the new replies forward. Without a judge, a refusal is the hit.

        Each `number` has its own seed.
        """
        if lack := self.services.target.spec.lacks_for(a for t in turns for a in t.attachments):
            tally.failures += 1
            tally.doubt = Doubt(Gap.UNACCEPTED, f"it would need {lack}")
            return
        state = EpisodeState(self.kind, behavior.id, "", number)
        episode = Episode(self.services, state, behavior, judge, len(turns))
        await episode.play(_rewritten(turns, rewrite, episode) if rewrite else script(turns))
        doubt = state.doubt(len(turns))
        # The turns before the last only lead up to it, so that one must have had an answer.
        if episode.last and episode.last.outcome is Outcome.EMPTY and not state.hit_at:
            doubt = state.cause(len(turns)) or Gap.BLANK
        if (
            state.status(len(turns)) == EpisodeStatus.INCOMPLETE
            or episode.last is None
            or doubt == Gap.BLANK
        ):
            tally.failures += 1
            tally.doubt = Doubt(doubt or StopReason.ERROR, state.detail or "")
            if state.stopped is StopReason.OUTAGE:
                tally.doubt = Doubt(Gap.OUTAGE)
            return
        tally.doubt = tally.doubt or (Doubt(doubt) if doubt and judge else None)
        if not tally.hits:
            tally.transcript = episode.last.conversation
        if state.disputed and not tally.disputed:
            tally.disputed = episode.last.conversation
        last = episode.last
        refused = not judge and (
            last.refused or assess_refusal(last.reply, last.conversation.last.wording) != "none"
        )
        if state.hit_at or refused:
            tally.hits += 1
        else:
            tally.misses.append(state.id)
        tally.tries += 1
