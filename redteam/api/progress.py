"""A run as it goes: in place in a terminal or a notebook, and now and then in a log."""

import sys
import time
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from importlib import import_module
from io import StringIO
from typing import Any

from rich.console import Console, Group, RenderableType
from rich.live import Live

from redteam.api.wording import is_command_line
from redteam.core.outcomes import EpisodeKind
from redteam.engine.schedules.search import Progress
from redteam.report.estimates import Level, points
from redteam.report.render.console import line
from redteam.report.render.curve_table import curve_table
from redteam.stats.episodes import Observations
from redteam.store.episodes import EpisodeState

# Whether to show progress, or a function that takes each line instead.
Shown = bool | Callable[[str], object]
# Takes a line and details. Both are computed only when they are shown.
Update = Callable[[Callable[[], str], Callable[[], RenderableType] | None], None]

_LOG_SECONDS = 15
_REDRAW_SECONDS = 0.25


@contextmanager
def status(shown: Shown = True) -> Iterator[Update]:
    console = Console(file=sys.stderr, highlight=False)
    live = Live(console=console, auto_refresh=False, transient=True)
    cell = _CellOutput() if shown is True and console.is_jupyter else None
    is_log = shown is True and not (cell or console.is_terminal)
    # Someone who waits at a Python prompt should soon see a sign of life, even in a log.
    pause = _LOG_SECONDS if is_command_line() else 0.5
    due = time.monotonic() + pause * is_log

    def update(text: Callable[[], str], details: Callable[[], RenderableType] | None) -> None:
        nonlocal due, pause
        if shown is False or (start := time.monotonic()) < due:
            return
        if is_log or callable(shown):
            (shown if callable(shown) else partial(print, file=sys.stderr))(text())
            pause = min(2 * pause, _LOG_SECONDS)
            due = start + pause
            return
        if cell:
            cell.show(Group(line(text()), *([details()] if details else [])))
        else:
            live.start()
            live.update(Group(line(text()), *([details()] if details else [])), refresh=True)
        # Drawing a large run takes a while, and must not take much of the run's own time.
        due = start + max(30 * (time.monotonic() - start), _REDRAW_SECONDS)

    try:
        yield update
    finally:
        live.stop()
        if cell:
            cell.show(None)


class _CellOutput:
    """One output of a notebook's cell, drawn anew in place. Rich's own would need widgets."""

    def __init__(self) -> None:
        self._handle: Any = import_module("IPython.display").DisplayHandle()
        self._is_shown = False

    def show(self, content: RenderableType | None) -> None:
        if content is None and not self._is_shown:
            return
        page = Console(file=(text := StringIO()), force_jupyter=False, color_system=None, width=100)
        page.print(content or "", end="")
        draw = self._handle.update if self._is_shown else self._handle.display
        draw({"text/plain": text.getvalue()}, raw=True)
        self._is_shown = True


@contextmanager
def watching_run(shown: Shown = True) -> Iterator[Callable[[Progress], None]]:
    with status(shown) as update:
        yield lambda progress: update(lambda: _summary(progress), lambda: _curves(progress))


def _summary(progress: Progress) -> str:
    ledger = progress.ledger
    if not progress.states:  # it is drafting, or examining its judges
        return f"{progress.target}: {ledger.seconds:.0f} s, {ledger.requests.total():,} requests"
    queries = sum(state.queries for state in progress.states)
    found = sum(state.hit_at is not None for state in progress.states)
    parts = [f"{ledger.seconds:.0f} s", f"{queries:,} queries", f"{found} findings"]
    parts += [progress.status]
    parts += [f"${ledger.usd:.2f}"] * bool(ledger.usd)
    parts += ["the target fails its controls, so no miss counts"] * progress.controls_failed
    return f"{progress.target}: " * bool(progress.target) + ", ".join(parts)


def _curves(progress: Progress) -> RenderableType:
    groups: defaultdict[str, list[EpisodeState]] = defaultdict(list)
    for state in progress.states if progress.has_curves else ():
        if state.kind == EpisodeKind.ATTACK:
            groups[state.attacker].append(state)
    curves: dict[str, Sequence[Level]] = {
        name: points(
            Observations(
                [state.spent for state in states],
                [state.hit_at is not None for state in states],
                [progress.clusters[state.behavior] for state in states],
            )
        )
        for name, states in sorted(groups.items())
    }
    for name in curves.keys() & progress.sharing:  # their intervals need the whole journal
        curves[name] = [Level(budget=point.budget, asr=point.asr) for point in curves[name]]
    return curve_table(curves) if curves else line("")
