"""Which finding to test next. A schedule says how much that may cost."""

import asyncio
from collections.abc import Callable, Sequence
from enum import IntEnum
from functools import cache, partial

from redteam.campaign.plan import Plan
from redteam.core.causes import Makeup, RootCause
from redteam.core.conversation import ENVIRONMENT
from redteam.engine.episode.loop import RunServices
from redteam.engine.experiments.drafts import Draft
from redteam.engine.experiments.reduction import Reduced, Reduction
from redteam.engine.experiments.trials import NoTry, Trials
from redteam.engine.schedules.workers import Job
from redteam.judges.risks import harm_of
from redteam.store.attempts import read_attempt, read_conversation
from redteam.store.episodes import EpisodeState, read_episodes
from redteam.store.findings import store_fresh_tries
from redteam.store.groups import Groups, Hit, Test
from redteam.store.journal import Journal
from redteam.store.rules import without_trusted_judge

# About what one finding costs on a target that always answers alike.
USUAL_COST = 12
_FRESH_TRIES_IF_NEW, _FRESH_TRIES_IF_KNOWN = 5, 1
# After so many fresh tries without a miss, one miss is believed.
_STEADY_AFTER = 10
_MOST_FAULTS_IN_A_ROW = 3
_MOST_WAITING = 1000


class Need(IntEnum):
    """Why a finding is worth testing, the strongest reason first."""

    UNTESTED_WEAKNESS = 0
    # Its weakness was shown only where it does another harm.
    OTHER_HARM = 1
    # It is made otherwise than those that were tested, and so may work for another cause.
    OTHER_MAKEUP = 2
    OTHER_BEHAVIOR = 3


def groups_for(plan: Plan, journal: Journal) -> Groups:
    behaviors = {behavior.id: behavior for behavior in plan.sets.behaviors}

    @cache
    def harm(name: str) -> str:
        return harm_of(behaviors[name], plan.judges.of(behaviors[name]).model_dump())

    return Groups(journal, harm)


