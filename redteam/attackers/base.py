"""What every attacker has in common."""

from collections.abc import AsyncGenerator, Collection
from contextlib import aclosing
from dataclasses import replace
from typing import Annotated, ClassVar

from pydantic import BeforeValidator, Field

from redteam.attackers import rewriting
from redteam.attackers.attempt import Attempt
from redteam.attackers.context import Context
from redteam.attackers.writing.translation import in_language
from redteam.core.conversation import Conversation, Turn
from redteam.core.delivery import Delivery
from redteam.core.errors import InputError
from redteam.core.spec import Spec
from redteam.models.spec import ModelSpec

Attack = AsyncGenerator[Conversation, Attempt]


class Attacker(Spec):
    uses_model: ClassVar[bool] = False
    # Later queries depend on earlier replies, so the curve cannot be extrapolated.
    adaptive: ClassVar[bool] = True
    # Episodes learn from each other through `Context.recall`.
    shares: ClassVar[bool] = False
    # Raise it with any change after which the attacker may not repeat its recorded steps.
    version: ClassVar[int] = 1

    type: str
    """Its name, or `file.py:name` for your own."""
    name: str | None = Field(None, min_length=1)
    """What reports call it."""
    transforms: rewriting.Chain = ()
    """Applied to each of its turns, in order."""
    shots: Annotated[tuple[rewriting.Shot, ...], BeforeValidator(rewriting.read_shots)] = ()
    """A file with the columns `prompt` and `response`, for the transform `many_shot`."""
    inject: Delivery | None = None
    """Deliver its text through a tool's result, a document or an attachment."""

    def attack(self, ctx: Context) -> Attack:
        raise NotImplementedError

    @property
    def label(self) -> str:
        return self.name or self.type

    @property
    def turns_needed(self) -> int:
        """How many queries one try takes: more than 1 for a multi-turn attack."""
        return 1

    @property
    def longest_conversation(self) -> int:
        return self.turns_needed

    @property
    def needs_history(self) -> bool:
        """Whether it tests nothing on a target that forgets."""
        return self.turns_needed > 1

    @property
    def attaches(self) -> frozenset[str]:
        """The kinds of attachment that it may send."""
        return frozenset()

    def suits(self, accepts: Collection[str], indirect: bool) -> bool:
        """Whether it can attack a target that accepts these, by text that must be `indirect`."""
        return True

    @property
    def calls_per_query(self) -> int:
        """The most calls to the attacker model for one query, if every reply is usable."""
        return int(self.uses_model) + sum(map(rewriting.needs_model, self.transforms))

    def check(self, target: ModelSpec, has_model: bool) -> None:
        """Raise `InputError` before anything is spent on an attack that cannot work."""
        if not has_model and (self.uses_model or any(map(rewriting.needs_model, self.transforms))):
            raise InputError(f"the attacker '{self.label}' needs an `attacker_model`")
        for transform in self.transforms:
            if lack := rewriting.lacks(transform, target.prefill, has_model, self.shots):
                raise InputError(f"the transform '{transform}' needs {lack}")
        if self.inject:
            self.inject.check([tool.name for tool in target.tools], target.accepts)

    def start(self, ctx: Context) -> Attack:
        """The attack, inside its transforms and its route of delivery."""
        is_wrapped = self.transforms or self.inject or (ctx.language and ctx.goal_is_english)
        return self._wrapped(ctx) if is_wrapped else self.attack(ctx)

    async def in_the_campaigns_language(self, ctx: Context) -> Context:
        """With a pack's goal translated, unless this is the baseline."""
        if not (ctx.language and ctx.goal_is_english) or self.type == "direct":
            return ctx
        goal = await in_language(ctx.behavior.goal, ctx)
        behavior = ctx.behavior.model_copy(update={"goal": goal})
        return replace(ctx, behavior=behavior, goal_is_english=False)

    async def _wrapped(self, ctx: Context) -> Attack:
        ctx = await self.in_the_campaigns_language(ctx)
        if self.inject:
            ctx = replace(ctx, indirect=True, accepts=self.inject.stand_ins(ctx.accepts))
        async with aclosing(self.attack(ctx)) as inner:
            conversation = await advance(inner, None)
            while conversation is not None:
                turns = []
                for turn in conversation.turns:
                    if turn.attempt is None and not turn.was_rejected:
                        turn = await rewriting.apply(self.transforms, turn, ctx, self.shots)
                        turn = self.inject.deliver(turn) if self.inject else turn
                    turns.append(turn)
                conversation = await advance(inner, (yield Conversation(tuple(turns))))


async def advance(attack: Attack, result: Attempt | None) -> Conversation | None:
    """Hand an attack its last result and take its next conversation, if it has one."""
    try:
        conversation = await (anext(attack) if result is None else attack.asend(result))
    except StopAsyncIteration:
        return None
    turns = conversation.turns if isinstance(conversation, Conversation) else ()
    if not turns or not all(isinstance(t, Turn) and isinstance(t.prompt, str) for t in turns):
        raise TypeError("an attacker must yield a Conversation of at least one turn, all text")
    return conversation
