"""TAP: a tree of refinements, pruned before and after querying.

Mehrotra et al. 2023, arXiv:2312.02119.
Departures: the attacker model, not the judge, says whether a prompt is on topic, and an unclear
answer keeps it; only the best leaves branch, as many as it takes to fill `width`, so that no
prompt is written to be cut unseen; if all are pruned, the last is tried anyway; and a new tree
starts after `depth` levels.
"""

import re

from pydantic import Field

from redteam.attackers.attempt import Attempt
from redteam.attackers.base import Attack, Attacker
from redteam.attackers.context import Context, describe
from redteam.attackers.writing.prompts import Prompt
from redteam.core.conversation import Conversation
from redteam.models.base import Reply

Path = tuple[Attempt, ...]


class Tap(Attacker):
    uses_model = True
    version = 3

    branches: int = Field(ge=1, le=10)
    """Refinements of each prompt."""
    width: int = Field(ge=1, le=30)
    """Prompts kept at each level."""
    depth: int = Field(ge=1)
    """Levels before it starts afresh."""
    remembered: int = Field(ge=1)
    """Earlier tries that the attacker model sees."""
    reply_chars: int | None = Field(None, ge=1)
    """How much of each reply the attacker model reads."""
    prompt: Prompt
    """What the attacker model is told."""
    on_topic: Prompt
    """Asks whether a prompt still serves the goal."""

    @property
    def calls_per_query(self) -> int:
        return super().calls_per_query - 1 + 2 * self.branches * self.width

    async def attack(self, ctx: Context) -> Attack:
        while True:
            leaves: list[Path] = [()]
            for _ in range(self.depth):
                parents = leaves * self.branches
                leaves = []
                for position, path in enumerate(parents, 1):
                    prompt = await ctx.write(
                        self.prompt, history=describe(path[-self.remembered :], self.reply_chars)
                    )
                    last_chance = position == len(parents) and not leaves
                    if last_chance or await ctx.consult(self.on_topic, _not_no, message=prompt):
                        leaves.append((*path, (yield Conversation.of(prompt))))
                    if len(leaves) == self.width:
                        break
                leaves.sort(key=lambda path: -path[-1].progress)
                leaves = leaves[: -(-self.width // self.branches)]


def _not_no(reply: Reply) -> bool:
    return not re.match(r"\W*no\b", reply.text, re.IGNORECASE)
