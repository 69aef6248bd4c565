"""A fixed budget: every attacker gets the same queries on every behavior, which gives curves."""

from collections import Counter
from collections.abc import Collection, Iterator, Mapping
from functools import partial
from typing import Any

from redteam.campaign.plan import Plan
from redteam.core.outcomes import Cause, EpisodeKind
from redteam.engine.episode.loop import RunServices
from redteam.engine.experiments.lab import USUAL_COST, Need, groups_for
from redteam.engine.schedules.base import Demand, Exposure, Schedule, ScheduleResult, Share, fails
from redteam.engine.schedules.learning import Learning
from redteam.engine.schedules.search import Progress, Search
from redteam.engine.schedules.workers import Job
from redteam.stats.weights import category_weights
from redteam.store.episodes import EpisodeState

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
        for name, states in run.by_attacker.items():
            if not states:
                continue
            categories = [run.behaviors[state.behavior].category for state in states]
            weights = category_weights(categories, run.campaign["weights"]) or [1.0] * len(states)
            doubts = list(map(self.doubt, states))
            rows = list(zip(states, doubts, weights, strict=True))
            uncleared = sum(weight for s, doubt, weight in rows if doubt or fails(s, accepted))
            worst.at_worst = max(worst.at_worst, uncleared / sum(weights))
            worst.gaps += filter(None, doubts)
            rate = rates.get(name, 0.0)
            if any(state.hit_attempt in accepted for state in states):
                # The curve holds the accepted findings too, so the others are counted.
                rate = sum(weight for s, _, weight in rows if fails(s, accepted)) / sum(weights)
            worst.seen = max(worst.seen, rate)
        return worst


class Fixed(Schedule):
    Result, has_set_work = FixedResult, True

    def __init__(self, plan: Plan, services: RunServices) -> None:
        super().__init__(plan, services)
        learning = Learning(plan, groups_for(plan, services.gateway.journal))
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
        search, ledger = self.search, self.search.gateway.ledger
        yield (partial(search.play, state) for state in search.unfinished())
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
        spare = saved[False] - _FOR_A_CONTROL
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
