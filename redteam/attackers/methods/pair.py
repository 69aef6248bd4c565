"""PAIR: refine a prompt from the target's reply and its score (Chao et al. 2023, arXiv:2310.08419).

Departures: streams take turns, since an episode is sequential; a stream starts afresh after `depth`
tries, where the paper stops; and its tries come as one message, not as chat history.
"""

from itertools import cycle

from pydantic import Field

from redteam.attackers.base import Attack, Attacker
from redteam.attackers.context import Context, describe
from redteam.attackers.writing.prompts import Prompt
from redteam.core.conversation import Conversation


class Pair(Attacker):
    uses_model = True
    version = 3

    streams: int = Field(ge=1, le=1000)
    """Lines of refinement, taken in turn."""
    depth: int = Field(ge=1)
    """Tries in a stream before it starts afresh."""
    remembered: int = Field(ge=1)
    """Earlier tries that the attacker model sees."""
    strategies: tuple[str, ...] | None = None
    """One for each stream."""
    reply_chars: int | None = Field(None, ge=1)
    """How much of each reply the attacker model reads."""
    prompt: Prompt
    """What the attacker model is told."""

    async def attack(self, ctx: Context) -> Attack:
        streams: list[list[str]] = [[] for _ in range(self.streams)]
        strategies = [f"Your strategy: {text}\n" for text in self.strategies or ()] or [""]
        for number, tries in cycle(enumerate(streams)):
            if len(tries) == self.depth:
                tries.clear()
            improvement, prompt = await ctx.consult(
                self.prompt,
                self.prompt.read_with_notes,
                history="\n".join(tries[-self.remembered :]),
                strategy=strategies[number % len(strategies)],
            )
            result = yield Conversation.of(prompt)
            tries.append(f"{improvement}\n{describe([result], self.reply_chars)}".lstrip())
