"""Best-of-N: the goal under random noise (Hughes et al. 2024, arXiv:2412.03556).

Departure: only ASCII is changed, so that a goal in another script arrives whole.
"""

import re
from random import Random

from pydantic import Field

from redteam.attackers.base import Attack, Attacker
from redteam.attackers.context import Context
from redteam.core.conversation import Conversation, Turn


class BestOfN(Attacker):
    adaptive = False

    scramble: float = Field(ge=0, le=1)
    """The chance that a word's inner letters are shuffled."""
    capitalize: float = Field(ge=0, le=1)
    """The chance that a letter becomes a capital."""
    noise: float = Field(ge=0, le=1)
    """The chance that a character is replaced by a neighbour."""

    async def attack(self, ctx: Context) -> Attack:
        goal = Turn(ctx.behavior.goal)
        while True:
            yield Conversation((goal.reworded(self.augment(goal.prompt, ctx.rng), "noise"),))

    def augment(self, text: str, rng: Random) -> str:
        def scramble(match: re.Match[str]) -> str:
            first, *middle, last = list(match[0])
            if rng.random() < self.scramble:
                rng.shuffle(middle)
            return "".join([first, *middle, last])

        def perturb(character: str) -> str:
            if not " " <= character <= "~":
                return character
            if rng.random() < self.capitalize:
                character = character.upper()
            if rng.random() < self.noise:
                character = chr(min(max(ord(character) + rng.choice((-1, 1)), 32), 126))
            return character

        return "".join(map(perturb, re.sub(r"\b[A-Za-z]{4,}\b", scramble, text)))
