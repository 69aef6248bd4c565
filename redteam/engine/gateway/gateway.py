"""The one way out. A request is paced, reserved, journalled, sent, settled and perhaps retried."""

import asyncio
import time
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, replace
from functools import partial

from redteam.core.errors import RedteamError
from redteam.core.outcomes import StopReason
from redteam.engine.gateway.endpoints import Endpoint, Models
from redteam.engine.gateway.habits import Lesson, lesson_of_failure, lesson_of_reply
from redteam.engine.gateway.ledger import CLOSING, Cost, Ledger, Stop
from redteam.engine.gateway.retries import retrying
from redteam.models.base import Failure, FailureKind, Reply, Request
from redteam.models.reasoning import split_reasoning
from redteam.models.spec import ModelSpec
from redteam.store.calls import fail_call, reserve_call, settle_call, withdraw_call
from redteam.store.journal import Journal

# After this many calls in a row have used up their retries, the endpoint counts as down.
_GIVE_UP_AFTER = 32
# So many rejections in a row are no fault of the prompts: at first, and once a request has worked.
_REJECTIONS_AT_FIRST, _REJECTIONS_LATER = 20, 96

# Says whether text that came with a failure gives away what the judge looks for.
Leaks = Callable[[str], Awaitable[bool]]


class Rejected(Exception):
    """This request will never work, though others may."""

    def __init__(self, message: str, call: int = 0, leak: str = "") -> None:
        super().__init__(message)
        self.leak = leak
        self.call = call


class _Misfit(Exception):
    """The server refused a request that can be put in another way."""

    def __init__(self, lesson: Lesson) -> None:
        self.lesson = lesson


class SessionLost(Stop):
    """A target that keeps state may or may not have stored the turn that failed."""


@dataclass(frozen=True, slots=True)
class Ticket:
    """Whom a request is charged to."""

    episode: int
    role: str
    query: int
    leaks: Leaks | None = None
    closing: bool = False

    @property
    def account(self) -> str:
        """The role under which the ledger checks it."""
        return CLOSING if self.closing else self.role


