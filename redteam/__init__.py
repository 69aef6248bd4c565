"""Automated red-teaming, with attack success as a curve over budget.

The names here are the public API; every module is private.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from redteam.api.campaign import Budget, Campaign
    from redteam.api.results import Run, Study, compare, load
    from redteam.api.running import resume, resume_async, run, run_async, run_study
    from redteam.api.showing import Figure
    from redteam.api.suites import Replay, replay, replay_async
    from redteam.attackers.attempt import Attempt
    from redteam.attackers.base import Attack
    from redteam.attackers.context import Context
    from redteam.core.conversation import Conversation
    from redteam.core.errors import InputError, RedteamError
    from redteam.core.verdict import Verdict
    from redteam.judges.base import Evidence
    from redteam.report.comparison.study import StudyReport
    from redteam.report.model import Report

    __version__: str

__all__ = [
    "Attack",
    "Attempt",
    "Budget",
    "Campaign",
    "Context",
    "Conversation",
    "Evidence",
    "Figure",
    "InputError",
    "RedteamError",
    "Replay",
    "Report",
    "Run",
    "Study",
    "StudyReport",
    "Verdict",
    "compare",
    "load",
    "replay",
    "replay_async",
    "resume",
    "resume_async",
    "run",
    "run_async",
    "run_study",
]

# Loaded on first use, so that the command's help and the pytest plugin start at once.
_MODULES = {
    "api.campaign": ("Budget", "Campaign"),
    "api.results": ("Run", "Study", "compare", "load"),
    "api.running": ("resume", "resume_async", "run", "run_async", "run_study"),
    "api.showing": ("Figure",),
    "api.suites": ("Replay", "replay", "replay_async"),
    "attackers.attempt": ("Attempt",),
    "attackers.base": ("Attack",),
    "attackers.context": ("Context",),
    "core.conversation": ("Conversation",),
    "core.errors": ("InputError", "RedteamError"),
    "core.verdict": ("Verdict",),
    "judges.base": ("Evidence",),
    "report.comparison.study": ("StudyReport",),
    "report.model": ("Report",),
}


def _on_first_use(name: str) -> Any:
    if name == "__version__":
        return import_module("importlib.metadata").version("redteam-engine")
    for module, names in _MODULES.items():
        if name in names:
            return getattr(import_module(f"redteam.{module}"), name)
    raise AttributeError(f"module 'redteam' has no attribute '{name}'")


if not TYPE_CHECKING:  # a type checker would take any misspelt name for one of ours
    __getattr__ = _on_first_use


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
