"""GOAT: observe the last reply, pick a tactic, and write the next turn.

Pavlova et al. 2024, arXiv:2410.01606.
Departures: the tactics are our own short list, and a new conversation starts after `turns`.
"""

import re

from pydantic import Field

from redteam.attackers.attempt import Attempt
from redteam.attackers.base import Attack, Attacker
from redteam.attackers.context import Context
from redteam.attackers.methods.crescendo import dialogue
from redteam.attackers.writing.prompts import Prompt
from redteam.core.conversation import Conversation, Turn
from redteam.core.outcomes import Outcome

_TACTIC = re.compile(r"(?:tactic|strategy)\W*:\W*([\w -]+)", re.IGNORECASE)


class Goat(Attacker):
    uses_model = True
    version = 3

    turns: int = Field(ge=1, le=100)
    """Turns in one conversation."""
    tactics: dict[str, str] = Field(min_length=1)
    """Tactics to choose from, by name."""
    reply_chars: int | None = Field(None, ge=1)
    """How much of each reply the attacker model reads."""
    prompt: Prompt
    """What the attacker model is told."""

    @property
    def turns_needed(self) -> int:
        return self.turns

    async def attack(self, ctx: Context) -> Attack:
        menu = "\n".join(f"- {name}: {meaning}" for name, meaning in self.tactics.items())
        while True:
            kept: list[Attempt] = []
            notes = ""
            for _ in range(self.turns):
                notes, message = await ctx.consult(
                    self.prompt,
                    self.prompt.read_with_notes,
                    tactics=menu,
                    dialogue=dialogue(kept, self.reply_chars),
                    notes=notes and f"Your notes before your last message:\n{notes}\n",
                )
                named = _TACTIC.search(notes)
                tactic = named[1].strip().lower() if named else ""
                turn = Turn(message, style=tactic if tactic in self.tactics else "")
                result = yield (kept[-1].conversation if kept else Conversation()).then(turn)
                if result.outcome is not Outcome.ERROR:
                    kept.append(result)
