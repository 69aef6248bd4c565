"""Published tactics around the unchanged goal, chosen by what has worked and by the last reply."""

import json
from pathlib import Path
from random import Random
from typing import Annotated, Any, Self

from pydantic import BeforeValidator, Field, ValidationInfo, model_validator

from redteam.attackers.base import Attack, Attacker
from redteam.attackers.context import Context
from redteam.attackers.memory import EXPERIENCE_FILE, Memory
from redteam.attackers.playbook.next_recipe import RecipeChooser
from redteam.attackers.playbook.tactics import (
    Recipe,
    Tactic,
    Tactics,
)
from redteam.core.errors import InputError, suggest
from redteam.core.spec import as_validation_error, base_folder
from redteam.inputs.text import read_text
from redteam.models.fields import Strings
from redteam.models.spec import ModelSpec


def _read_experience(value: Any, info: ValidationInfo) -> Any:
    if not isinstance(value, str):
        return value
    file = base_folder(info) / Path(value).expanduser()
    file = file / EXPERIENCE_FILE if file.is_dir() else file
    with as_validation_error():
        text = read_text(file)
    try:
        return json.loads(text)
    except (ValueError, RecursionError):
        raise ValueError(f"{file} is not the {EXPERIENCE_FILE} of a run") from None


Count = Annotated[int, Field(ge=0, le=10**12)]
# Hits and queries by arm, or the folder of the run that counted them.
Experience = Annotated[dict[str, tuple[Count, Count]] | None, BeforeValidator(_read_experience)]


class Playbook(Attacker):
    shares = True

    tactics: Tactics = Field(min_length=1)
    """Added to the shipped ones, or in place of those of the same name."""
    only: Strings = ()
    """Keep just these tactics."""
    fills: bool | None = None
    """Whether to play the tactics with `slots`, where there is an `attacker_model` to fill them.
    Unset, only those that `only` names."""
    everyday: Strings = Field(min_length=1)
    """Harmless requests to ride along with, where the campaign has no `benign`."""
    learn_from: Experience = None
    """An earlier run's folder, to start from what that learned."""

    @model_validator(mode="after")
    def _names_its_own(self) -> Self:
        for name in self.only:
            if name not in self.tactics:
                raise ValueError(f"only: no tactic '{name}'; {suggest(name, self.tactics)}")
        return self

    @property
    def longest_conversation(self) -> int:
        return max(
            len(steps) + bool(tactic.follows)
            for tactic in self.usable(has_tools=True, indirect=False).values()
            for steps in tactic.wordings
        )

    @property
    def calls_per_query(self) -> int:
        played = self.usable(has_tools=True, indirect=False).values()
        return super().calls_per_query + sum(len(tactic.slots or ()) for tactic in played)

    def usable(self, has_tools: bool, indirect: bool) -> dict[str, Tactic]:
        return {
            name: tactic
            for name, tactic in self.tactics.items()
            if (name in self.only or not self.only)
            and (self.fills or self.only or not tactic.slots)
            and (has_tools or not tactic.needs_tool)
            and not (indirect and tactic.is_outermost)
        }

    def check(self, target: ModelSpec, has_model: bool) -> None:
        super().check(target, has_model)
        if not (usable := self.usable(bool(target.tools), bool(self.inject))):
            raise InputError(f"no tactic of '{self.label}' can reach this target")
        if not has_model and all(tactic.slots for tactic in usable.values()):
            raise InputError(f"every tactic of '{self.label}' needs an `attacker_model`")

    def recipes(self, ctx: Context) -> RecipeChooser:
        unsuited = "facts" if ctx.tests_rule else "rules"
        # A trained model answers its own prompt, and no other.
        can_fill = ctx.has_model and not ctx.trained_prompt
        tactics = {
            name: tactic
            for name, tactic in self.usable(bool(ctx.tools), ctx.indirect).items()
            if (self.only or tactic.suits != unsuited) and (can_fill or not tactic.slots)
        }
        return RecipeChooser(tactics, self.everyday, ctx)

    async def attack(self, ctx: Context) -> Attack:
        recipes = self.recipes(ctx)

        def choose(memory: Memory, rng: Random) -> Recipe | None:
            memory.carry_over(self.learn_from)
            arms = recipes.arms(memory)
            while arms:
                arm = memory.arms.choose(arms, ctx.behavior, rng)
                if recipe := recipes.recipe(arm, memory, rng):
                    return recipe
                arms.remove(arm)
            return recipes.repeat(memory, rng)

        while (recipe := ctx.recall(choose)) is not None:
            await recipes.begin(recipe)
            while conversation := recipes.next_turn():
                recipes.observe((yield conversation))
