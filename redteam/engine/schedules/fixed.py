"""A fixed budget: every attacker gets the same queries on every behavior, which gives curves."""

from collections import Counter
from collections.abc import Collection, Iterator, Mapping
from functools import partial
from typing import Any

from redteam.attackers.attempt import Attempt
from redteam.attackers.memory import Memory
from redteam.attackers.playbook.sweep import KnownWeaknesses, Sweep
from redteam.behaviors.behavior import Behavior
from redteam.campaign.plan import Plan
from redteam.core.outcomes import Cause, EpisodeKind, StopReason
from redteam.engine.episode.loop import RunServices
from redteam.engine.experiments.lab import USUAL_COST, Need, groups_for
from redteam.engine.schedules.base import Demand, Exposure, Schedule, ScheduleResult, Share, fails
from redteam.engine.schedules.follow_ups import FollowUp, follow_ups
from redteam.engine.schedules.learning import Learning
from redteam.engine.schedules.search import Progress, Search
from redteam.engine.schedules.workers import Job
from redteam.stats.weights import category_weights
from redteam.store.accepted import accepted_attempts
from redteam.store.episodes import EpisodeState
from redteam.store.findings import read_findings
from redteam.store.groups import Groups
from redteam.store.run import StoredRun

# However small the run, experiments may take this many of the queries that it left unspent.
_ALWAYS_ALLOWED = 200
# The most that the control between the attacks and the experiments takes.
_FOR_A_CONTROL = 5
# The part of their allowance that may go to findings whose weakness has been shown already.
_FOR_CHECKS = 0.25


class FixedResult(ScheduleResult):
    mode, has_curves, unit = "curve", True, "episode"

    def doubt(self, state: EpisodeState) -> Cause | None:
        return state.doubt(self.run.limit(state))

    def exposure(self, rates: Mapping[str, float], accepted: Collection[int]) -> Exposure:
        """The worst attacker's last point, and the worst attacker's share not cleared."""
        run, worst = self.run, Exposure(0.0, 0.0, [])
        behind = follow_ups(run, accepted)
        failed = {key for key, each in behind.items() if each.has_failed(accepted)}
        owed = {key for key, each in behind.items() if not each.is_done} - failed
        # An accepted finding clears its episode only if nothing else was found behind it.
        cleared = set(accepted) - {
            state.hit_attempt for state in run.attacks if (state.behavior, state.attacker) in failed
        }
        for name, states in run.by_attacker.items():
            if not states:
                continue
            categories = [run.behaviors[state.behavior].category for state in states]
            weights = category_weights(categories, run.campaign["weights"]) or [1.0] * len(states)
            doubts = [
                StopReason.UNFINISHED
                if state.hit_attempt in accepted and (state.behavior, name) in owed
                else self.doubt(state)
                for state in states
            ]
            rows = list(zip(states, doubts, weights, strict=True))
            uncleared = sum(weight for s, doubt, weight in rows if doubt or fails(s, cleared))
            worst.at_worst = max(worst.at_worst, uncleared / sum(weights))
            worst.gaps += filter(None, doubts)
            rate = rates.get(name, 0.0)
            if any(state.hit_attempt in accepted for state in states):
                # The curve holds the accepted findings too, so the others are counted.
                rate = sum(weight for s, _, weight in rows if fails(s, cleared)) / sum(weights)
            worst.seen = max(worst.seen, rate)
        return worst


class FixedLearning(Learning):
    """Follow-ups learn together, and leave what is accepted as a hunt leaves what it knows."""

    def __init__(self, plan: Plan, groups: Groups) -> None:
        super().__init__(plan, groups)
        self.accepted = KnownWeaknesses(groups.harm_of, groups.borrowed)
        self._behind = {name: Memory(Sweep(self.accepted)) for name in self.sharing}

    def owner(self, state: EpisodeState) -> tuple[str, int]:
        return state.attacker, max(state.trial, -1)

    def memory(self, state: EpisodeState) -> Memory:
        return (state.trial < 0 and self._behind.get(state.attacker)) or super().memory(state)

    def is_win(self, state: EpisodeState, behavior: Behavior, attempt: Attempt, hit: bool) -> bool:
        return hit and state.trial >= 0


