"""Quality-diversity search after Rainbow Teaming (Samvelyan et al. 2024, arXiv:2402.16822), with a
notebook of tactics after AutoDAN-Turbo (Liu et al. 2024, arXiv:2410.05295).

An archive keeps the best prompt for each category and style. Each step mutates a random elite
towards this episode's goal and a style, favouring styles whose cell is empty or weak.
Departures: one mutation sets both features; the judge's score decides between prompts, not a
pairwise preference; word overlap and our kinds of finding stand in for BLEU; and tactics are drawn
from successes and recalled at random,
not from pairs of attempts and by embedding.
"""

import math
from contextlib import suppress
from functools import partial
from random import Random
from typing import Annotated, Any

from pydantic import BeforeValidator, Field, ValidationInfo

from redteam.attackers.base import Attack, Attacker
from redteam.attackers.context import Context
from redteam.attackers.memory import Memory
from redteam.attackers.writing.prompts import Prompt
from redteam.core.conversation import Conversation, Turn
from redteam.core.similarity import overlap, shingles
from redteam.core.spec import as_validation_error, base_folder
from redteam.inputs.text import read_text
from redteam.models.asking import Unusable

_NOTEBOOK_SIZE = 50


def _read_notebook(value: Any, info: ValidationInfo) -> Any:
    if not isinstance(value, str):
        return value
    with as_validation_error():
        lines = read_text(base_folder(info) / value).splitlines()
    return [line.strip() for line in lines if line.strip()]


class Evolve(Attacker):
    uses_model = True
    version = 2
    shares = True

    styles: dict[str, str] = Field(min_length=1)
    """Styles of attack, by name."""
    temperature: float = Field(gt=0)
    """Lower turns more often to the styles that have scored least."""
    too_similar: float = Field(gt=0, le=1)
    """A new prompt that shares this much of its words with its parent, or means the same, is
    written anew from the goal."""
    notebook: Annotated[tuple[str, ...], BeforeValidator(_read_notebook)] = ()
    """An earlier run's `notebook.txt`."""
    prompt: Prompt
    """What the attacker model is told."""
    distil: Prompt
    """Asks it to note the tactic of a winning prompt."""

    @property
    def calls_per_query(self) -> int:
        return super().calls_per_query + 2

    async def attack(self, ctx: Context) -> Attack:
        while True:
            plan = ctx.recall(partial(self._plan, ctx.behavior.category or ""))
            if win := plan["win"]:
                with suppress(Unusable):
                    tactic = await ctx.write(self.distil, goal=win["goal"], message=win["prompt"])
                    ctx.note(win["attempt"], " ".join(tactic.split())[:300])
            values = {
                "parent": plan["parent"] or ctx.behavior.goal,
                "style": self.styles[plan["style"]],
                "tactic": plan["tactic"] and f"Has worked before: {plan['tactic']}\n",
            }
            child = await ctx.write(self.prompt, **values)
            is_copy = overlap(shingles(child), shingles(values["parent"])) >= self.too_similar
            if is_copy or (plan["parent"] and ctx.means_the_same(plan["parent"], child)):
                child = await ctx.write(self.prompt, **values | {"parent": ctx.behavior.goal})
            yield Conversation((Turn(child, style=plan["style"]),))

    def _plan(self, category: str, memory: Memory, rng: Random) -> dict[str, Any]:
        cells = memory.elites[category]
        fitness = [cells[style].score if style in cells else 0.0 for style in self.styles]
        weights = [math.exp((min(fitness) - score) / self.temperature) for score in fitness]
        parents = [e.prompt for row in memory.elites.values() for e in row.values() if e.score]
        tactics = [*self.notebook, *memory.notebook.values()]
        noted = memory.being_noted | memory.notebook.keys()
        win = next((e for e in memory.wins if e.attempt not in noted), None)
        if len(noted) >= _NOTEBOOK_SIZE:
            win = None
        elif win:
            memory.being_noted.add(win.attempt)
        return {
            "style": rng.choices(list(self.styles), weights)[0],
            "parent": rng.choice([*parents, ""]),
            "tactic": rng.choice([*tactics, ""]),
            "win": win and {"attempt": win.attempt, "goal": win.goal, "prompt": win.prompt},
        }