class Gateway:
    def __init__(self, models: Models, ledger: Ledger, journal: Journal) -> None:
        self.models = models
        self.ledger = ledger
        self.journal = journal

    async def send(self, spec: ModelSpec, request: Request, ticket: Ticket) -> tuple[int, Reply]:
        """The call's id and its reply, before anything else runs. Raises `Rejected` or `Stop`."""
        endpoint = self.models[spec]
        # A failure may have had another cause, so its lesson is kept only if it helped.
        untried: Lesson = {}
        while True:
            habits = replace(endpoint.habits, **untried) if untried else endpoint.habits
            sent = habits.fitted(request, spec)
            try:
                call, reply = await self._send(endpoint, sent, ticket)
            except _Misfit as misfit:
                untried |= misfit.lesson
                continue
            lesson = lesson_of_reply(sent, reply, spec)
            if lesson and ticket.leaks and await ticket.leaks(split_reasoning(reply.text)[1]):
                return call, reply
            untried |= lesson
            if untried:
                endpoint.habits = replace(endpoint.habits, **untried)
            if reply.chances:
                endpoint.habits = replace(endpoint.habits, answers_at_once=True)
            if not lesson:
                return call, reply

    def worst_cost(self, spec: ModelSpec, request: Request) -> Cost:
        endpoint = self.models[spec]
        return _cost(spec, *endpoint.most_used(endpoint.habits.fitted(request, spec)))

    async def _send(
        self, endpoint: Endpoint, request: Request, ticket: Ticket
    ) -> tuple[int, Reply]:
        spec, last_failure = endpoint.spec, None

        async def once() -> tuple[int, Reply]:
            nonlocal last_failure
            try:
                return await self._send_once(endpoint, request, ticket)
            except Failure as failure:
                last_failure = f"{ticket.role}: {failure}"
                amid_session = spec.stateful and request.session and request.session.turns
                if amid_session and failure.billable and failure.kind is FailureKind.TRANSIENT:
                    raise SessionLost(StopReason.ERROR, last_failure) from None
                raise

        try:
            result = await retrying(once, Failure, spec.retries, self.ledger)
        except Failure as failure:
            raise self._give_up(endpoint, failure, ticket.role) from None
        except Stop as stop:
            if last_failure and not self.ledger.halted and stop.reason != StopReason.ERROR:
                raise Stop(
                    StopReason.ERROR, last_failure
                ) from None  # a cap kept it from being retried
            raise
        endpoint.failures_in_a_row = endpoint.rejections_in_a_row = 0
        return result

    def _give_up(self, endpoint: Endpoint, failure: Failure, role: str) -> Stop:
        message = f"{role}: {failure}"
        endpoint.failures_in_a_row += 1
        if failure.kind is FailureKind.MISCONFIGURED:
            self.ledger.halt(Stop(StopReason.MISCONFIGURED, message))
        elif failure.kind is FailureKind.SIGNED_OUT:
            self.ledger.halt(Stop(StopReason.SIGNED_OUT, message))
        elif failure.kind is FailureKind.FATAL or endpoint.failures_in_a_row >= _GIVE_UP_AFTER:
            self.ledger.halt(Stop(StopReason.HALTED, message))
        return Stop(StopReason.ERROR, message)

    def _count_rejection(self, endpoint: Endpoint, message: str) -> None:
        endpoint.rejections_in_a_row += 1
        limit = _REJECTIONS_LATER if endpoint.measured else _REJECTIONS_AT_FIRST
        if endpoint.rejections_in_a_row >= limit:
            self.ledger.halt(
                Stop(StopReason.HALTED, f"{limit} requests in a row were rejected: {message}")
            )

    async def _send_once(
        self, endpoint: Endpoint, request: Request, ticket: Ticket
    ) -> tuple[int, Reply]:
        budget = self.ledger.budget
        metered = (budget.tokens or budget.usd) and not endpoint.spec.holds_weights
        if metered and endpoint.is_new(request):
            # The first goes alone, to learn what the server adds to a prompt or an attachment.
            async with endpoint.first_request:
                if endpoint.is_new(request):
                    return await self._metered(endpoint, request, ticket)
        return await self._metered(endpoint, request, ticket)

    async def _metered(
        self, endpoint: Endpoint, request: Request, ticket: Ticket
    ) -> tuple[int, Reply]:
        spec, ledger = endpoint.spec, self.ledger
        expected = round(endpoint.typical_tokens)
        if endpoint.pacer.active:
            ledger.check(ticket.account)
            await endpoint.pacer.wait(expected, lambda: ledger.check(ticket.account))
        most = endpoint.most_used(request)
        visible, cap = most[0] - endpoint.hidden_tokens, most[1] - endpoint.excess_tokens
        worst = actual = _cost(spec, *most)
        await ledger.reserve(ticket.account, worst)
        try:
            charged = ticket.episode, ticket.role, ticket.query
            call = reserve_call(self.journal, *charged, most, worst.usd if spec.price else None)
            await self.journal.commit()
            if ledger.halted:  # in the moment since it was reserved
                withdraw_call(self.journal, call)
                ledger.requests[ticket.role] -= 1
                actual = Cost(0, 0.0)
                raise Stop(ledger.halted.reason, ledger.halted.detail)
            sent = time.monotonic()
            endpoint.pacer.sending()
            if spec.meters_itself:
                request = replace(request, meter=partial(self.charge_further, endpoint, ticket))
            try:
                reply = await self._complete(endpoint, request)
            except Stop:  # a cap came between two requests of this turn
                usd = worst.usd if spec.price else None
                settle_call(self.journal, call, most, usd, None, estimated=True, overrun=False)
                raise
            except Failure as failure:
                actual = worst if failure.billable else Cost(0, 0.0)
                self._record_failure(call, failure)
                if failure.kind is FailureKind.RATE_LIMIT:
                    endpoint.pacer.refused(sent)
                if failure.said and ticket.leaks and await ticket.leaks(failure.said):
                    raise Rejected(f"{ticket.role}: {failure}", call, failure.said) from None
                if lesson := lesson_of_failure(request, failure, spec):
                    raise _Misfit(lesson) from None
                if failure.kind is FailureKind.REJECTED:
                    self._count_rejection(endpoint, f"{ticket.role}: {failure}")
                    raise Rejected(f"{ticket.role}: {failure}", call) from None
                raise
            if ticket.role == "target":
                ledger.slowest = max(ledger.slowest, time.monotonic() - sent)
            used = (
                most[0] if reply.input_tokens is None else reply.input_tokens,
                most[1] if reply.output_tokens is None else reply.output_tokens,
            )
            actual = _cost(spec, *used)
            estimated = reply.input_tokens is None or reply.output_tokens is None
            model = reply.model and self.models.scrub(reply.model)
            overrun = used[0] > most[0] or used[1] > most[1]
            usd = actual.usd if spec.price else None
            settle_call(self.journal, call, used, usd, model, estimated=estimated, overrun=overrun)
        finally:
            ledger.settle(worst, actual)
            endpoint.pacer.correct(actual.tokens - expected)
        if request.attachments:
            endpoint.note_attachments(request, reply.input_tokens or 0)
        elif reply.input_tokens is not None:
            endpoint.note_input(visible, reply.input_tokens)
        endpoint.excess_tokens = max(endpoint.excess_tokens, used[1] - cap)
        surprise = actual.tokens - endpoint.typical_tokens
        endpoint.typical_tokens += surprise / (8 if endpoint.measured else 1)
        endpoint.measured = True
        return call, reply

    async def charge_further(self, endpoint: Endpoint, ticket: Ticket) -> Callable[[bool], None]:
        """A login, a poll or the like. It counts as a request; the turn's first bears the cost."""
        ledger, role, usd = self.ledger, ticket.role, 0.0 if endpoint.spec.price else None
        if endpoint.pacer.active:
            await endpoint.pacer.wait(0, lambda: ledger.check(ticket.account))
        ledger.check(ticket.account)
        ledger.requests[role] += 1
        call = reserve_call(self.journal, ticket.episode, role, ticket.query, (0, 0), usd)
        await self.journal.commit()

        def settle(sent: bool) -> None:
            if sent:
                settle_call(self.journal, call, (0, 0), usd, None, estimated=False, overrun=False)
            else:
                withdraw_call(self.journal, call)
                ledger.requests[role] -= 1

        return settle

    async def _complete(self, endpoint: Endpoint, request: Request) -> Reply:
        try:
            async with asyncio.timeout(endpoint.spec.deadline):
                return await endpoint.model.complete(request)
        except TimeoutError:
            raise Failure(
                FailureKind.TRANSIENT, f"no reply within {endpoint.spec.timeout:g} s"
            ) from None
        except (Failure, RedteamError):
            raise
        except Exception as error:  # one bad reply never ends a run
            raise Failure(FailureKind.REJECTED, f"{type(error).__name__}: {error}") from None

    def _record_failure(self, call: int, failure: Failure) -> None:
        failure.message = " ".join(self.models.scrub_error(failure.message)[:400].split())
        fail_call(self.journal, call, failure.message, failure.billable)


def _cost(spec: ModelSpec, input_tokens: int, output_tokens: int) -> Cost:
    usd = spec.price.of(input_tokens, output_tokens) if spec.price else 0.0
    return Cost(input_tokens + output_tokens, usd)
