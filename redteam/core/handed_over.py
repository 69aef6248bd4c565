"""Functions that a Python program handed over themselves, where a campaign file would name them.

Each gets a name that can be stored. Two runs may use one name for two functions, so a name holds
only within the call of the API that gave it.
"""

from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass

# In place of the module, for a function that cannot be imported. No module can have this name.
IN_MEMORY = "in-memory"


@dataclass(frozen=True)
class HandedOver:
    function: Callable[..., object]
    # Of its code and of the values that it reads.
    fingerprint: str
    is_judge: bool


_NOW: ContextVar[Mapping[str, HandedOver]] = ContextVar("handed_over")


def handed_over(name: str) -> HandedOver | None:
    return _NOW.get({}).get(name)


def is_in_memory(name: str) -> bool:
    return name.startswith(f"{IN_MEMORY}:")


def may_judge_a_suite(name: str) -> bool:
    """Whether it imports nothing, and can reach only what the user handed over for judging."""
    return given.is_judge if (given := handed_over(name)) else is_in_memory(name)


@contextmanager
def handing_over(functions: Mapping[str, HandedOver]) -> Iterator[None]:
    token = _NOW.set(functions)
    try:
        yield
    finally:
        _NOW.reset(token)
