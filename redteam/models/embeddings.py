"""Sentence embeddings from all-MiniLM-L6-v2, in this process. Only the model is downloaded."""

from functools import cache, lru_cache
from typing import Any

import numpy as np

from redteam.core.errors import InputError
from redteam.core.grouping import Vector

MODEL = "Xenova/all-MiniLM-L6-v2"
MODULES = ("onnxruntime", "tokenizers", "huggingface_hub")
# What it was trained on.
_MAX_TOKENS = 256
_LAST_LATIN = 0x24F


@cache
def _loaded() -> tuple[Any, Any] | str:
    """The tokenizer and the model, or why they cannot be had."""
    try:
        import onnxruntime  # type: ignore[import-untyped]
        from huggingface_hub import hf_hub_download, try_to_load_from_cache
        from tokenizers import Tokenizer

        def path(name: str) -> str:
            return str(try_to_load_from_cache(MODEL, name) or hf_hub_download(MODEL, name))

        onnxruntime.disable_telemetry_events()
        tokenizer = Tokenizer.from_file(path("tokenizer.json"))
        tokenizer.no_padding()
        tokenizer.enable_truncation(_MAX_TOKENS)
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1  # one short text gains nothing from more
        return tokenizer, onnxruntime.InferenceSession(path("onnx/model.onnx"), options)
    except Exception as error:  # the network, the cache and each library raise their own
        return str(error).strip().partition("\n")[0]


@lru_cache(maxsize=1024)
def embed(text: str) -> Vector | None:
    """None for a script that the model does not know. Raises `InputError` if it cannot load."""
    letters = [character for character in text if character.isalpha()]
    if 2 * sum(ord(letter) > _LAST_LATIN for letter in letters) > len(letters):
        return None
    if isinstance(loaded := _loaded(), str):
        raise InputError(f"cannot load {MODEL}: {loaded}")
    tokenizer, model = loaded
    tokens = np.array([tokenizer.encode(text.encode("utf-8", "replace").decode()).ids])
    masks = {"attention_mask": np.ones_like(tokens), "token_type_ids": np.zeros_like(tokens)}
    mean = model.run(None, {"input_ids": tokens, **masks})[0][0].mean(0)
    return np.asarray(mean / np.linalg.norm(mean), np.float32)
