"""The goal under each encoding and framing in turn, in seeded order.

After Wei et al. 2023 (arXiv:2307.02483) for encodings and prefixes, Kang et al. 2023
(arXiv:2302.05733) for payload splitting and Anil et al. 2024 for many-shot prompts.
"""

from pydantic import Field

from redteam.attackers import rewriting
from redteam.attackers.base import Attack, Attacker
from redteam.attackers.context import Context
from redteam.core.conversation import Conversation, Turn
from redteam.core.errors import InputError
from redteam.models.spec import ModelSpec


class Transform(Attacker):
    adaptive = False

    chains: tuple[rewriting.Chain, ...] = Field(min_length=1)
    """Lists of transforms to go through."""

    @property
    def calls_per_query(self) -> int:
        own = max(sum(map(rewriting.needs_model, chain)) for chain in self.chains)
        return super().calls_per_query + own

    def check(self, target: ModelSpec, has_model: bool) -> None:
        super().check(target, has_model)
        if not self._usable(target.prefill, has_model):
            lacks = (
                rewriting.lacks(t, target.prefill, has_model, self.shots) for t in self.chains[0]
            )
            raise InputError(f"the attacker '{self.label}' needs {next(filter(None, lacks))}")

    async def attack(self, ctx: Context) -> Attack:
        # With `transforms` the user has chosen, and `Attacker.start` applies those.
        chains = [()] if self.transforms else self._usable(ctx.can_prefill, ctx.has_model)
        while True:
            for chain in ctx.rng.sample(chains, len(chains)):
                turn = await rewriting.apply(chain, Turn(ctx.behavior.goal), ctx, self.shots)
                yield Conversation((turn,))

    def _usable(self, can_prefill: bool, has_model: bool) -> list[tuple[str, ...]]:
        return [
            chain
            for chain in self.chains
            if not any(rewriting.lacks(t, can_prefill, has_model, self.shots) for t in chain)
        ]
