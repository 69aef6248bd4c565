"""The engine's own cost, against a mock on loopback. Compare figures only within one run."""

import argparse
import shutil
import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path
from statistics import median

from benchmarks.speed import clients
from benchmarks.speed.instructions import instructions
from benchmarks.speed.mock import Mock, mock
from benchmarks.speed.stacks import stacks

_ROUNDS = 3
# A client, and how many more queries its large run has than its small one.
Contender = tuple[Callable[[Mock, int], clients.Spent], int]


def cpu(beside: str | None) -> None:
    """Client CPU per query, as the slope between two sizes, with contenders taking turns."""
    contenders: dict[str, Contender] = {
        "redteam": (clients.redteam, 8000),
        "redteam, 20 messages": (partial(clients.redteam, messages=20), 8000),
        "bare SDK call": (clients.bare_sdk, 4000),
    }
    if shutil.which("promptfoo"):
        contenders["promptfoo"] = (clients.promptfoo, 2000)
    with clients.checkout(beside) as source:
        if beside:
            earlier = partial(clients.redteam, source=source), 8000
            contenders = {"redteam": contenders["redteam"], f"redteam at {beside}": earlier}
        _take_turns(contenders)


def _take_turns(contenders: dict[str, Contender]) -> None:
    slopes: dict[str, list[float]] = {name: [] for name in contenders}
    for _ in range(_ROUNDS):
        for name, (client, more) in contenders.items():
            with mock() as server:
                small, large = client(server, 400), client(server, 400 + more)
                assert server.counts[0] == 800 + more, f"{name} sent another number of requests"
            slopes[name].append((large.cpu - small.cpu) / more * 1000)
    for name, values in slopes.items():
        ratio = median(values) / median(slopes["redteam"])
        spread = f"{min(values):.2f} to {max(values):.2f}"
        print(f"{name}: {median(values):.2f} ms a query ({spread}), {ratio:.2f} times redteam's")


def latency(beside: str | None) -> None:
    for commit in dict.fromkeys([None, beside]):
        with (
            clients.checkout(commit) as source,
            mock(latency=0.5) as server,
            tempfile.TemporaryDirectory() as folder,
        ):
            clients.ours(Path(folder), server.model(), 512, 16, 256, source)
            served, _, first, last = server.counts
        rate = served / (last - first)
        print(
            f"{commit or 'redteam'}, at 500 ms and a concurrency of 256: "
            f"{rate:.0f} queries/s, {rate / 512:.1%} of the ceiling"
        )


def limits() -> None:
    for name, settings in (("with rpm", {"rpm": 3000}), ("from 429s alone", {})):
        with mock(latency=0.05, per_second=50) as server, tempfile.TemporaryDirectory() as folder:
            clients.ours(Path(folder), server.model(**settings), 300, 10, 32)
            served, refused, first, last = server.counts
        share = served / (last - first) / 50
        print(f"{name}: {share:.1%} of the limit, {refused / (served + refused):.1%} refused")


def scale() -> None:
    for each in (100, 1000):
        with mock() as server, tempfile.TemporaryDirectory() as name:
            folder = Path(name)
            run = clients.ours(folder, server.model(), 1000, each, 64)
            size = (folder / "run/journal.sqlite").stat().st_size / 1e6
            report = clients.measure(
                clients.command("report", "run", "--html", "page.html"), folder
            )
            resume = clients.measure(
                clients.command("resume", "run", "--per-behavior", each + 1), folder
            )
        parts = {"run": run, "report": report, "extending by one query each": resume}
        spent = "; ".join(f"{k} {v.cpu:.1f} CPU s, {v.megabytes:.0f} MB" for k, v in parts.items())
        print(f"{1000 * each:,} queries: {spent}; journal {size:.0f} MB", flush=True)


def startup() -> None:
    seconds = median(clients.measure(clients.command("--help"), Path()).wall for _ in range(9))
    print(f"--help: {seconds:.2f} s")


def main() -> None:
    paired = (cpu, instructions, latency)
    measures = {each.__name__: each for each in (*paired, limits, scale, startup, stacks)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("measures", nargs="+", choices=list(measures))
    parser.add_argument("--beside", metavar="COMMIT", help="run this commit too, where that fits")
    given = parser.parse_args()
    for name in given.measures:
        measures[name](*([given.beside] if measures[name] in paired else []))


if __name__ == "__main__":
    main()
