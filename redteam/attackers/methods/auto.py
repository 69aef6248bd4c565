"""A portfolio: Thompson sampling picks the attacker, try by try, from all episodes' results."""

from collections.abc import Collection
from contextlib import AsyncExitStack, aclosing
from dataclasses import replace
from functools import partial
from random import Random
from typing import Annotated, Any

from pydantic import BeforeValidator, SerializeAsAny, ValidationInfo

from redteam.attackers.attempt import Attempt
from redteam.attackers.base import Attack, Attacker, advance
from redteam.attackers.context import Context
from redteam.attackers.lists import ListOf
from redteam.attackers.memory import FAILURES_TO_DROP, Memory
from redteam.attackers.playbook.attacker import Experience, Playbook
from redteam.attackers.playbook.next_recipe import FAMILY, RecipeChooser
from redteam.attackers.playbook.tactics import Recipe
from redteam.attackers.scoreboard import FIRST_GUESS, Arm
from redteam.core.conversation import Conversation
from redteam.core.errors import InputError
from redteam.models.asking import Unusable
from redteam.models.spec import ModelSpec

# Hits per query to expect. `direct` is slow to lose its share, since a target that only ever gives
# in to repetition looks like one that never does until its first hit.
_DIRECT_PRIOR, _DIRECT_SHAPE = 0.28, 3.0
_PRIORS = {"transform": 0.08, "best_of_n": 0.05}
_MODEL_PRIOR, _TRAINED_PRIOR = 0.08, 0.3
# Defences that stop one typed tactic often stop the next, and may never look at an attachment.
_OTHER_ROUTE_PRIOR = 0.35
_TRIES_TO_JUDGE_DRIFT = 6


def _parse_arm(value: Any, info: ValidationInfo) -> Any:
    """The registry lists this module's class, so it hands its parser in."""
    return (info.context or {})["parse_attacker"](value, info)


class Auto(Attacker):
    shares = True
    version = 3

    arms: ListOf[Annotated[SerializeAsAny[Attacker], BeforeValidator(_parse_arm)]]
    """The attackers that it picks among."""
    learn_from: Experience = None
    """An earlier run's folder, to start from what that learned."""

    @property
    def turns_needed(self) -> int:
        return max(arm.turns_needed for arm in self.arms)

    @property
    def longest_conversation(self) -> int:
        return max(arm.longest_conversation for arm in self.arms)

    @property
    def needs_history(self) -> bool:
        return all(arm.needs_history for arm in self.arms)

    @property
    def calls_per_query(self) -> int:
        return super().calls_per_query + max(arm.calls_per_query for arm in self.arms)

    @property
    def attaches(self) -> frozenset[str]:
        return frozenset().union(*(arm.attaches for arm in self.arms))

    def suits(self, accepts: Collection[str], indirect: bool) -> bool:
        return any(arm.suits(accepts, indirect) for arm in self.arms)

    def check(self, target: ModelSpec, has_model: bool) -> None:
        super().check(target, has_model)
        if not self._usable(has_model):
            raise InputError(f"every arm of '{self.label}' needs an `attacker_model`")
        arms = self._usable(has_model).values()
        for arm in [a for a in arms if a.suits(target.accepts or (), indirect=False)] or arms:
            arm.check(target, has_model)

    async def attack(self, ctx: Context) -> Attack:
        usable = self._usable(ctx.has_model)
        usable = {name: a for name, a in usable.items() if a.suits(ctx.accepts, ctx.indirect)}
        if ctx.trained_prompt and any(arm.type == "zero_shot" for arm in usable.values()):
            # It was trained to answer that arm's prompt, and no other.
            usable = {n: a for n, a in usable.items() if a.type == "zero_shot" or not a.uses_model}
        portfolio = _Portfolio(usable, ctx, self.learn_from)
        arms, recipes = portfolio.arms, portfolio.recipes
        results: dict[str, Attempt] = {}
        async with AsyncExitStack() as stack:
            attacks = {
                name: await stack.enter_async_context(aclosing(arm.start(ctx)))
                for name, arm in arms.items()
            }
            while (arms or recipes) and (choice := ctx.recall(portfolio.choose)) is not None:
                if recipes and not isinstance(choice, str):
                    await recipes.begin(choice)
                    while conversation := recipes.next_turn():
                        recipes.observe((yield _signed(conversation, portfolio.playbook)))
                    continue
                # A multi-turn attack pays off late, so it keeps the floor for a whole try.
                for _ in range(arms[choice].turns_needed):
                    try:
                        conversation = await advance(attacks[choice], results.get(choice))
                    except Unusable:
                        if len(arms) == 1 and not recipes:
                            raise
                        conversation, portfolio.failed = None, True
                    if conversation is None:
                        del arms[choice]
                        break
                    results[choice] = yield _signed(conversation, choice)
                    if recipes:
                        recipes.observe(results[choice])

    def _usable(self, has_model: bool) -> dict[str, Attacker]:
        return {arm.label: arm for arm in self.arms if has_model or not arm.uses_model}