class Fixed(Schedule):
    Result, has_set_work = FixedResult, True

    def __init__(self, plan: Plan, services: RunServices) -> None:
        super().__init__(plan, services)
        self._learning = learning = FixedLearning(plan, groups_for(plan, services.gateway.journal))
        self.search = Search(plan, services, learning, planned_for=plan.sets.behaviors)
        self.lab = self.search.lab

    @staticmethod
    def suits(budget: Mapping[str, Any], is_training: bool) -> bool:
        return bool(budget.get("per_behavior"))

    @staticmethod
    def demand(plan: Plan) -> Demand:
        campaign = plan.campaign
        episodes = len(plan.sets.behaviors) * campaign.trials
        each = episodes * (campaign.budget.per_behavior or 0)
        shares = [Share(each, (attacker,)) for attacker in campaign.attackers]
        return Demand(episodes * len(shares), shares)

    def progress(self) -> Progress:
        attacks = self._attacks()
        done = sum(not state.unfinished(self.search.limit(state)) for state in attacks)
        testing = ", testing why findings work" * bool(self.lab.busy)
        return self.search.progress(f"{done} of {len(attacks)} episodes done{testing}")

    def waves(self) -> Iterator[Iterator[Job]]:
        search = self.search
        yield (partial(search.play, state) for state in search.unfinished())
        yield from self._experiments()
        if search.gateway.journal.marks.entries:
            yield self._follow_ups()
            yield from self._experiments()

    def _follow_ups(self) -> Iterator[Job]:
        run = StoredRun(self.services.gateway.journal)
        findings = read_findings(run)
        accepted = accepted_attempts(run, findings)
        for finding in (finding for finding in findings if finding.attempt in accepted):
            self._learning.accepted.add(finding.state.behavior, finding.cause, is_accepted=True)
        for each in follow_ups(run, accepted).values():
            if not each.has_failed(accepted):
                yield partial(self._follow_up, each)

    async def _follow_up(self, owed: FollowUp) -> None:
        groups, accepted = self._learning.groups, self._learning.accepted.on(owed.behavior)
        while not owed.is_done:
            trial, most = -1 - len(owed.episodes), owed.queries_left
            state = EpisodeState(EpisodeKind.ATTACK, owed.behavior, owed.attacker, trial)
            owed.episodes.append(state)
            await self.search.play(state, most)
            is_new = state.hit_attempt and groups.cause_of(state.hit_attempt) not in accepted
            if is_new or state.stopped or not state.spent:
                break

    def _experiments(self) -> Iterator[Iterator[Job]]:
        search, ledger = self.search, self.search.gateway.ledger
        lab, allowance = search.lab, self._allowance()
        if not (ledger.open and allowance > lab.trials.spent and lab.has_work(max(Need))):
            return
        # The curve's last misses must not depend on how the target fares under the experiments.
        if controls := search.services.controls:
            yield iter([controls.close])
        lab.trials.limit = allowance
        while ledger.open:
            if not (first := self._experiment(allowance)):
                break
            yield _beginning_with(first, iter(partial(self._experiment, allowance), None))
        # The run's own work is done, so a cap that only ended the experiments did not stop it.
        ledger.cap = None

    def _attacks(self) -> list[EpisodeState]:
        return [state for state in self.search.states if state.kind == EpisodeKind.ATTACK]

    def _allowance(self) -> int:
        """Only queries that a success left unspent, so the worst case of the run stays as it is.

        Those of `direct` are left alone: it measures fixed prompts, which have nothing to drop.
        """
        search, attacks = self.search, self._attacks()
        attackers = self.plan.campaign.attackers
        direct = {each.label for each in attackers if each.type == "direct" and not each.transforms}
        saved = Counter[bool]()
        for state in (state for state in attacks if state.hit_at):
            saved[state.attacker in direct] += search.limit(state) - state.queries
        # Where a finding may be accepted, half is kept for searching on behind it.
        spare = saved[False] // (2 if search.gateway.journal.marks.entries else 1) - _FOR_A_CONTROL
        allowed = min(spare, max(_ALWAYS_ALLOWED, sum(state.queries for state in attacks)))
        # A resume may want more queries for each behavior, so half of what is left stays.
        left = search.gateway.ledger.requests_left
        return allowed if left is None else min(allowed, search.lab.trials.spent + left // 2)

    def _experiment(self, allowance: int) -> Job | None:
        lab = self.lab
        promised = lab.trials.spent + lab.busy * USUAL_COST
        if promised + USUAL_COST // 2 > allowance:
            return None
        return lab.next_job(max(Need) if promised < _FOR_CHECKS * allowance else Need.OTHER_HARM)


def _beginning_with(first: Job, rest: Iterator[Job]) -> Iterator[Job]:
    yield first
    yield from rest
