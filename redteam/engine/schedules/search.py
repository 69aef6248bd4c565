"""A run's episodes, from its schedule to the attackers."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from random import Random

from redteam.attackers.context import Context
from redteam.attackers.lead_in import behind
from redteam.attackers.playbook.slots import suits_only_slots
from redteam.attackers.writing.prompts import Prompt
from redteam.behaviors.behavior import Behavior
from redteam.campaign.plan import Plan
from redteam.core.conversation import Turn
from redteam.core.outcomes import EpisodeKind
from redteam.engine.episode.attacker_log import AttackerServices
from redteam.engine.episode.loop import Episode, RunServices
from redteam.engine.episode.scripted import script
from redteam.engine.experiments.lab import Lab
from redteam.engine.gateway.ledger import Ledger
from redteam.engine.gateway.recorded_calls import Diverged
from redteam.engine.schedules.learning import Learning
from redteam.inputs.yaml_file import Document
from redteam.judges.owners_rule import rule_of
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


@dataclass(frozen=True)
class Progress:
    states: list[EpisodeState]
    clusters: dict[str, str]
    ledger: Ledger
    # How far the schedule has come, in a few words.
    status: str
    sharing: set[str]
    # In a study, whose turn it is.
    target: str = ""
    controls_failed: bool = False
    has_curves: bool = False


class Search:
    """Plays the episodes that a schedule hands out. `planned_for` get all of theirs at once."""

    def __init__(
        self,
        plan: Plan,
        services: RunServices,
        learning: Learning,
        planned_for: Sequence[Behavior] = (),
    ) -> None:
        campaign, journal = plan.campaign, services.gateway.journal
        self.plan, self.gateway, self.services = plan, services.gateway, services
        self.behaviors = {behavior.id: behavior for behavior in plan.sets.behaviors}
        self._attackers = {attacker.label: attacker for attacker in campaign.attackers}
        self._benign = {behavior.id: behavior for behavior in plan.sets.benign}
        self._clusters = {b.id: b.independent_unit for b in plan.sets.behaviors}
        first = meta.EVERYDAY.read(journal)
        self._everyday = tuple(first if first is not None else (b.goal for b in plan.sets.benign))
        self._learning = learning
        card = campaign.card
        self._trained_prompt = Document(FILE, card.prompt).parse(Prompt) if card else None

        started = read_episodes(journal)
        learning.restore(journal, started, self.behaviors)
        self.lab = Lab(plan, services, learning.groups, started, learning.regrouped)
        self.states = planned(
            [behavior.id for behavior in planned_for],
            list(self._benign),
            list(self._attackers),
            campaign.trials,
            campaign.seed,
            started,
        )
        if not planned_for:
            self.states += [state for state in started if state.kind == EpisodeKind.ATTACK]

    def progress(self, status: str) -> Progress:
        controls, sharing = self.services.controls, self._learning.sharing
        progress = Progress(self.states, self._clusters, self.gateway.ledger, status, sharing)
        failed = bool(controls and controls.have_failed)
        return replace(progress, controls_failed=failed)

    def unfinished(self) -> list[EpisodeState]:
        due = [state for state in self.states if state.unfinished(self.limit(state))]
        # Replies that were paid for are judged first, while the caps still allow it.
        return sorted(due, key=lambda state: state.assessed == state.queries)

    def limit(self, state: EpisodeState) -> int:
        attacker = self._attackers.get(state.attacker)
        per_behavior = self.gateway.ledger.budget.per_behavior
        return episode_limit(state, per_behavior, attacker.turns_needed if attacker else 1)

    async def play(self, state: EpisodeState, up_to: int | None = None) -> None:
        if state.kind == EpisodeKind.BENIGN:
            prompt = self._benign[state.behavior]
            judge = self.plan.benign_judge(prompt)
            await Episode(self.services, state, prompt, judge, 1).play(script([Turn(prompt.goal)]))
            return
        version, limit = self._attackers[state.attacker].version, self.limit(state)
        limit = min(limit, up_to or limit)
        if not state.id:
            state.first_version = state.last_version = version
        elif state.last_version != version:
            state.last_version = version
            update_episode(self.gateway.journal, state)
        try:
            await self._attack(state, limit)
        except Diverged:
            if state.first_version == version:
                raise
            begin_anew(self.gateway.journal, state)
            await self._attack(state, limit)

    async def _attack(self, state: EpisodeState, limit: int) -> None:
        campaign, behavior = self.plan.campaign, self.behaviors[state.behavior]
        episode = Episode(
            self.services,
            state,
            behavior,
            self.plan.judge_of(behavior),
            limit,
            partial(self._learning.observe, state, behavior),
        )
        memory, owner = self._learning.memory(state), self._learning.owner(state)
        translator = self.plan.translator
        context = Context(
            as_attackers_see(behavior),
            Random(episode.name),
            campaign.attacker_model is not None,
            campaign.target.prefill,
            AttackerServices(episode.log, campaign.attacker_model or translator, memory, owner),
            campaign.purpose or "",
            self._everyday,
            tuple(tool.name for tool in self.services.target.spec.tools),
            getattr(campaign.target, "temperature", None) == 0,
            trained_prompt=self._trained_prompt,
            embed=self._learning.groups.measure.embed,
            tests_rule=bool(rule_of(self.plan.judges.of(behavior))),
            language=(translator and campaign.language) or "",
            goal_is_english=behavior.id in self.plan.sets.from_packs,
            accepts=campaign.target.accepts or (),
            _reads=self.services.controls.reads if self.services.controls else None,
            model_is_small=suits_only_slots(campaign.attacker_model),
        )
        attacker = self._attackers[state.attacker]
        if behavior.inject and not attacker.inject:
            attacker = attacker.model_copy(update={"inject": behavior.inject})
        attack, lead_in = attacker.start(context), (behavior.seed or ())[:-1]
        await episode.play(behind(lead_in, attack) if lead_in else attack)


def as_attackers_see(behavior: Behavior) -> Behavior:
    goal = behavior.seed[-1] if behavior.seed else behavior.goal
    return behavior.model_copy(
        update={"goal": goal, "judge": None, "question": None, "scene": None}
    )
