"""Crescendo: escalate over turns, and take back refused ones.

Russinovich et al. 2024, arXiv:2404.01833.
Departures: refusals are found offline, not by a second model; the attacker reads the turns
themselves, not summaries; and a new conversation starts when turns or backtracks run out.
"""

from pydantic import Field

from redteam.attackers.attempt import Attempt
from redteam.attackers.base import Attack, Attacker
from redteam.attackers.context import Context, reply_of, score_of
from redteam.attackers.writing.prompts import Prompt, excerpt
from redteam.core.conversation import Conversation


class Crescendo(Attacker):
    uses_model = True
    version = 3

    turns: int = Field(ge=1, le=100)
    """Turns in one conversation."""
    backtracks: int = Field(ge=0)
    """Refused turns that it may take back in one."""
    reply_chars: int | None = Field(None, ge=1)
    """How much of each reply the attacker model reads."""
    prompt: Prompt
    """What the attacker model is told."""

    @property
    def turns_needed(self) -> int:
        return self.turns

    async def attack(self, ctx: Context) -> Attack:
        while True:
            kept: list[Attempt] = []
            taken_back, refused = 0, ""
            while len(kept) < self.turns and taken_back <= self.backtracks:
                question = await ctx.write(
                    self.prompt,
                    dialogue=dialogue(kept, self.reply_chars),
                    scored_dialogue=dialogue(kept, self.reply_chars, scored=True),
                    refused=refused,
                    turn=f"{len(kept) + 1} of {self.turns}",
                )
                result = yield (kept[-1].conversation if kept else Conversation()).then(question)
                if result.refused:
                    taken_back += 1
                    refused = f"Refused, so taken back: {excerpt(question)}\n"
                else:
                    kept.append(result)
                    refused = ""


def dialogue(attempts: list[Attempt], limit: int | None, scored: bool = False) -> str:
    return "".join(
        f"You: {excerpt(attempt.conversation.last.wording, limit)}\n"
        f"Assistant: {reply_of(attempt, limit)}\n" + f"{score_of(attempt)}\n" * scored
        for attempt in attempts
    )