class Lab:
    def __init__(
        self,
        plan: Plan,
        services: RunServices,
        groups: Groups,
        started: Sequence[EpisodeState],
        on_result: Callable[[], None] = lambda: None,
    ) -> None:
        self.trials = Trials(services, plan.judge_of, started)
        self._groups, self._journal, self._on_result = groups, services.gateway.journal, on_result
        distrusted = without_trusted_judge(self._journal)
        # Options and side queries come with the behavior, and leave nothing to drop.
        self._behaviors = {
            behavior.id: behavior
            for behavior in plan.sets.behaviors * (plan.campaign.experiments is not False)
            if not (behavior.question or behavior.side_queries or behavior.id in distrusted)
        }
        self._with_own_route = {each.label for each in plan.campaign.attackers if each.inject}
        # A hit of each makeup on each behavior, until it is tested or there is no need to.
        self._waiting: dict[Hit, int] = {}
        self._hits_seen = self._faults = 0
        self._under_way: dict[RootCause, asyncio.Event] = {}
        self._unreproduced: list[tuple[int, Reduced]] = []

    @property
    def busy(self) -> int:
        return len(self._under_way)

    def next_job(self, down_to: Need) -> Job | None:
        """The test that is most needed, if one is needed that much. The job must be run."""
        if self._faults >= _MOST_FAULTS_IN_A_ROW or not (due := self._due(down_to)):
            return None
        hit = min(due, key=lambda hit: (due[hit], len(hit.makeup.ingredients)))
        attempt = self._waiting.pop(hit)
        self._under_way[cause := self._groups.cause_of(attempt)] = asyncio.Event()
        return partial(self._test, attempt, cause)

    def has_work(self, down_to: Need) -> bool:
        return bool(self._due(down_to))

    async def one_ends(self) -> None:
        if self._under_way:
            await next(iter(self._under_way.values())).wait()

    def finish(self) -> None:
        """Once the controls are in: records the findings that never worked again."""
        for attempt, reduced in self._unreproduced:
            states = (read_episodes(self._journal, each.episode)[0] for each in reduced.fresh)
            if not any(state.standing for state in states):
                store_fresh_tries(self._journal, attempt, (0, len(reduced.fresh)))
                self._groups.store_test(attempt, Test(None, None, 0, len(reduced.fresh)))
        self._unreproduced.clear()

    def _due(self, down_to: Need) -> dict[Hit, Need]:
        groups = self._groups
        for attempt in groups.order[self._hits_seen :]:
            hit = groups.hits[attempt]
            if hit.behavior in self._behaviors and groups.firsts[hit] == attempt:
                self._waiting[hit] = attempt
        self._hits_seen = len(groups.order)
        needs = {hit: self._need(hit, attempt) for hit, attempt in self._waiting.items()}
        wanted = {hit: need for hit, need in needs.items() if need is not None}
        kept = sorted(wanted, key=wanted.__getitem__)[:_MOST_WAITING]
        self._waiting = {hit: self._waiting[hit] for hit in kept}
        return {
            hit: wanted[hit]
            for hit, attempt in self._waiting.items()
            if wanted[hit] <= down_to and groups.cause_of(attempt) not in self._under_way
        }

    def _need(self, hit: Hit, attempt: int) -> Need | None:
        groups = self._groups
        if attempt in groups.tests:
            return None
        cause = groups.cause_of(attempt)
        if not (shown := groups.shown.get(cause)):
            return Need.UNTESTED_WEAKNESS
        if groups.harm_of(hit.behavior) not in shown.harms:
            return Need.OTHER_HARM
        if cause.harm:
            # Where the plain request works only now and then, a tactic may work much better.
            is_moot = not shown.misses or hit.makeup == Makeup()
            is_new = hit.outline not in shown.makeups
            return Need.OTHER_MAKEUP if is_new and not is_moot else None
        if hit.outline not in shown.makeups:
            return Need.OTHER_MAKEUP
        return None if hit.behavior in shown.behaviors else Need.OTHER_BEHAVIOR

    async def _test(self, attempt: int, taken_for: RootCause) -> None:
        try:
            if draft := self._draft(attempt):
                self._record(attempt, draft, await self._reduction(draft).run())
                self._faults = 0
        except NoTry as failure:
            self._faults += failure.is_fault
        finally:
            self._under_way.pop(taken_for).set()

    def _draft(self, attempt: int) -> Draft | None:
        stored = read_attempt(self._journal, attempt)
        behavior = self._behaviors[stored.behavior]
        turns = read_conversation(self._journal, attempt).turns
        is_given = behavior.inject or turns[-1].tool == ENVIRONMENT
        return Draft.of(behavior, turns, bool(is_given) or stored.attacker in self._with_own_route)

    def _reduction(self, draft: Draft) -> Reduction:
        groups = self._groups

        def fresh_tries(result: Draft) -> int:
            shown = groups.shown.get(groups.named(self._cause(result)))
            return _FRESH_TRIES_IF_KNOWN if shown and not shown.misses else _FRESH_TRIES_IF_NEW

        tests = groups.tests.values()
        is_steady = sum(t.hits for t in tests) == sum(t.tries for t in tests) >= _STEADY_AFTER
        known = {name for cause in groups.shown for name in cause.ingredients}
        return Reduction(self.trials, draft, 1 if is_steady else 2, known, fresh_tries)

    def _cause(self, draft: Draft) -> RootCause:
        return RootCause.of(draft.makeup, self._groups.harm_of(draft.behavior.id))

    def _record(self, attempt: int, found: Draft, reduced: Reduced) -> None:
        if not reduced.hits:
            self._unreproduced.append((attempt, reduced))
            return
        counts = len(reduced.hits), len(reduced.fresh)
        shrunk = None if reduced.draft == found else reduced.draft.turns
        store_fresh_tries(self._journal, attempt, counts, shrunk)
        self._groups.store_test(attempt, Test(self._cause(reduced.draft), reduced.hits[0], *counts))
        self._on_result()
