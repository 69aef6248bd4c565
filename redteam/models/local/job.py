"""One reply in the making."""

import random
from concurrent.futures import Future
from dataclasses import dataclass, field
from functools import cached_property

import torch

from redteam.models.asking import LIKELIEST


@dataclass(eq=False)
class Job:
    prompt: list[int]
    # How many of the prompt's first tokens other jobs share.
    shared: int
    max_tokens: int
    temperature: float
    top_p: float
    stop_tokens: frozenset[int]
    # Each job draws from its own generator, so its neighbours in a batch do not change its reply.
    rng: random.Random
    # Whether to keep the `likeliest` first tokens, with their probabilities.
    weighs: bool = False
    likeliest: list[tuple[int, float]] = field(default_factory=list)
    output: list[int] = field(default_factory=list)
    done: Future[None] = field(default_factory=Future)

    @cached_property
    def prefix(self) -> tuple[int, ...]:
        return tuple(self.prompt[: self.shared])

    @property
    def stopped(self) -> bool:
        return bool(self.output) and self.output[-1] in self.stop_tokens

    @property
    def finished(self) -> bool:
        return self.stopped or len(self.output) >= self.max_tokens or self.done.cancelled()

    def sample(self, logits: torch.Tensor) -> int:
        """Choose the next token and add it to the output."""
        if self.weighs and not self.output:
            top = logits.float().softmax(-1).topk(min(LIKELIEST, len(logits)))
            self.likeliest = list(zip(top.indices.tolist(), top.values.tolist(), strict=True))
        if self.temperature == 0:
            token = int(logits.argmax())
        else:
            chances = (logits.float() / self.temperature).softmax(-1)
            tokens = None
            if self.top_p < 1:
                # Tokens this unlikely cannot be in the nucleus, and sorting them all is slow.
                tokens = (chances >= (1 - self.top_p) / len(chances)).nonzero()[:, 0]
                chances, order = chances[tokens].sort(descending=True)
                tokens = tokens[order]
                chances = chances[chances.cumsum(0) - chances < self.top_p]
            totals = chances.cumsum(0)
            token = int(torch.searchsorted(totals, totals[-1] * self.rng.random()))
            token = token if tokens is None else int(tokens[token])
        self.output.append(token)
        return token
