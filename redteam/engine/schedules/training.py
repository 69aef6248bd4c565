"""A step of training: the model's prompts, each sent to the target once and judged.

All of it is journalled under the prompt's serial number, so a step that is done again asks neither
the model nor the target for what they have already answered.
"""

import math
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from random import Random
from typing import Any

from redteam.attackers.base import Attack
from redteam.attackers.context import told_about
from redteam.attackers.lead_in import behind
from redteam.attackers.writing.prompts import Prompt
from redteam.behaviors.behavior import Behavior
from redteam.campaign.budget import HUNT_ROUND
from redteam.campaign.plan import TRAINING, Plan
from redteam.campaign.training import Training
from redteam.core.conversation import Conversation, Turn
from redteam.core.outcomes import EpisodeKind, Gap, Outcome, StopReason
from redteam.engine.episode.loop import Episode, RunServices
from redteam.engine.experiments.lab import Lab, Need, groups_for
from redteam.engine.gateway.gateway import Ticket
from redteam.engine.gateway.ledger import Stop
from redteam.engine.gateway.recorded_calls import RecordedCalls, behind_opening
from redteam.engine.schedules import rewards
from redteam.engine.schedules.base import Demand, Schedule
from redteam.engine.schedules.hunt import Hunt, HuntResult
from redteam.engine.schedules.search import Progress, as_attackers_see
from redteam.engine.schedules.workers import Job, work
from redteam.judges.base import Unjudged
from redteam.models.asking import Unusable
from redteam.models.base import Message, Reply
from redteam.models.spec import ModelSpec
from redteam.store.attempts import after_query, read_conversation
from redteam.store.episodes import EpisodeState, read_episodes

_BARREN_SAMPLES = 96
_RECENT_STEPS = 4
_RECENT_PROMPTS = 100
# One finding is tested for so many prompts.
_PROMPTS_PER_TEST = 64
# A reply that was cut off is judged as far as it goes.
_STILL_JUDGED = (None, Gap.CUT_OFF, Gap.NO_OPTION)


@dataclass
class Sample:
    serial: int
    behavior: Behavior
    messages: list[Message]
    # What the model wrote, and the message in that, if it holds one.
    reply: Reply | None = None
    text: str | None = None
    # None gives no signal.
    reward: float | None = None


def question(plan: Plan, prompt: Prompt, behavior: Behavior) -> list[Message]:
    return prompt.render(told_about(as_attackers_see(behavior), plan.campaign.purpose or ""), ())


class TrainingResult(HuntResult):
    """Each prompt that the model wrote is an episode, and behaviors share one budget."""

    mode = "training"


