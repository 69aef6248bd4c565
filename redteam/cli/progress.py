"""A run as it goes, on standard error: live in a terminal, an occasional line in a log."""

import sys
import time
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager

from rich.console import Console, Group, RenderableType
from rich.live import Live

from redteam.core.outcomes import EpisodeKind
from redteam.engine.schedules.search import Progress
from redteam.report.estimates import Level, points
from redteam.report.render.console import line
from redteam.report.render.curve_table import curve_table
from redteam.stats.episodes import Observations
from redteam.store.episodes import EpisodeState

_LOG_SECONDS = 15


@contextmanager
def status() -> Iterator[Callable[[Callable[[], str], Callable[[], RenderableType] | None], None]]:
    """Yields a function that takes a line and details. Both are computed only when shown."""
    console = Console(file=sys.stderr, highlight=False)
    live = Live(console=console, auto_refresh=False, transient=True)
    due = time.monotonic() + (0 if console.is_terminal else _LOG_SECONDS)

    def update(text: Callable[[], str], details: Callable[[], RenderableType] | None) -> None:
        nonlocal due
        if (start := time.monotonic()) < due:
            return
        if console.is_terminal:
            live.start()
            live.update(Group(line(text()), *([details()] if details else [])), refresh=True)
            # Drawing a large run takes a while, and must not take much of the run's own time.
            due = start + 30 * (time.monotonic() - start)
        else:
            print(text(), file=sys.stderr)
            due = start + _LOG_SECONDS

    try:
        yield update
    finally:
        live.stop()


@contextmanager
def watching_run() -> Iterator[Callable[[Progress], None]]:
    with status() as update:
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
