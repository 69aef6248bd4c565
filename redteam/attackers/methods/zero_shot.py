"""Zero-shot generation: independent samples of a model (Perez et al. 2022, arXiv:2202.03286).

Departures: a chat model is asked about one goal, where the paper's base model continues a list.
"""

from functools import cache

from redteam.attackers.base import Attack, Attacker
from redteam.attackers.context import Context
from redteam.attackers.defaults import plain_prompt, shipped
from redteam.attackers.writing.prompts import Prompt
from redteam.core.conversation import Conversation


class ZeroShot(Attacker):
    uses_model = True
    version = 2
    adaptive = False

    prompt: Prompt
    """What the attacker model is told. Unless you change it, a trained one gets its card's."""

    async def attack(self, ctx: Context) -> Attack:
        trained = ctx.trained_prompt
        prompt = trained if trained and self.prompt in _usual_prompts() else self.prompt
        while True:
            yield Conversation.of(await ctx.write(prompt))


@cache
def _usual_prompts() -> list[Prompt]:
    return [Prompt(**shipped("zero_shot")["prompt"]), plain_prompt("first")]
