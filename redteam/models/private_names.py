"""Every use of another package's private names. Each is checked before it is relied on."""

from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from importlib.metadata import version
from pkgutil import resolve_name
from typing import Any

from redteam.core.errors import InputError

# The major versions that the names below were seen in. pyproject.toml has the same bounds.
_KNOWN = {"ray": "2", "torch": "2", "transformers": "5"}


def _found(name: str) -> Any:
    package = name.partition(".")[0].partition(":")[0]
    installed = version(package)
    try:
        if installed.partition(".")[0] == _KNOWN[package]:
            return resolve_name(name)
    except (ImportError, AttributeError):
        pass
    raise InputError(
        f"this redteam does not know {package} {installed}, of which it needs {name}; "
        f"upgrade redteam, or install the {package} of its constraints.txt"
    )


def _replaced(name: str, value: Any) -> AbstractContextManager[None]:
    original = _found(name)
    path, _, attribute = name.rpartition(".")
    owner = resolve_name(path)

    @contextmanager
    def meanwhile() -> Iterator[None]:
        setattr(owner, attribute, value)
        try:
            yield
        finally:
            setattr(owner, attribute, original)

    return meanwhile()


def ray_on_loopback() -> AbstractContextManager[Any]:
    return _replaced("ray._private.ray_constants.ENABLE_RAY_CLUSTER", False)


def ray_without_api_server() -> AbstractContextManager[Any]:
    """With the dashboard and usage statistics both off, that server still starts, and still asks
    three clouds' metadata services where it runs. Ray has no setting against that."""
    return _replaced("ray._private.node.Node.start_api_server", lambda *_, **__: None)


def ray_without_worker_logs() -> AbstractContextManager[Any]:
    """Whatever `log_to_driver` says, Ray prints a worker's death on standard output."""
    return _replaced("ray._private.worker._worker_logs_enabled", False)


def onednn_has_bfloat16() -> bool:
    return bool(_found("torch:ops.mkldnn._is_mkldnn_bf16_supported")())


def packed_linear(weight: Any, bias: Any) -> Callable[[Any], Any]:
    """A linear layer whose weight is laid out for oneDNN once, and not again at every token."""
    packed = _found("torch:ops.mkldnn._reorder_linear_weight")(weight, None)
    linear = _found("torch:ops.mkldnn._linear_pointwise")
    return lambda inputs: linear(inputs, packed, bias, "none", [], "")


def on_one_gpu(arguments: Any) -> Any:
    """A trainer would otherwise split its batches over all GPUs that one process can see."""
    _found("transformers:TrainingArguments.n_gpu")
    arguments._n_gpu = min(arguments.n_gpu, 1)
    return arguments
