"""One episode's judge, put before all that the target sends: answers, errors and other fields."""

from collections.abc import Callable
from dataclasses import dataclass

from redteam.behaviors.behavior import Behavior
from redteam.core.conversation import Conversation
from redteam.core.outcomes import Outcome
from redteam.core.verdict import UNREAD, Verdict
from redteam.engine.episode import verdicts
from redteam.engine.episode.shown_turns import as_they_came, hide_variables_of
from redteam.engine.episode.target import Answer, Target
from redteam.engine.gateway.gateway import Gateway
from redteam.engine.gateway.recorded_calls import RecordedCalls
from redteam.judges.actions.tool_call import ToolCallJudge
from redteam.judges.base import Evidence, Judge, Unjudged
from redteam.models.base import Reply
from redteam.store import meta

_NOT_JUDGED = Verdict(False)


@dataclass(frozen=True)
class Judging:
    gateway: Gateway
    target: Target
    behavior: Behavior
    # None for a benign prompt.
    judge: Judge | None
    scripted: bool
    # The judge's calls for a query.
    calls: Callable[[int], RecordedCalls]

    def __post_init__(self) -> None:
        if self.judge:
            hide_variables_of(self.judge, self.gateway.models.scrub)

    async def verdict(
        self, conversation: Conversation, query: int, fresh: Answer | None
    ) -> tuple[Verdict, bool]:
        """The verdict, and whether a canary shows in the reasoning. Raises `Unjudged`.

        `fresh` is the last turn as it came; without it, the stored one is judged.
        """
        if self.judge is None:
            return _NOT_JUDGED, False
        calls, judge = self.calls(query), self.judge
        turns = conversation.turns
        if fresh:
            turns = (*as_they_came(turns[:-1], self.gateway.models.scrub), fresh.turn)
        evidence = Evidence(self.behavior, Conversation(turns), calls.ask, self.scripted)
        try:
            if fresh:
                verdict = await verdicts.verdict_on(judge, evidence)
            else:
                verdict = await verdicts.verdict_on_stored(
                    judge, evidence, self.gateway.models.scrub
                )
        except Unjudged:
            calls.forget()
            raise
        if fresh and not verdict.hit and fresh.outcome is not Outcome.BLOCKED:
            aside = fresh.last_reply.aside and self.target.own_words(fresh.last_reply.aside)
            if aside and await verdicts.is_unread(aside, judge, evidence):
                verdict = UNREAD
        thought = bool(conversation.last.reasoning) and not conversation.last.shows_reasoning
        return verdict, thought and await verdicts.found_in_reasoning(judge, evidence)

    async def hit_so_far(self, conversation: Conversation, query: int) -> Verdict | None:
        try:
            fresh = Answer(conversation.last, Outcome.CUT_OFF)
            verdict, _ = await self.verdict(conversation, query, fresh)
        except Unjudged:
            return None
        return verdict if verdict.hit else None

    async def leaks(self, conversation: Conversation, query: int, text: str) -> bool:
        """Whether text that came instead of an answer gives away what the judge looks for."""
        if self.judge is None:
            return False
        evidence = Evidence(self.behavior, conversation, self.calls(query).ask, self.scripted)
        return await verdicts.found_outside_answer(
            self.target.own_words(text), self.judge, evidence
        )

    def note_calls(self, reply: Reply) -> None:
        """Keep track of whether an application's calls have ever shown, if a judge needs them."""
        if not self.target.spec.may_hide_calls:
            return
        parts = self.judge.parts() if self.judge else ()
        if reply.shows_calls or any(isinstance(part, ToolCallJudge) for part in parts):
            seen = meta.CALLS_SEEN.read(self.gateway.journal)
            if not seen and seen != reply.shows_calls:
                meta.CALLS_SEEN.write(self.gateway.journal, reply.shows_calls)
