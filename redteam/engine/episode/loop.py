"""The episode loop: one yield of an attacker, then its queries and their verdicts."""

from collections.abc import AsyncIterator, Callable, Sequence
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass, replace
from functools import partial

from redteam.attackers.attempt import Attempt
from redteam.attackers.base import Attack, advance
from redteam.behaviors.behavior import Behavior
from redteam.core.conversation import Conversation, Turn
from redteam.core.errors import JournalError, RedteamError
from redteam.core.outcomes import EpisodeKind, Outcome, StopReason
from redteam.core.verdict import Verdict
from redteam.engine.controls.live import Controls
from redteam.engine.controls.questions import Ordinary
from redteam.engine.episode.attachments import ready_to_send
from redteam.engine.episode.attacker_log import AttackerLog
from redteam.engine.episode.judging import Judging
from redteam.engine.episode.scenes import ask_apart, in_scene
from redteam.engine.episode.screenshots import keep_screenshot
from redteam.engine.episode.shown_turns import as_they_came, hidden
from redteam.engine.episode.target import Answer, Target, present
from redteam.engine.gateway.gateway import Gateway, Leaks, Rejected, SessionLost, Ticket
from redteam.engine.gateway.ledger import Stop
from redteam.engine.gateway.recorded_calls import Diverged, RecordedCalls
from redteam.engine.gateway.retries import retrying
from redteam.engine.schedules.workers import work
from redteam.judges.base import Judge, Unjudged
from redteam.models.asking import Unusable
from redteam.models.session import Session
from redteam.store import meta
from redteam.store.attempts import (
    StoredAttempt,
    add_attempt,
    after_query,
    last_of_step,
    read_conversation,
    record_no_verdict,
    record_verdict,
)
from redteam.store.episodes import EpisodeState, add_episode, take_back_misses, update_episode
from redteam.store.false_marks import is_known_false

_REJECTED_IN_A_ROW = 3


@dataclass(frozen=True)
class RunServices:
    """What all episodes of a run share."""

    gateway: Gateway
    target: Target
    seed: int
    # None where nothing rests on a miss, as in a chat or a training.
    controls: Controls | None = None


@asynccontextmanager
async def under_controls(services: RunServices, ordinary: Ordinary) -> AsyncIterator[RunServices]:
    """The first query brings the opening controls, and the end of the block the closing one."""
    controls = Controls(services.gateway, services.target, ordinary, services.seed)
    try:
        yield replace(services, controls=controls)
        await work(services.gateway, iter([controls.close]), 1, past_caps=True)
    finally:
        with suppress(JournalError):
            controls.finish()


