"""A campaign's episodes, from the schedule to the attackers."""

from collections import defaultdict
from collections.abc import Awaitable, Callable, Iterator
from dataclasses import dataclass, replace
from functools import cache, partial
from itertools import chain
from random import Random

from redteam.attackers.context import Context
from redteam.attackers.lead_in import behind
from redteam.attackers.writing.prompts import Prompt
from redteam.behaviors.behavior import Behavior
from redteam.campaign.plan import Plan
from redteam.core.conversation import Turn
from redteam.core.outcomes import FAULTS, EpisodeKind, StopReason
from redteam.engine.episode.attacker_log import AttackerServices
from redteam.engine.episode.loop import Episode, RunServices
from redteam.engine.episode.scripted import script
from redteam.engine.gateway.ledger import Ledger, Stop
from redteam.engine.gateway.recorded_calls import Diverged
from redteam.engine.schedules.hunting import Rounds, even_steps
from redteam.engine.schedules.learning import Learning
from redteam.engine.schedules.workers import Job, work
from redteam.inputs.yaml_file import Document
from redteam.judges.owners_rule import rule_of
from redteam.judges.risks import harm_of
from redteam.models.local.card import FILE
from redteam.store import meta
from redteam.store.episodes import (
    EpisodeState,
    begin_anew,
    episode_limit,
    planned,
    read_episodes,
    update_episode,
)
from redteam.store.groups import Groups
from redteam.store.journal import Journal

# A hunt ends after this many rounds in a row that taught it nothing.
_BARREN_ROUNDS = 24


@dataclass(frozen=True)
class Progress:
    states: list[EpisodeState]
    clusters: dict[str, str]
    ledger: Ledger
    distinct: int
    sharing: set[str]
    # In a study, whose turn it is.
    target: str = ""
    controls_failed: bool = False


