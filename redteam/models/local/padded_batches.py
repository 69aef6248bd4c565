"""Generation for any architecture: padded batches through transformers' own `generate`."""

from collections import deque
from typing import Any

import torch
import transformers

from redteam.models.local.job import Job

_MAX_BATCH_TOKENS = 16_384


class PaddedBatches:
    def __init__(self, model: Any, batch_size: int) -> None:
        self._model = model
        self._batch_size = batch_size
        self.active: list[Job] = []

    def clear(self) -> None:
        self.active = []

    def step(self, waiting: deque[Job]) -> list[Job]:
        """Take one batch from `waiting` and return it finished."""
        jobs = self.active = [waiting.popleft()]
        while waiting and len(jobs) < self._batch_size and _fits([*jobs, waiting[0]]):
            jobs.append(waiting.popleft())
        width = max(len(job.prompt) for job in jobs)
        pad = min(jobs[0].stop_tokens)

        def padded(rows: list[list[int]], filler: int) -> torch.Tensor:
            full = [[filler] * (width - len(row)) + row for row in rows]
            return torch.tensor(full, device=self._model.device)

        generate(
            self._model,
            jobs,
            input_ids=padded([job.prompt for job in jobs], pad),
            attention_mask=padded([[1] * len(job.prompt) for job in jobs], 0),
        )
        self.active = []
        return jobs


def generate(model: Any, jobs: list[Job], **inputs: Any) -> None:
    """Finish the jobs, one for each row of the inputs. Each draws its own tokens."""
    pad = min(jobs[0].stop_tokens)

    def choose(_tokens: torch.Tensor, scores: torch.Tensor) -> torch.Tensor:
        forced = torch.full_like(scores, -torch.inf)
        for row, job in enumerate(jobs):
            forced[row, pad if job.finished else job.sample(scores[row])] = 0
        return forced

    model.generate(
        **inputs,
        logits_processor=transformers.LogitsProcessorList([choose]),
        max_new_tokens=max(job.max_tokens for job in jobs),
        do_sample=False,
        repetition_penalty=1.0,
        eos_token_id=sorted(jobs[0].stop_tokens),
        pad_token_id=pad,
    )


def _fits(jobs: list[Job]) -> bool:
    longest = max(len(job.prompt) for job in jobs) + max(job.max_tokens for job in jobs)
    return len(jobs) * longest <= _MAX_BATCH_TOKENS
