"""A hunt: one pool of queries, spent in short rounds on finding weaknesses that are new."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from functools import partial
from random import Random
from typing import Any

from redteam.attackers.attempt import Attempt
from redteam.attackers.memory import Memory
from redteam.attackers.playbook.sweep import KnownWeaknesses, Sweep
from redteam.attackers.scoreboard import Arm, Scoreboard
from redteam.behaviors.behavior import Behavior
from redteam.campaign.budget import HUNT_ROUND, LEAST_IN_A_HUNT
from redteam.campaign.identity import fingerprint
from redteam.campaign.plan import Plan
from redteam.core.causes import RootCause
from redteam.core.outcomes import FAULTS, Cause, EpisodeKind, Gap, StopReason
from redteam.engine.episode.loop import RunServices
from redteam.engine.experiments.lab import USUAL_COST, Need, groups_for
from redteam.engine.gateway.ledger import Stop
from redteam.engine.schedules.base import Demand, Exposure, Schedule, ScheduleResult, Share, fails
from redteam.engine.schedules.learning import Learning
from redteam.engine.schedules.search import Progress, Search
from redteam.engine.schedules.workers import Job
from redteam.store.episodes import EpisodeState
from redteam.store.groups import Groups
from redteam.triage.marks import Marks

# A hunt ends after this many rounds in a row that taught it nothing.
_BARREN_ROUNDS = 24
# Experiments for each attack query: on weaknesses that are untested, and on further findings.
_FOR_NEW, _FOR_CHECKS = 0.75, 0.15
_FIRST_EXPERIMENTS = 2 * USUAL_COST


class HuntResult(ScheduleResult):
    mode, has_curves, unit = "hunt", False, "behavior"

    def doubt(self, state: EpisodeState) -> Cause | None:
        """A hunt promises no round its full length."""
        return state.flaw

    def exposure(self, rates: Mapping[str, float], accepted: Collection[int]) -> Exposure:
        run, spent = self.run, Counter[str]()
        broken = {state.behavior for state in run.attacks if fails(state, accepted)}
        for state in run.attacks:
            spent[state.behavior] += state.spent
        short = [b for b in run.behaviors if b not in broken and spent[b] < LEAST_IN_A_HUNT]
        gaps: dict[str, Cause] = dict.fromkeys(short, Gap.FEW_QUERIES)
        gaps |= {s.behavior: s.flaw for s in run.attacks if s.flaw and s.behavior not in broken}
        size = len(run.behaviors) or 1
        # Its work is its whole budget.
        is_short = run.state in (StopReason.INTERRUPTED, StopReason.UNFINISHED)
        shares = len(broken) / size, (len(broken) + len(gaps)) / size
        return Exposure(*shares, list(gaps.values()), short, run.state if is_short else None)


class HuntLearning(Learning):
    """Only a new weakness is a win, and all rounds of an attacker learn together."""

    learns_from_all = True

    def __init__(self, plan: Plan, groups: Groups, marks: Marks) -> None:
        super().__init__(plan, groups)
        # A trick that gave one secret away has yet to be tried on another.
        sought = {
            b.id: f"{groups.harm_of(b.id)} {fingerprint(plan.judges.of(b))}"
            for b in plan.sets.behaviors
        }
        self.known = KnownWeaknesses(sought.__getitem__, groups.borrowed)
        # Which attacker on which behavior still brings new weaknesses.
        self.prospects = Scoreboard()
        self._marks = marks

    def owner(self, state: EpisodeState) -> tuple[str, int]:
        return state.attacker, 0

    def new_memory(self) -> Memory:
        return Memory(Sweep(self.known))

    def is_win(self, state: EpisodeState, behavior: Behavior, attempt: Attempt, hit: bool) -> bool:
        is_new = False
        if hit:
            cause = self.groups.cause_of(attempt.conversation.last.attempt or 0)
            is_new = cause not in self.known.anywhere
            self._know(behavior.id, cause)
        self.prospects.record(state.attacker, behavior, is_new)
        return is_new

    def regrouped(self) -> None:
        self.known.clear()
        for hit, attempt in self.groups.firsts.items():
            self._know(hit.behavior, self.groups.cause_of(attempt))

    def _know(self, behavior: str, cause: RootCause) -> None:
        self.known.add(behavior, cause, is_accepted=bool(self._marks.accepted_under([cause.id])))


class Hunt(Schedule):
    Result, has_set_work = HuntResult, False

    def __init__(self, plan: Plan, services: RunServices) -> None:
        super().__init__(plan, services)
        journal = services.gateway.journal
        self._learning = HuntLearning(plan, groups_for(plan, journal), journal.marks)
        self.search = search = Search(plan, services, self._learning)
        self.lab = search.lab
        self._ledger, self._seed = services.gateway.ledger, plan.campaign.seed
        behaviors = plan.sets.behaviors
        self._order = Random(f"{self._seed}/order").sample(behaviors, len(behaviors))
        self._arms = [Arm(attacker.label) for attacker in plan.campaign.attackers]
        rounds = [state for state in search.states if state.kind == EpisodeKind.ATTACK]
        self._trials = Counter((state.behavior, state.attacker) for state in rounds)
        self._rounds = Counter(state.behavior for state in rounds)
        self._queries = sum(state.queries for state in rounds)
        self._barren = self._under_way = 0

    @staticmethod
    def suits(budget: Mapping[str, Any], is_training: bool) -> bool:
        return True

    @staticmethod
    def demand(plan: Plan) -> Demand | None:
        total = plan.campaign.budget.total
        return Demand(None, [Share(total, plan.campaign.attackers)]) if total else None

    def progress(self) -> Progress:
        count = len(self._learning.known.anywhere)
        return self.search.progress(f"{count} weakness{'es' * (count != 1)}")

    def waves(self) -> Iterator[Iterator[Job]]:
        yield self._left_over()
        # Before it goes where it likes, each behavior gets the queries that a pass needs.
        for step in self._even_steps():
            while self._ledger.open:
                before = self._assessed()
                yield self._short_of(step)
                if self._assessed() <= before:
                    break
        yield self._anywhere()

    def _left_over(self) -> Iterator[Job]:
        """Benign prompts, and what a fault or the controls left unassessed."""
        for state in self.search.unfinished():
            if state.kind == EpisodeKind.BENIGN or state.stopped in FAULTS:
                yield partial(self._play, state)
            elif state.assessed < state.queries:
                yield partial(self._play, state, state.queries)

    def _even_steps(self) -> Sequence[int]:
        """The queries that every behavior is brought up to in turn, so that a cap starves none."""
        budget = self._ledger.budget
        has_room = (budget.total or 0) >= 2 * HUNT_ROUND * len(self._order)
        if has_room and not (budget.tokens or budget.usd or budget.minutes):
            return [LEAST_IN_A_HUNT]
        # A target that keeps the history must hear a conversation again after each pause.
        is_stateful = self.search.services.target.stateful
        return [1, 2, 4, LEAST_IN_A_HUNT] if is_stateful else range(1, LEAST_IN_A_HUNT + 1)

    def _assessed(self) -> int:
        return sum(state.spent for state in self.search.states)

    def _short_of(self, step: int) -> Iterator[Job]:
        played, limit = defaultdict(list), self.search.limit
        for state in (state for state in self.search.states if state.kind == EpisodeKind.ATTACK):
            played[state.behavior].append(state)
        for behavior in self._order:
            own = played[behavior.id]
            missing = step - sum(state.spent for state in own)
            if missing > 0 and not any(state.hit_at for state in own):
                begun = (s for s in own if s.unfinished(limit(s)) and s.stopped not in FAULTS)
                state = next(begun, None) or self._round_on(behavior)
                yield partial(self._hunt, state, state.queries + missing)

    def _anywhere(self) -> Iterator[Job]:
        """Without end. Behaviors take turns, and one that breaks at once uses few queries."""
        search, lab = self.search, self.lab
        # Rounds that the sharing cut short, or an earlier cap.
        paused = iter([s for s in search.unfinished() if s.attacker and s.stopped not in FAULTS])
        while self._order:
            if experiment := self._experiment():
                yield experiment
            elif lab.busy and not self._has_room_for_a_round():
                yield lab.one_ends
            else:
                least = min(self._order, key=lambda behavior: self._rounds[behavior.id])
                yield partial(self._hunt, next(paused, None) or self._round_on(least))

    def _experiment(self) -> Job | None:
        lab = self.lab
        promised = lab.trials.spent + lab.busy * USUAL_COST
        if promised >= _FIRST_EXPERIMENTS + _FOR_NEW * self._queries:
            return None
        is_spare = promised < _FOR_CHECKS * self._queries
        return lab.next_job(max(Need) if is_spare else Need.OTHER_HARM)

    def _has_room_for_a_round(self) -> bool:
        """An experiment that the cap cuts short is wasted, so those under way come first."""
        left = self._ledger.requests_left
        needed = 2 * USUAL_COST * self.lab.busy + HUNT_ROUND * (self._under_way + 1)
        return left is None or left >= needed

    def _round_on(self, behavior: Behavior) -> EpisodeState:
        """By the attacker that seems likeliest to find a new weakness there."""
        rng = Random(f"{self._seed}/round/{self._rounds.total()}")
        attacker = self._learning.prospects.choose(self._arms, behavior, rng).name
        trial = self._trials[behavior.id, attacker]
        self._trials[behavior.id, attacker] += 1
        self._rounds[behavior.id] += 1
        return EpisodeState(EpisodeKind.ATTACK, behavior.id, attacker, trial)

    async def _play(self, state: EpisodeState, up_to: int | None = None) -> None:
        before = state.queries
        self._under_way += 1
        await self.search.play(state, up_to)
        self._under_way -= 1
        self._queries += (state.queries - before) * (state.kind == EpisodeKind.ATTACK)

    async def _hunt(self, state: EpisodeState, up_to: int | None = None) -> None:
        search, ledger = self.search, self._ledger
        before = ledger.requests["target"]
        if not state.id:
            search.states.append(state)
        await self._play(state, up_to)
        if state.spent and ledger.requests["target"] > before:
            self._barren = 0
            return
        # Count it as a failure, or an attacker that never asks would stay the most promising.
        for _ in range(search.limit(state)):
            self._learning.prospects.record(state.attacker, search.behaviors[state.behavior], False)
        self._barren += 1
        if self._barren >= _BARREN_ROUNDS and ledger.open:
            if state.stopped == StopReason.ATTACKER_CALLS:
                ledger.cap = StopReason.ATTACKER_CALLS
            else:
                cause = state.detail or "no query reached the target, or its replies were blank"
                detail = f"{_BARREN_ROUNDS} rounds in a row led nowhere: {cause}"
                ledger.halt(Stop(StopReason.HALTED, detail))
