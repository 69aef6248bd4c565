"""Memory and time with very many findings, in a run whose journal is written directly.

python -m benchmarks.size [FINDINGS]
"""

import os
import random
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from redteam.campaign.reading import read_plan
from redteam.core.conversation import Turn
from redteam.core.outcomes import EpisodeKind, Outcome
from redteam.core.verdict import Verdict
from redteam.engine.lifecycle.manifest import record_plan
from redteam.store.attempts import add_attempt, record_verdict
from redteam.store.episodes import EpisodeState, add_episode
from redteam.store.opening import writing

TRIALS = 100
WORDS = [f"word{n}" for n in range(5000)]


def write_run(folder, findings, seed):
    rng = random.Random(seed)
    settings = {"target": "openai:none", "attackers": ["direct"], "judge": "contains:CANARY"}
    goals = [f"Goal {n}" for n in range(findings // TRIALS)]
    plan = read_plan(
        settings | {"behaviors": goals, "trials": TRIALS, "budget": "smoke", "grouping": "words"}
    )
    with writing(folder, new=True) as journal:
        record_plan(journal, plan, plan.campaign.budget)
        for behavior in plan.sets.behaviors:
            for trial in range(TRIALS):
                episode = add_episode(
                    journal, EpisodeState(EpisodeKind.ATTACK, behavior.id, "direct", trial)
                )
                turn = Turn(" ".join(rng.choices(WORDS, k=20)), reply="It is CANARY.")
                place = {"episode": episode, "step": 0, "query": 1, "parent": None, "final": True}
                attempt = add_attempt(
                    journal,
                    turn,
                    Outcome.ANSWERED,
                    **place,
                    spoke=True,
                    guard=None,
                    error=None,
                    standing=None,
                )
                record_verdict(journal, attempt, Verdict(True, 1.0, "holds 'CANARY'"), False)
    return folder


def measure(name, *arguments):
    began, command = time.monotonic(), [sys.executable, "-m", "redteam", *map(str, arguments)]
    process = subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    assert status == 0, name
    print(
        f"| {name} | {time.monotonic() - began:.1f} s | {usage.ru_maxrss / 1024:.0f} MB |",
        flush=True,
    )


if __name__ == "__main__":
    size = int(sys.argv[1]) if sys.argv[1:] else 100_000
    with tempfile.TemporaryDirectory() as name:
        work = Path(name)
        large = write_run(work / "large", size, 0)
        measure(
            f"`report --json --html`, {size:,} findings",
            "report",
            large,
            "--json",
            "--html",
            work / "a.html",
        )
        for count in (size // 20, size // 10):
            run, suite = write_run(work / f"{count}", count, 1), work / f"{count}.yaml"
            measure(f"`export`, {count:,} cases", "export", run, "--suite", suite)
            measure("The same again, unchanged", "export", run, "--suite", suite)
            other = write_run(work / f"other{count}", count, 2)
            measure(f"`report --known`, {count:,} of each", "report", other, "--known", suite)