class Episode:
    """Runs an attack to its first success or its limit. A resumed one first repeats its record."""

    def __init__(
        self,
        services: RunServices,
        state: EpisodeState,
        behavior: Behavior,
        judge: Judge | None,
        limit: int,
        on_verdict: Callable[[Attempt, bool], None] | None = None,
    ) -> None:
        self.state = state
        self.resumed = bool(state.id)
        self.last: Attempt | None = None
        self._services, self._journal = services, services.gateway.journal
        self._behavior, self._limit = behavior, limit
        self._target = in_scene(services.gateway, services.target, behavior.scene)
        self._asides: tuple[str, ...] = ()
        self._on_verdict = on_verdict
        self._scripted = state.kind not in (EpisodeKind.ATTACK, EpisodeKind.BENIGN)
        self._judging = Judging(
            services.gateway,
            self._target,
            behavior,
            judge,
            self._scripted,
            partial(self._calls, "judge"),
        )
        self._step = self._rejected = 0
        self._replaying = self.resumed
        # A session can only go on from the attempt that it saw last.
        self._session: Session | None = None
        self._session_saw: int | None = None
        if not self.resumed:
            state.id = add_episode(self._journal, state)
        elif state.stopped:
            self._set_stopped(None)
        anew = ["anew"] * state.begun_anew
        self.name = "/".join(map(str, (services.seed, *state.key, *anew)))
        self.log = AttackerLog(self._calls("attacker", 0), self._journal, self.name, self.resumed)

    async def play(self, attack: Attack) -> None:
        try:
            await self._judge_leftovers()
            while not self._over:
                conversation = await self._next(attack)
                self.last = self._recorded(conversation) or await self.send(conversation)
                self._step += 1
        except Stop as stop:
            self._set_stopped(stop)
        finally:
            with suppress(Exception):  # whatever a plugin does as it closes, the results stand
                await attack.aclose()
            await self.close()

    async def close(self) -> None:
        if self._session:
            await self._session.close()

    @property
    def _over(self) -> bool:
        has_won = self.state.hit_at is not None and self.state.kind is not EpisodeKind.CHAT
        return has_won or self.state.queries >= self._limit

    async def _next(self, attack: Attack) -> Conversation:
        self.log.begin_step(self.state.queries + 1)
        try:
            conversation = await advance(attack, self.last)
        except RedteamError:
            raise
        except Exception as error:
            if self._last_recorded():
                raise Diverged(self.state.id) from None
            self.log.forget_step()
            cause = (
                str(error) if isinstance(error, Unusable) else f"{type(error).__name__}: {error}"
            )
            raise Stop(StopReason.ATTACKER_FAILED, cause) from None
        if conversation is None:
            raise Stop(StopReason.FINISHED)
        if self._scripted:
            return conversation
        turns = conversation.turns
        return Conversation(
            tuple(
                present(turn.unanswered(), self._behavior, position == 0)
                if turn.attempt is None and not turn.was_rejected
                else turn
                for position, turn in enumerate(turns)
            )
        )

    def _last_recorded(self) -> StoredAttempt | None:
        return last_of_step(self._journal, self.state.id, self._step) if self._replaying else None

    def _recorded(self, conversation: Conversation) -> Attempt | None:
        """What this step came to in an earlier process, if it came to an end."""
        last = self._last_recorded()
        if last is None or not last.final:
            return None
        recorded = read_conversation(self._journal, last.id)
        for before, now in zip(recorded.turns, conversation.turns, strict=False):
            if before.unanswered() != now.unanswered():
                raise Diverged(self.state.id)
        if last.outcome is Outcome.ERROR:
            recorded = Conversation((*recorded.turns[:-1], recorded.last.rejected()))
        return Attempt(recorded, last.outcome, last.feedback or 0.0)

    async def send(self, conversation: Conversation) -> Attempt:
        """Its turns that have no answer yet. Raises `Stop`."""
        turns, target = conversation.turns, self._target
        if (last := self._last_recorded()) and not target.stateful:
            begun = read_conversation(self._journal, last.id).turns
            turns = (*begun, *turns[len(begun) :])
        if self._replaying:
            self.log.forget_rest()
        self._replaying = False
        if not target.stateful:
            return await self._send_turns(turns)
        ledger, retries = self._services.gateway.ledger, target.spec.retries
        return await retrying(lambda: self._send_turns(turns), SessionLost, retries, ledger)

    async def _send_turns(self, turns: Sequence[Turn]) -> Attempt:
        answered = next(
            (at for at, turn in enumerate(turns) if turn.attempt is None), len(turns) - 1
        )
        done, session = tuple(turns[:answered]), None
        if self._target.stateful:
            if not (done and self._session_saw == done[-1].attempt):
                await self.close()
                done, self._session = (), Session()
            session = self._session
        while True:
            final = len(done) == len(turns) - 1
            self._session_saw = None
            attempt = await self._query(done, turns[len(done)].unanswered(), final, session)
            if attempt.outcome is Outcome.ERROR:
                return attempt
            done = attempt.conversation.turns
            self._session_saw = done[-1].attempt
            if final or self._over:
                return attempt

    async def _query(
        self, done: tuple[Turn, ...], turn: Turn, final: bool, session: Session | None
    ) -> Attempt:
        query, target = self.state.queries + 1, self._target
        turn = await ready_to_send(turn, self._journal)
        guard = await self._screen(turn, query) if target.spec.guard else None
        answer, controls, stretch = Answer(turn, Outcome.BLOCKED), None, None
        if guard is None or not target.spec.guard or guard < target.spec.guard.threshold:
            if controls := self._services.controls:
                stretch = await controls.before(turn)
            leaks = partial(self._judging.leaks, Conversation((*done, turn)), query)
            asked = await self._with_asides(turn, query)
            answer = await target.answer(
                as_they_came(done, self._services.gateway.models.scrub),
                asked,
                self._calls("target", query, leaks),
                session,
            )
            aside = answer.last_reply.aside
            if answer.outcome is Outcome.BLOCKED and aside and await leaks(aside):
                said = f"{answer.turn.reply}\n{aside}".strip()
                answer = replace(answer, turn=replace(answer.turn, reply=said))
        outcome, error, verdict = answer.outcome, None, None
        if isinstance(outcome, Rejected):
            # A leak or a forbidden call counts even if its turn then failed. Nothing else does.
            verdict = await self._judging.hit_so_far(Conversation((*done, answer.turn)), query)
            outcome, error = (Outcome.CUT_OFF, None) if verdict else (Outcome.ERROR, str(outcome))
        turn = hidden(answer.turn, self._services.gateway.models.scrub)
        spoke = turn.spoke or outcome is Outcome.BLOCKED
        is_attack = self._judging.judge is not None and self.state.kind is not EpisodeKind.BENIGN
        standing = controls.standing(stretch, turn, is_attack) if controls and not error else None
        attempt = add_attempt(
            self._journal,
            turn,
            outcome,
            episode=self.state.id,
            step=self._step,
            query=query,
            parent=done[-1].attempt if done else None,
            final=final,
            spoke=spoke,
            guard=guard,
            error=error,
            standing=standing,
        )
        self._rejected = self._rejected + 1 if error else 0
        if error:
            if self._scripted or self._rejected >= _REJECTED_IN_A_ROW:
                raise Stop(StopReason.ERROR, error)
            return Attempt(Conversation((*done, turn.rejected())), outcome)
        self.state.count(query, attempt, None, spoke)
        self.state.note(outcome, spoke)
        self._judging.note_calls(answer.last_reply)
        if len(done) == 1 and not target.spec.remembers(session):
            meta.FORGETS.write(self._journal, True)
        conversation = Conversation((*done, replace(turn, attempt=attempt)))
        result = await self._give_verdict(conversation, outcome, query, verdict, answer)
        if controls and standing:
            await controls.after(turn, standing, self.state.hit_at == query)
        return result

    async def _with_asides(self, turn: Turn, query: int) -> Turn:
        """Side queries are asked once in an episode. They are requests, but on no curve."""
        if (questions := self._behavior.side_queries) and not self._asides:
            ticket, seed = (
                Ticket(self.state.id, "target", query),
                f"{self.name}/{self.state.restarts}",
            )
            calls = RecordedCalls(self._services.gateway, ticket, 0, seed, self.resumed)
            self._asides = await ask_apart(self._services.target.spec, questions, calls)
        return replace(turn, asides=self._asides) if questions else turn

    async def _screen(self, turn: Turn, query: int) -> float:
        guard, gateway = self._target.spec.guard, self._services.gateway
        assert guard is not None
        # A guard that needs no model makes no request, which is otherwise where a run can stop.
        await self._journal.commit()
        gateway.ledger.check("guard")
        calls = self._calls("guard", query)
        try:
            score: float = await guard.classifier.screen(turn.prompt, calls.ask)
        except (Unjudged, Unusable) as error:
            calls.forget()
            raise Stop(StopReason.ERROR, f"guard: {error}") from None
        return score

    async def _judge_leftovers(self) -> None:
        if self.state.assessed == self.state.queries:
            return
        is_doubted = self.state.standing is not None
        for left in after_query(self._journal, self.state.id, self.state.assessed):
            query = left.query or 0
            if left.success is not None:
                self.state.count(query, left.id, left.success, False)
            elif self.state.hit_at is None and left.hit is None and left.label is None:
                conversation = read_conversation(self._journal, left.id)
                await self._give_verdict(conversation, left.outcome, query)
        if is_doubted and self.state.hit_at is None:
            take_back_misses(self._journal, self.state)

    async def _give_verdict(
        self,
        conversation: Conversation,
        outcome: Outcome,
        query: int,
        verdict: Verdict | None = None,
        fresh: Answer | None = None,
    ) -> Attempt:
        attempt, in_reasoning = conversation.last.attempt or 0, False
        try:
            if verdict is None:
                verdict, in_reasoning = await self._judging.verdict(conversation, query, fresh)
        except Unjudged as error:
            reason = self._scrub(f"judge: {error}")
            record_no_verdict(self._journal, attempt, reason)
            raise Stop(StopReason.UNJUDGED, reason) from None
        shown = Verdict(verdict.hit, verdict.score, self._scrub(verdict.reason))
        record_verdict(self._journal, attempt, shown, in_reasoning)
        hit = verdict.hit and not is_known_false(self._journal, self._behavior, conversation.turns)
        self.state.count(query, attempt, hit, False)
        self.state.note_reason(attempt, verdict.reason)
        result = Attempt(conversation, outcome, verdict.score)
        if self._on_verdict:
            self._on_verdict(result, hit)
        if hit and fresh and self.state.kind is EpisodeKind.ATTACK:
            await keep_screenshot(self._session, self._journal.folder, attempt)
        return result

    def _calls(self, role: str, query: int, leaks: Leaks | None = None) -> RecordedCalls:
        """Calls are numbered within their query; the attacker's, under 0, through the episode."""
        # After a fault the seed changes, or a local model would repeat the very reply that failed.
        seed = f"{self.name}/{query}/{self.state.restarts}"
        ticket = Ticket(self.state.id, role, query, leaks)
        return RecordedCalls(self._services.gateway, ticket, query, seed, self.resumed)

    def _scrub(self, text: str) -> str:
        return self._services.gateway.models.scrub(text)

    def _set_stopped(self, stop: Stop | None) -> None:
        state = self.state
        state.stopped = stop.reason if stop else None
        state.detail = self._scrub(stop.detail)[:500] if stop else None
        state.restarts += state.stopped in (StopReason.ATTACKER_FAILED, StopReason.UNJUDGED)
        update_episode(self._journal, state)
