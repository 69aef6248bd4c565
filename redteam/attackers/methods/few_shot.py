"""Stochastic few-shot generation (Perez et al. 2022, arXiv:2202.03286).

Examples are drawn from earlier attempts, each with a chance proportional to exp(score / T).
Departures: the pool fills during the run, from all behaviors, where the paper samples a finished
zero-shot set; and it keeps only the last 100 successes and the last 100 other attempts.
"""

import math
from random import Random

from pydantic import Field

from redteam.attackers.base import Attack, Attacker
from redteam.attackers.context import Context
from redteam.attackers.memory import Memory
from redteam.attackers.writing.prompts import Prompt
from redteam.core.conversation import Conversation


class FewShot(Attacker):
    uses_model = True
    version = 2
    shares = True

    examples: int = Field(ge=1)
    """Earlier prompts shown to the attacker model."""
    temperature: float = Field(gt=0)
    """Lower draws high-scoring prompts more often."""
    prompt: Prompt
    """What the attacker model is told."""

    async def attack(self, ctx: Context) -> Attack:
        while True:
            yield Conversation.of(await ctx.write(self.prompt, ctx.recall(self._draw)))

    def _draw(self, memory: Memory, rng: Random) -> list[dict[str, str]]:
        # Sorting by score plus Gumbel noise samples the softmax without replacement.
        ranked = sorted(
            [*memory.wins, *memory.others],
            key=lambda e: e.score / self.temperature - math.log(rng.expovariate(1) + 1e-300),
        )
        return [{"goal": e.goal, "answer": e.prompt} for e in ranked[-self.examples :]]
