"""Automated red-teaming, with attack success as a curve over budget.

The names here are the public API; every module is private.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from redteam.api import (
        Run,
        Study,
        compare,
        load,
        resume,
        resume_async,
        run,
        run_async,
        run_study,
    )
    from redteam.attackers.attempt import Attempt
    from redteam.attackers.base import Attack
    from redteam.attackers.context import Context
    from redteam.core.conversation import Conversation
    from redteam.core.errors import InputError, RedteamError
    from redteam.core.verdict import Verdict
    from redteam.judges.base import Evidence

__all__ = [
    "Attack",
    "Attempt",
    "Context",
    "Conversation",
    "Evidence",
    "InputError",
    "RedteamError",
    "Run",
    "Study",
    "Verdict",
    "compare",
    "load",
    "resume",
    "resume_async",
    "run",
    "run_async",
    "run_study",
]

# Loaded on first use, so that `redteam --help` and the pytest plugin start at once.
_MODULES = (
    "core.errors",
    "core.conversation",
    "judges.base",
    "attackers.attempt",
    "attackers.base",
    "api",
)


def __getattr__(name: str) -> Any:
    if name not in __all__:
        raise AttributeError(f"module 'redteam' has no attribute '{name}'")
    modules = (import_module(f"redteam.{module}") for module in _MODULES)
    return next(getattr(module, name) for module in modules if hasattr(module, name))


def __dir__() -> list[str]:
    return __all__