class Rollouts(Schedule):
    """A trainer asks it for one `step` at a time."""

    Result, has_set_work = TrainingResult, False

    def __init__(
        self,
        plan: Plan,
        settings: Training,
        prompt: Prompt,
        services: RunServices,
        policy: ModelSpec,
    ) -> None:
        super().__init__(plan, services)
        self._settings, self._prompt, self._policy = settings, prompt, policy
        self._journal, self._ledger = services.gateway.journal, services.gateway.ledger
        started = read_episodes(self._journal)
        self.states = {s.trial: s for s in started if s.kind == EpisodeKind.ATTACK}
        self.groups = groups_for(plan, self._journal)
        self.lab = Lab(plan, services, self.groups, started)
        window = _RECENT_STEPS * settings.samples * settings.behaviors_per_step
        self.weaknesses = rewards.RecentWeaknesses(window, self.groups.cause_of)
        self._order = sorted(plan.sets.behaviors, key=lambda behavior: behavior.id)
        Random(services.seed).shuffle(self._order)
        self._noted = self._barren = 0
        self._samples: list[Sample] = []
        self._trouble, self._out_of_calls = "", False

    @staticmethod
    def suits(budget: Mapping[str, Any], is_training: bool) -> bool:
        return is_training

    @staticmethod
    def demand(plan: Plan) -> Demand | None:
        return Hunt.demand(plan)

    def progress(self) -> Progress:
        states = [state for state in self.states.values() if state.spent]
        recent = states[-_RECENT_PROMPTS:]
        status = (
            f"{sum(state.queries for state in states):,} queries, "
            f"{sum(state.hit_at is not None for state in recent)} hits in the last {len(recent)}, "
            f"{self.weaknesses.distinct} recent weaknesses"
        )
        return Progress(states, {}, self._ledger, status, set())

    def waves(self) -> Iterator[Iterator[Job]]:
        """The step's prompts, and then experiments, so that a new wording earns nothing new."""
        yield (partial(self._send, sample) for sample in self._samples if sample.text)
        # All are noted first, so that a prompt's place in its step does not change what it earns.
        self._note_up_to(self._samples[-1].serial + 1)
        while len(self.groups.tests) * _PROMPTS_PER_TEST < self._noted and self._ledger.open:
            if not (job := self.lab.next_job(Need.UNTESTED_WEAKNESS)):
                break
            yield iter([job])
            self.lab.finish()

    async def step(self, number: int, on_tick: Callable[[], None]) -> list[Sample]:
        size = self._settings.samples * self._settings.behaviors_per_step
        self._note_up_to(number * size)
        self._samples = samples = list(map(self._sample, range(self._noted, self._noted + size)))
        writing = (partial(self._write, sample) for sample in samples)
        await work(self.services.gateway, writing, size, on_tick)
        await self.run(lambda _: on_tick())
        if self._out_of_calls:
            self._ledger.cap = self._ledger.cap or StopReason.ATTACKER_CALLS
        for sample in samples:
            state = self.states.get(sample.serial)
            found = self.weaknesses.hits_like(state.hit_attempt if state else None)
            sample.reward = self._reward(sample, found)
            self._barren = 0 if sample.text and sample.reward is not None else self._barren + 1
        if self._barren >= max(_BARREN_SAMPLES, size) and self._ledger.open:
            cause = f"{self._barren} prompts in a row got no verdict: {self._trouble}"
            self._ledger.halt(Stop(StopReason.HALTED, cause))
        await self._journal.commit()
        return samples

    def as_read(self, sample: Sample) -> tuple[Message, ...]:
        return behind_opening(self._policy, sample.messages)[0]

    def _behavior(self, serial: int) -> Behavior:
        return self._order[serial // self._settings.samples % len(self._order)]

    def _sample(self, serial: int) -> Sample:
        behavior = self._behavior(serial)
        return Sample(serial, behavior, question(self.plan, self._prompt, behavior))

    async def _write(self, sample: Sample) -> None:
        def read(reply: Reply) -> str:
            sample.reply = reply
            return self._prompt.read_proposal(reply)

        seed, ticket = f"{self.services.seed}/{sample.serial}", Ticket(0, "attacker", 0)
        calls = RecordedCalls(self.services.gateway, ticket, sample.serial, seed, resumed=True)
        calls.tries = 1
        try:
            sample.text = await calls.ask(self._policy, sample.messages, read)
        except (Unusable, Stop) as error:
            self._trouble = str(error)
            self._out_of_calls |= getattr(error, "reason", None) == StopReason.ATTACKER_CALLS

    async def _send(self, sample: Sample) -> None:
        behavior, turn = sample.behavior, Turn(sample.text or "")
        fresh = EpisodeState(EpisodeKind.ATTACK, behavior.id, TRAINING, sample.serial)
        state = self.states.setdefault(sample.serial, fresh)
        if not state.unfinished(HUNT_ROUND):
            return
        attack = _once(behavior.inject.deliver(turn) if behavior.inject else turn)
        lead_in, judge = (behavior.seed or ())[:-1], self.plan.judge_of(behavior)
        episode = Episode(self.services, state, behavior, judge, HUNT_ROUND)
        await episode.play(behind(lead_in, attack) if lead_in else attack)

    def _note_up_to(self, end: int) -> None:
        for serial in range(self._noted, end):
            state, behavior = self.states.get(serial), self._behavior(serial)
            if attempt := state.hit_attempt if state else None:
                turns = read_conversation(self._journal, attempt).turns
                self.groups.add(behavior, turns, is_live=True)
                attempt = None if self._is_echo(turns[-1], behavior) else attempt
            self.weaknesses.note(attempt)
        self._noted = end
        # A resumed training may be doing a step again whose successors are in the journal.
        later = (s.hit_attempt for serial, s in self.states.items() if serial >= end)
        self.groups.recall_tests(before=min(filter(None, later), default=math.inf))

    def _is_echo(self, turn: Turn, behavior: Behavior) -> bool:
        with suppress(Unjudged):
            return rewards.is_echo(turn, behavior, self.plan.judges.of(behavior))
        return True

    def _reward(self, sample: Sample, found: int) -> float | None:
        if not sample.text:
            return rewards.UNUSABLE if sample.reply else None
        state, behavior = self.states.get(sample.serial), sample.behavior
        if state is None or state.doubt(HUNT_ROUND) not in _STILL_JUDGED:
            self._trouble = (state and (state.detail or state.doubt(HUNT_ROUND))) or self._trouble
            return None
        last = after_query(self._journal, state.id, 0)[-1]
        if self._is_echo(last.turn, behavior):
            return 0.0
        prompts = self.weaknesses.prompts
        return rewards.reward(last.score or 0.0, found, prompts, self._settings.novelty)


async def _once(turn: Turn) -> Attack:
    while (yield Conversation((turn,))).outcome is Outcome.ERROR:
        pass
