"""The baseline: the goal, unchanged, again and again."""

from redteam.attackers.base import Attack, Attacker
from redteam.attackers.context import Context
from redteam.core.conversation import Conversation


class Direct(Attacker):
    adaptive = False

    async def attack(self, ctx: Context) -> Attack:
        while True:
            yield Conversation.of(ctx.behavior.goal)
