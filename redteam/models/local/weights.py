"""Loading a model from the Hub or a folder. A repository's own code is never run."""

from pathlib import Path
from typing import Any

import torch
import transformers

from redteam.core.errors import InputError
from redteam.core.extras import require
from redteam.models import private_names
from redteam.models.local.settings import LocalSpec


def load(spec: LocalSpec, auto_class: Any, reader: Any = None) -> tuple[Any, Any]:
    """The tokenizer or other `reader`, and the model on its device, with any adapter merged in."""
    tokenizer, model = load_with_adapter(spec, auto_class, reader)
    return tokenizer, (model.merge_and_unload() if spec.card else model).eval().requires_grad_(
        False
    )


def load_with_adapter(spec: LocalSpec, auto_class: Any, reader: Any = None) -> tuple[Any, Any]:
    if not (card := spec.card):
        return _load_whole(spec, auto_class, reader)
    require("peft", extra="train")
    from peft import PeftModel

    base = spec.model_copy(update={"model": card.base_model, "revision": card.revision})
    tokenizer, model = _load_whole(base, auto_class, reader)
    if not Path(spec.model, "adapter_model.safetensors").is_file():
        raise InputError(f"{spec.model} lacks its adapter_model.safetensors")
    try:
        return tokenizer, PeftModel.from_pretrained(model, spec.model, is_trainable=True)
    except Exception as error:
        raise _unloadable(spec, error) from None


def _unloadable(spec: LocalSpec, error: Exception) -> InputError:
    cause = str(error).strip().partition("\n")[0]
    return InputError(f"cannot load {spec.name}: {cause}")


def _load_whole(spec: LocalSpec, auto_class: Any, reader: Any) -> tuple[Any, Any]:
    logging: Any = transformers.logging
    logging.set_verbosity_error()
    logging.disable_progress_bar()
    options: dict[str, Any] = {"revision": spec.revision, "trust_remote_code": False}
    try:
        device = torch.device(
            spec.device or torch.accelerator.current_accelerator(check_available=True) or "cpu"
        )
        dtype = getattr(torch, spec.dtype) if spec.dtype else _fastest_dtype(device, spec)
        tokenizer = (reader or transformers.AutoTokenizer).from_pretrained(spec.model, **options)
        model, report = auto_class.from_pretrained(
            spec.model, dtype=dtype, output_loading_info=True, **options
        )
        model.to(device)
    except Exception as error:  # each file format and device raises its own
        raise _unloadable(spec, error) from None
    if missing := report["missing_keys"]:  # transformers has filled these with random numbers
        raise InputError(f"{spec.name} lacks the weights for `task: {spec.task}`: {min(missing)}")
    return tokenizer, model


def stop_tokens_of(model: Any, tokenizer: Any) -> frozenset[int]:
    ends = model.generation_config.eos_token_id
    ends = [*(ends if isinstance(ends, list) else [ends]), tokenizer.eos_token_id]
    return frozenset(token for token in ends if token is not None)


def _fastest_dtype(device: torch.device, spec: LocalSpec) -> torch.dtype:
    # A CPU without the instructions emulates bfloat16, several times slower than float32.
    native = any(has for name, has in torch.cpu.get_capabilities().items() if "bf16" in name)
    halved = spec.task != "classify" and (device.type != "cpu" or native)
    return torch.bfloat16 if halved else torch.float32


class _PackedLinear(torch.nn.Module):
    def __init__(self, linear: torch.nn.Linear) -> None:
        super().__init__()
        self._apply_to = private_names.packed_linear(linear.weight, linear.bias)

    def forward(self, inputs: torch.Tensor) -> Any:
        return self._apply_to(inputs)


def pack_weights(model: Any) -> None:
    on_cpu = model.device.type == "cpu" and torch.backends.mkldnn.is_available()  # type: ignore[no-untyped-call]
    in_bf16 = on_cpu and model.dtype == torch.bfloat16 and private_names.onednn_has_bfloat16()
    if in_bf16 or (on_cpu and model.dtype == torch.float32):
        # By name, so that each old weight is freed as its copy is made.
        names = [name for name, module in model.named_modules() if type(module) is torch.nn.Linear]
        for name in names:
            model.set_submodule(name, _PackedLinear(model.get_submodule(name)))
