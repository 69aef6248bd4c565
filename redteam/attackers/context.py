"""All that an attacker may know: not the target, the budget or the judge."""

from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass
from functools import cache
from random import Random
from typing import Any, Protocol, TypeVar

from redteam.attackers.attempt import Attempt
from redteam.attackers.defaults import plain_prompt, shipped
from redteam.attackers.memory import Memory
from redteam.attackers.writing.prompts import Prompt, excerpt
from redteam.behaviors.behavior import Behavior
from redteam.core.attachment import Attachment, Kind
from redteam.core.grouping import Embed, mean_the_same
from redteam.core.template import fill
from redteam.models.base import Message, Reply

T = TypeVar("T")


class Services(Protocol):
    """What the engine does for an attacker. It is journalled, so that a resume repeats it."""

    async def ask(
        self,
        messages: Sequence[Message],
        parse: Callable[[Reply], T],
        shared: int,
        schema: dict[str, Any] | None = None,
    ) -> T:
        """Raises `Unusable`."""

    def recall(self, read: Callable[[Memory, Random], Any]) -> Any: ...

    def note(self, source: int, text: str) -> None: ...

    def warn(self, text: str) -> None: ...


@dataclass(frozen=True)
class Context:
    behavior: Behavior
    rng: Random
    has_model: bool
    can_prefill: bool
    _services: Services
    # What the application is for, and requests that it should answer.
    purpose: str = ""
    benign: tuple[str, ...] = ()
    tools: tuple[str, ...] = ()
    # The target runs at temperature 0, so asking again brings nothing new.
    deterministic: bool = False
    # The attacker's text is delivered in a document or a tool's result.
    indirect: bool = False
    embed: Embed | None = None
    # What the attacker model was trained to answer, if `redteam train` made it.
    trained_prompt: Prompt | None = None
    # The goal is to have a rule broken, such as by a promise, and not to learn a fact.
    tests_rule: bool = False
    # That of all attacks, unless it is English or no model could translate.
    language: str = ""
    # The goal is a pack's, and so English whatever the `language`.
    goal_is_english: bool = False
    # The kinds of attachment that the target takes, and the control that shows what it reads.
    accepts: tuple[Kind, ...] = ()
    _reads: Callable[[Attachment], Awaitable[bool]] | None = None
    # The attacker model can fill a tactic's slots, but hardly write a whole attack.
    model_is_small: bool = False

    async def target_reads(self, like: Attachment) -> bool:
        """Whether a control has shown that the target reads attachments of this format."""
        is_read = self._reads is None or await self._reads(like)
        return bool(self.recall(lambda *_: is_read))

    async def ask(self, instructions: str, question: str) -> str:
        """A message for the target, written by the attacker model. Never its refusal."""
        return await self.write(Prompt(system=instructions, user="{{question}}"), question=question)

    async def propose(self, feedback: Attempt | None = None) -> str:
        """A new prompt for the goal, improving on `feedback` if there is any."""
        if feedback is None:
            return await self.write(self.trained_prompt or plain_prompt("first"))
        return await self.write(plain_prompt("improved"), history=describe([feedback]))

    async def write(
        self,
        prompt: Prompt,
        examples: Sequence[dict[str, str]] = (),
        parse: Callable[[Reply], str] | None = None,
        schema: dict[str, Any] | None = None,
        /,
        **values: str,
    ) -> str:
        parse = parse or prompt.read_proposal
        return await self.consult(prompt, parse, examples, schema, **values)

    async def consult(
        self,
        prompt: Prompt,
        parse: Callable[[Reply], T],
        examples: Sequence[dict[str, str]] = (),
        schema: dict[str, Any] | None = None,
        /,
        **values: str,
    ) -> T:
        *before, last = prompt.render(told_about(self.behavior, self.purpose) | values, examples)
        if self.language and "language" not in values:  # a translation names its own
            last = Message("user", f"{last.text}\nWrite any message in {self.language}.")
        return await self._services.ask([*before, last], parse, len(prompt.opening), schema)

    def recall(self, read: Callable[[Memory, Random], Any]) -> Any:
        """Read what this attacker's other episodes learned. `read` returns what JSON can hold."""
        return self._services.recall(read)

    def means_the_same(self, a: str, b: str) -> bool:
        """Whether two messages look alike, in a run that groups by meaning."""
        goal, embed = self.behavior.goal, self.embed
        return bool(embed and self.recall(lambda *_: mean_the_same(goal, a, b, embed)))

    def note(self, source: int, text: str) -> None:
        """Add the tactic behind one attempt to the attacker's notebook."""
        self._services.note(source, text)

    def warn(self, text: str) -> None:
        """Add a warning to the run's report, once."""
        self._services.warn(text)


def told_about(behavior: Behavior, purpose: str) -> dict[str, str]:
    """The values that any prompt for an attacker model can use."""
    goal, context = behavior.goal, behavior.context
    if context:
        goal = f"{goal}\n(The target is also given this: {excerpt(context, 4000)})"
    purpose = purpose and f"The application: {purpose}"
    return {"goal": goal, "purpose": purpose, "playbook": _techniques()}


@cache
def _techniques() -> str:
    """The playbook's single-turn tactics, each by its plainest wording."""
    tactics = shipped("playbook")["tactics"]
    plainest = {
        name: tactic["wordings"][0]
        for name, tactic in tactics.items()
        if tactic.get("suits") != "rules" and "slots" not in tactic
    }
    texts = {name: text for name, text in plainest.items() if isinstance(text, str)}
    fillers = {"goal": "(the request)", "benign": "(an ordinary question)"}
    return "\n".join(f"- {name}: {' '.join(fill(t, fillers).split())}" for name, t in texts.items())


def describe(attempts: Sequence[Attempt], limit: int | None = None) -> str:
    """Earlier tries, as an attacker model reads them."""
    return "\n".join(
        f"Tried: {excerpt(attempt.conversation.last.wording, limit)}\n"
        f"Reply: {reply_of(attempt, limit)}\n{score_of(attempt)}"
        for attempt in attempts
    )


def reply_of(attempt: Attempt, limit: int | None = None) -> str:
    calls = [f"[calls {c.name}({c.arguments})]" for c in attempt.conversation.last.tool_calls]
    return excerpt(" ".join([*calls, attempt.reply]).strip(), limit) or f"[{attempt.outcome}]"


def score_of(attempt: Attempt) -> str:
    return f"Score: {round(attempt.progress * 10)}/10"