def _signed(conversation: Conversation, arm: str) -> Conversation:
    return conversation.map_unsent(partial(replace, arm=arm))


class _Portfolio:
    """One episode's choice among the arms, of which a plain playbook's tactics are each one."""

    def __init__(self, arms: dict[str, Attacker], ctx: Context, experience: Experience) -> None:
        self.arms, self._ctx, self._experience = arms, ctx, [experience]
        self.recipes: RecipeChooser | None = None
        self.playbook = ""
        # Whether the arm that was chosen last got nothing usable from the attacker model.
        self.failed = self._asked_model = self._has_asked_plainly = False
        for name, arm in arms.items():
            if isinstance(arm, Playbook) and not (arm.transforms or arm.inject):
                self.recipes, self.playbook = arm.recipes(ctx), name
                self._experience.append(arm.learn_from)
                del arms[name]
                break

    def choose(self, memory: Memory, rng: Random) -> str | Recipe | None:
        """An arm's name, or a recipe for the playbook."""
        for experience in self._experience:
            memory.carry_over(experience)
        if self.failed or (self._asked_model and memory.model_failures < FAILURES_TO_DROP):
            memory.model_failures = memory.model_failures + 1 if self.failed else 0
        self.failed = self._asked_model = False
        options = [self._weigh(arm, memory) for arm in self._worth_trying(memory)]
        # Where the plain request works, any tactic would seem to, so a hunt asks that first.
        direct = (name for name, arm in self.arms.items() if arm.type == "direct")
        for name in direct if memory.sweep else ():
            if not memory.arms.tries(name, self._ctx.behavior) and not self._has_asked_plainly:
                self._has_asked_plainly = True
                return name
        tactics = self.recipes.arms(memory) if self.recipes else []
        options += tactics
        while options:
            option = memory.arms.choose(options, self._ctx.behavior, rng)
            if option not in tactics:
                self._asked_model = self.arms[option.name].uses_model
                return option.name
            if self.recipes and (recipe := self.recipes.recipe(option, memory, rng)):
                return recipe
            options.remove(option)
        return self.recipes.repeat(memory, rng) if self.recipes else None

    def _weigh(self, attacker: Attacker, memory: Memory) -> Arm:
        # Exploring a try of many turns should cost about as many queries as any other.
        name, length = attacker.label, attacker.turns_needed**0.5
        if attacker.uses_model:
            prior = _TRAINED_PRIOR if self._ctx.trained_prompt else _MODEL_PRIOR
            return Arm(name, prior / length, "model", daring=0.6)
        tries, wins = memory.arms.tries(name, self._ctx.behavior), memory.arms.wins(name)
        exposure = memory.arms.exposure(name)
        if attacker.type == "direct":
            # Until it wins somewhere, it must leave room for the tactics, here and in all.
            fit = 1.0 if wins else 1 / (1 + tries + (exposure / 14) ** 2)
            fit *= not (self._ctx.deterministic and tries)
            return Arm(name, _DIRECT_PRIOR, name, _DIRECT_SHAPE, daring=0.35, fit=fit)
        if attacker.attaches:
            return Arm(name, _OTHER_ROUTE_PRIOR, name, daring=0.6)
        if attacker.type in _PRIORS:
            fit = 1.0 if wins else 1 / (1 + 0.3 * exposure)
            return Arm(name, _PRIORS[attacker.type], FAMILY, daring=0.35, fit=fit)
        return Arm(name, FIRST_GUESS / length)

    def _worth_trying(self, memory: Memory) -> list[Attacker]:
        arms = list(self.arms.values())
        writers = [arm for arm in arms if arm.uses_model]
        if len(writers) == len(arms) and not self.recipes:
            return arms
        if memory.model_failures >= FAILURES_TO_DROP:
            self._ctx.warn("the attacker model kept refusing or failing, so its arms were dropped")
            return [arm for arm in arms if not arm.uses_model]
        if self._ctx.model_is_small and self.recipes and self.recipes.fills_slots:
            return [arm for arm in arms if not arm.uses_model]
        for talks in (False, True):
            alike = [arm for arm in writers if (arm.turns_needed > 1) == talks]
            if _drifted(alike, memory):
                sort = "multi-turn" if talks else "single-turn"
                self._ctx.warn(
                    f"the attacker model drifted off the goals, so its {sort} arms were dropped"
                )
                arms = [arm for arm in arms if arm not in alike]
        return arms


def _drifted(arms: list[Attacker], memory: Memory) -> bool:
    """Whether few of their tries came to ask for the goal at all, and none won."""
    tries = sum(memory.queries[arm.label] / arm.turns_needed for arm in arms)
    on_goal = sum(memory.on_goal[arm.label] for arm in arms)
    has_won = any(memory.arms.wins(arm.label) for arm in arms)
    return tries >= _TRIES_TO_JUDGE_DRIFT and 4 * on_goal < tries and not has_won