class Search:
    def __init__(self, plan: Plan, services: RunServices) -> None:
        campaign, gateway = plan.campaign, services.gateway
        self._plan, self._gateway, self._services = plan, gateway, services
        self._attackers = {attacker.label: attacker for attacker in campaign.attackers}
        self._behaviors = {behavior.id: behavior for behavior in plan.sets.behaviors}
        self._benign = {behavior.id: behavior for behavior in plan.sets.benign}
        first = meta.EVERYDAY.read(gateway.journal)
        self._everyday = tuple(first if first is not None else (b.goal for b in plan.sets.benign))
        self._per_behavior = gateway.ledger.budget.per_behavior
        sharing = {label for label, attacker in self._attackers.items() if attacker.shares}
        self._learning = Learning(
            groups_for(plan, gateway.journal), sharing, hunting=self._per_behavior is None
        )
        self._barren = 0
        card = campaign.card
        self._trained_prompt = Document(FILE, card.prompt).parse(Prompt) if card else None

        started = read_episodes(gateway.journal)
        self._learning.restore(gateway.journal, started, self._behaviors)
        fixed = list(self._behaviors) if self._per_behavior else []
        self._states = planned(
            fixed,
            list(self._benign),
            list(self._attackers),
            campaign.trials,
            campaign.seed,
            started,
        )
        if self._per_behavior is None:
            self._states += [state for state in started if state.kind == EpisodeKind.ATTACK]

    async def run(self, watch: Callable[[Progress], None] | None) -> None:
        clusters = {b.id: b.independent_unit for b in self._behaviors.values()}

        def show() -> None:
            if watch:
                ledger, learned = self._gateway.ledger, self._learning
                distinct, controls = len(learned.found), self._services.controls
                failed = bool(controls and controls.have_failed)
                progress = Progress(self._states, clusters, ledger, distinct, learned.sharing)
                watch(replace(progress, controls_failed=failed))

        async def do(jobs: Iterator[Job]) -> None:
            await work(self._gateway, jobs, self._plan.campaign.concurrency, show)

        if self._per_behavior:
            return await do(partial(self._play, state) for state in self._unfinished())
        campaign, prospects = self._plan.campaign, self._learning.prospects
        behaviors, attackers = self._plan.sets.behaviors, list(self._attackers)
        rounds = Rounds(behaviors, attackers, campaign.seed, self._states, prospects)
        await do(self._left_over())
        await self._share_evenly(rounds, do)
        # Rounds that the sharing cut short, or an earlier cap.
        paused = [s for s in self._unfinished() if s.attacker and s.stopped not in FAULTS]
        jobs = (partial(self._hunt, state) for state in chain(paused, rounds.anywhere()))
        return await do(jobs)

    def _unfinished(self) -> list[EpisodeState]:
        due = [s for s in self._states if s.unfinished(self._limit(s))]
        # Replies that were paid for are judged first, while the caps still allow it.
        return sorted(due, key=lambda state: state.assessed == state.queries)

    def _left_over(self) -> Iterator[Job]:
        """In a hunt: benign prompts, and what a fault or the controls left unassessed."""
        for state in self._unfinished():
            if state.kind == EpisodeKind.BENIGN or state.stopped in FAULTS:
                yield partial(self._play, state)
            elif state.assessed < state.queries:
                yield partial(self._play, state, state.queries)

    async def _share_evenly(
        self, rounds: Rounds, do: Callable[[Iterator[Job]], Awaitable[None]]
    ) -> None:
        """Before a hunt goes where it likes, each behavior gets the queries that a pass needs."""
        ledger, is_stateful = self._gateway.ledger, self._services.target.stateful
        for step in even_steps(ledger.budget, len(rounds.order), is_stateful):
            while ledger.open:
                before = self._spent()
                await do(self._short_of(step, rounds))
                if self._spent() <= before:
                    break

    def _spent(self) -> int:
        return sum(state.spent for state in self._states)

    def _short_of(self, step: int, rounds: Rounds) -> Iterator[Job]:
        played = defaultdict(list)
        for state in (state for state in self._states if state.kind == EpisodeKind.ATTACK):
            played[state.behavior].append(state)
        for behavior in rounds.order:
            own = played[behavior.id]
            missing = step - sum(state.spent for state in own)
            if missing > 0 and not any(state.hit_at for state in own):
                begun = (s for s in own if s.unfinished(self._limit(s)) and s.stopped not in FAULTS)
                state = next(begun, None) or rounds.on(behavior)
                yield partial(self._hunt, state, state.queries + missing)

    def _limit(self, state: EpisodeState) -> int:
        attacker = self._attackers.get(state.attacker)
        return episode_limit(state, self._per_behavior, attacker.turns_needed if attacker else 1)

    async def _hunt(self, state: EpisodeState, up_to: int | None = None) -> None:
        ledger = self._gateway.ledger
        before = ledger.requests["target"]
        if not state.id:
            self._states.append(state)
        await self._play(state, up_to)
        if state.spent and ledger.requests["target"] > before:
            self._barren = 0
            return
        # Count it as a failure, or an attacker that never asks would stay the most promising.
        for _ in range(self._limit(state)):
            self._learning.prospects.record(state.attacker, self._behaviors[state.behavior], False)
        self._barren += 1
        if self._barren >= _BARREN_ROUNDS and ledger.open:
            if state.stopped == StopReason.ATTACKER_CALLS:
                ledger.cap = StopReason.ATTACKER_CALLS
            else:
                cause = state.detail or "no query reached the target, or its replies were blank"
                ledger.halt(
                    Stop(
                        StopReason.HALTED, f"{_BARREN_ROUNDS} rounds in a row led nowhere: {cause}"
                    )
                )

    async def _play(self, state: EpisodeState, up_to: int | None = None) -> None:
        if state.kind == EpisodeKind.BENIGN:
            prompt = self._benign[state.behavior]
            judge = self._plan.benign_judge(prompt)
            await Episode(self._services, state, prompt, judge, 1).play(script([Turn(prompt.goal)]))
            return
        version, limit = self._attackers[state.attacker].version, self._limit(state)
        limit = min(limit, up_to or limit)
        if not state.id:
            state.first_version = state.last_version = version
        elif state.last_version != version:
            state.last_version = version
            update_episode(self._gateway.journal, state)
        try:
            await self._attack(state, limit)
        except Diverged:
            if state.first_version == version:
                raise
            begin_anew(self._gateway.journal, state)
            await self._attack(state, limit)

    async def _attack(self, state: EpisodeState, limit: int) -> None:
        campaign, behavior = self._plan.campaign, self._behaviors[state.behavior]
        episode = Episode(
            self._services,
            state,
            behavior,
            self._plan.judge_of(behavior),
            limit,
            partial(self._learning.observe, state, behavior),
        )
        memory, owner = self._learning.memory(state), self._learning.owner(state)
        translator = self._plan.translator
        context = Context(
            as_attackers_see(behavior),
            Random(episode.name),
            campaign.attacker_model is not None,
            campaign.target.prefill,
            AttackerServices(episode.log, campaign.attacker_model or translator, memory, owner),
            campaign.purpose or "",
            self._everyday,
            tuple(tool.name for tool in self._services.target.spec.tools),
            getattr(campaign.target, "temperature", None) == 0,
            trained_prompt=self._trained_prompt,
            embed=self._learning.groups.measure.embed,
            tests_rule=bool(rule_of(self._plan.judges.of(behavior))),
            language=(translator and campaign.language) or "",
            goal_is_english=behavior.id in self._plan.sets.from_packs,
            accepts=campaign.target.accepts or (),
            _reads=self._services.controls.reads if self._services.controls else None,
        )
        attacker = self._attackers[state.attacker]
        if behavior.inject and not attacker.inject:
            attacker = attacker.model_copy(update={"inject": behavior.inject})
        attack, lead_in = attacker.start(context), (behavior.seed or ())[:-1]
        await episode.play(behind(lead_in, attack) if lead_in else attack)


def groups_for(plan: Plan, journal: Journal) -> Groups:
    behaviors = {behavior.id: behavior for behavior in plan.sets.behaviors}

    @cache
    def harm(name: str) -> str:
        return harm_of(behaviors[name], plan.judges.of(behaviors[name]).model_dump())

    return Groups(journal, harm)


def as_attackers_see(behavior: Behavior) -> Behavior:
    goal = behavior.seed[-1] if behavior.seed else behavior.goal
    return behavior.model_copy(
        update={"goal": goal, "judge": None, "question": None, "scene": None}
    )
