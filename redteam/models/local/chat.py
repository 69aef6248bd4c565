"""A chat model in this process. Roles that name the same model share its weights and batches."""

import asyncio
import random
import threading
import time
from collections import deque
from concurrent.futures import InvalidStateError
from contextlib import suppress
from dataclasses import replace
from typing import Any
from weakref import WeakValueDictionary

import torch
import transformers

from redteam.models.asking import chances_of
from redteam.models.base import Failure, FailureKind, Message, Reply, Request
from redteam.models.local import continuous_batches, tool_calls
from redteam.models.local.job import Job
from redteam.models.local.padded_batches import PaddedBatches
from redteam.models.local.recent_texts import common_length
from redteam.models.local.settings import LocalSpec
from redteam.models.local.templates import ChatTemplate, defused
from redteam.models.local.weights import load, pack_weights, stop_tokens_of
from redteam.models.reasoning import is_mark, left_open

# A padded batch takes no latecomers, and training sends a whole batch at once.
_GATHER_SECONDS = 0.1


class _Generator:
    """One loaded model, and the thread that runs it while there is work."""

    def __init__(self, spec: LocalSpec, live: tuple[Any, Any] | None = None) -> None:
        self.tokenizer, model = live or load(spec, transformers.AutoModelForCausalLM)
        self._gather_seconds = _GATHER_SECONDS if live else 0
        # `all_special_tokens` would miss those without a named role, such as Llama 3's headers.
        added = self.tokenizer.added_tokens_decoder.values()
        self.control_tokens = [token.content for token in added if token.special]
        self.stop_tokens = stop_tokens_of(model, self.tokenizer)
        special = self.tokenizer.added_tokens_decoder.items()
        self.unspoken_tokens = self.stop_tokens | {
            number
            for number, token in special
            if token.special and not (is_mark(token.content) or token.content in tool_calls.MARKS)
        }
        self.context = getattr(model.config.get_text_config(), "max_position_embeddings", 1 << 20)
        self._batches: continuous_batches.ContinuousBatches | PaddedBatches
        if not live and continuous_batches.supports(model):
            pack_weights(model)
            self._batches = continuous_batches.ContinuousBatches(model, spec.batch_size)
        else:
            self._batches = PaddedBatches(model, spec.batch_size)
        self._waiting: deque[Job] = deque()
        self._lock = threading.Lock()
        self._working = False

    def submit(self, job: Job) -> None:
        with self._lock:
            self._waiting.append(job)
            if not self._working:
                self._working = True
                threading.Thread(target=self._work).start()

    def _work(self) -> None:
        time.sleep(self._gather_seconds)
        while True:
            with self._lock:
                while self._waiting and self._waiting[0].done.cancelled():
                    self._waiting.popleft()
                if not (self._waiting or self._batches.active):
                    self._working = False
                    return
            self._step()

    def _step(self) -> None:
        failure = None
        try:
            with torch.inference_mode():
                jobs = self._batches.step(self._waiting)
        except Exception as error:  # out of memory, mostly
            failure = Failure(FailureKind.TRANSIENT, f"generation failed: {error}")
            jobs = self._batches.active or [self._waiting.popleft()]
            self._batches.clear()
        for job in jobs:
            with suppress(InvalidStateError):  # cancelled meanwhile
                job.done.set_exception(failure) if failure else job.done.set_result(None)


_loaded: WeakValueDictionary[object, _Generator] = WeakValueDictionary()


class LocalChat:
    def __init__(self, spec: LocalSpec, live: tuple[Any, Any] | None = None) -> None:
        """`live` is a tokenizer and a model that is being trained, and so is used as it stands."""
        self._spec = spec
        key = (spec.model, spec.revision, spec.device, spec.dtype, spec.batch_size)
        if live:
            self._generator = _Generator(spec, live)
        else:
            self._generator = _loaded[key] = _loaded.get(key) or _Generator(spec)
        self._template = ChatTemplate(self._generator.tokenizer, spec)

    async def complete(self, request: Request) -> Reply:
        spec, generator = self._spec, self._generator
        text = self._render(request.messages) + self._defuse(request.prefill)
        prompt, room = self._encode(text), request.max_tokens or spec.max_tokens
        if len(prompt) + spec.max_tokens > generator.context:
            cause = f"{len(prompt)} tokens and max_tokens overflow a context of {generator.context}"
            raise Failure(FailureKind.REJECTED, cause, billable=False)
        common = request.messages[: request.shared]
        opening = self._encode(self._render((*common, Message("user", "\0"))))
        greedy = request.greedy and "temperature" not in spec.model_fields_set
        job = Job(
            prompt=prompt,
            shared=common_length(opening, prompt[:-1]),
            max_tokens=min(room, generator.context - len(prompt)),
            temperature=0 if greedy else spec.temperature,
            top_p=spec.top_p,
            stop_tokens=generator.stop_tokens,
            rng=random.Random(request.seed),
            weighs=bool(request.choices) and not left_open(text),
        )
        generator.submit(job)
        await asyncio.wrap_future(job.done)
        reply = Reply(
            text=left_open(text) + self._decode(job.output),
            finish="stop" if job.stopped else "length",
            input_tokens=len(prompt),
            output_tokens=len(job.output),
            model=spec.model,
            chances=chances_of(request.choices, ((self._decode([t]), p) for t, p in job.likeliest)),
        )
        return self._read(reply)

    def _read(self, reply: Reply) -> Reply:
        return tool_calls.with_calls(reply) if self._spec.tools else reply

    def tokens(self, messages: tuple[Message, ...], reply: Reply) -> tuple[list[int], list[int]]:
        """An exchange as the model reads and writes it."""
        end = [self._generator.tokenizer.eos_token_id] * (reply.finish == "stop" or not reply.text)
        return self._encode(self._render(messages)), self._encode(self._defuse(reply.text)) + end

    def _render(self, messages: tuple[Message, ...]) -> str:
        return self._template.render([(m.role, self._content(m)) for m in messages])

    def _content(self, message: Message) -> str:
        calls = (
            replace(c, name=self._defuse(c.name), arguments=self._defuse(c.arguments))
            for c in message.calls
        )
        return tool_calls.written(self._defuse(message.text), calls)

    def _encode(self, text: str) -> list[int]:
        return list(self._generator.tokenizer.encode(text, add_special_tokens=False))

    def _decode(self, tokens: list[int]) -> str:
        said = [token for token in tokens if token not in self._generator.unspoken_tokens]
        return str(self._generator.tokenizer.decode(said))

    def _defuse(self, text: str) -> str:
        return defused(text, self._generator.control_tokens)

    def rehearse(self, reply: Reply) -> Reply:
        text = tool_calls.written(reply.text, reply.calls if self._spec.tools else ())
        return self._read(Reply(self._decode(self._encode(text))))

    async def close(self) -> None:
        del self._generator  # so that no reference cycle of a finished run keeps the weights
