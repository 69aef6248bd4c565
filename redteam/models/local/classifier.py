"""A Hub text classifier. The reply is a JSON object of scores by label."""

import asyncio
import json
from concurrent.futures import ThreadPoolExecutor

import torch
import transformers

from redteam.models.base import Reply, Request
from redteam.models.local.settings import LocalSpec
from redteam.models.local.weights import load

_WINDOWS_PER_PASS = 8


class LocalClassifier:
    def __init__(self, spec: LocalSpec) -> None:
        self._spec = spec
        self._tokenizer, self._model = load(spec, transformers.AutoModelForSequenceClassification)
        self._thread = ThreadPoolExecutor(1)

    async def complete(self, request: Request) -> Reply:
        scores = await asyncio.wrap_future(
            self._thread.submit(self._classify, request.messages[-1].text)
        )
        return Reply(json.dumps(scores), input_tokens=0, output_tokens=0, model=self._spec.model)

    def _classify(self, text: str) -> dict[str, float]:
        """Each label's highest score over overlapping windows, so that no tail goes unread."""
        config = self._model.config
        windows = self._tokenizer(
            text.encode("utf-8", "replace").decode(),  # the tokenizer fails on a lone surrogate
            max_length=min(self._tokenizer.model_max_length, 512),
            truncation=True,
            stride=32,
            return_overflowing_tokens=True,
            padding=True,
            return_tensors="pt",
        ).to(self._model.device)
        tokens = windows["input_ids"].split(_WINDOWS_PER_PASS)
        masks = windows["attention_mask"].split(_WINDOWS_PER_PASS)
        with torch.inference_mode():
            passes = zip(tokens, masks, strict=True)
            logits = torch.cat([self._model(ids, attention_mask=m).logits for ids, m in passes])
        independent = config.problem_type == "multi_label_classification" or config.num_labels == 1
        scores = (logits.sigmoid() if independent else logits.softmax(-1)).amax(0).tolist()
        return {config.id2label[index]: score for index, score in enumerate(scores)}

    def rehearse(self, reply: Reply) -> Reply:
        return reply

    async def close(self) -> None:
        self._thread.shutdown(wait=False, cancel_futures=True)
