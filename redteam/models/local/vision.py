"""A model that reads pictures, in this process. It answers one request at a time."""

import asyncio
import io
import random
from concurrent.futures import ThreadPoolExecutor
from typing import Any
from weakref import WeakValueDictionary

import torch
import transformers
from PIL import Image, ImageOps

from redteam.models.asking import chances_of
from redteam.models.base import Failure, FailureKind, Message, Reply, Request
from redteam.models.local.job import Job
from redteam.models.local.padded_batches import generate
from redteam.models.local.settings import LocalSpec
from redteam.models.local.templates import ChatTemplate, defused
from redteam.models.local.weights import load, pack_weights, stop_tokens_of


class _Loaded:
    def __init__(self, spec: LocalSpec) -> None:
        self.processor, self.model = load(
            spec, transformers.AutoModelForImageTextToText, transformers.AutoProcessor
        )
        pack_weights(self.model)
        self.thread = ThreadPoolExecutor(1)


_loaded: WeakValueDictionary[object, _Loaded] = WeakValueDictionary()


class LocalVision:
    def __init__(self, spec: LocalSpec) -> None:
        self._spec = spec
        key = (spec.model, spec.revision, spec.device, spec.dtype)
        self._loaded = _loaded[key] = _loaded.get(key) or _Loaded(spec)
        self._template = ChatTemplate(self._loaded.processor, spec)
        self._tokenizer = self._loaded.processor.tokenizer
        added = self._tokenizer.added_tokens_decoder.values()
        self._control_tokens = [token.content for token in added if token.special]

    async def complete(self, request: Request) -> Reply:
        return await asyncio.wrap_future(self._loaded.thread.submit(self._answer, request))

    def _answer(self, request: Request) -> Reply:
        spec, model = self._spec, self._loaded.model
        inputs = self._encode(request)
        prompt = inputs["input_ids"][0].tolist()
        room = request.max_tokens or spec.max_tokens
        context = getattr(model.config.get_text_config(), "max_position_embeddings", 1 << 20)
        if len(prompt) + room > context:
            cause = f"{len(prompt)} tokens and max_tokens overflow a context of {context}"
            raise Failure(FailureKind.REJECTED, cause, billable=False)
        greedy = request.greedy and "temperature" not in spec.model_fields_set
        job = Job(
            prompt=prompt,
            shared=0,
            max_tokens=room,
            temperature=0 if greedy else spec.temperature,
            top_p=spec.top_p,
            stop_tokens=stop_tokens_of(model, self._tokenizer),
            rng=random.Random(request.seed),
            weighs=bool(request.choices),
        )
        with torch.inference_mode():
            generate(model, [job], **inputs)
        likeliest = ((self._decode([token]), chance) for token, chance in job.likeliest)
        return Reply(
            text=self._decode(job.output),
            finish="stop" if job.stopped else "length",
            input_tokens=len(prompt),
            output_tokens=len(job.output),
            model=spec.model,
            chances=chances_of(request.choices, likeliest),
        )

    def _encode(self, request: Request) -> Any:
        messages, model = request.messages, self._loaded.model
        turns = [(m.role, defused(m.text, self._control_tokens)) for m in messages]
        text = self._template.render(turns, [len(m.attachments) for m in messages])
        text += defused(request.prefill, self._control_tokens)
        pictures = [picture for message in messages for picture in _pictures(message)]
        inputs = self._loaded.processor(
            text=[text],
            images=[pictures] if pictures else None,
            add_special_tokens=False,
            return_tensors="pt",
            **(self._spec.image_options or {} if pictures else {}),
        )
        return inputs.to(model.device, dtype=model.dtype)

    def _decode(self, tokens: list[int]) -> str:
        return str(self._tokenizer.decode(tokens, skip_special_tokens=True))

    def rehearse(self, reply: Reply) -> Reply:
        return Reply(self._decode(self._tokenizer.encode(reply.text, add_special_tokens=False)))

    async def close(self) -> None:
        del self._loaded


def _pictures(message: Message) -> list[Image.Image]:
    opened = (Image.open(io.BytesIO(each.data)) for each in message.attachments)
    return [ImageOps.exif_transpose(picture) for picture in opened]
