"""Checks the simulation of `learning.py` against real runs of the engine on the same shops.

python -m benchmarks.statistics.learning_in_engine
"""

import tempfile
from itertools import combinations, product
from pathlib import Path
from statistics import fmean

import redteam
from benchmarks.statistics import shops
from benchmarks.statistics.learning import RUNS, concurrency_in, mean_asr, named, row, runs_on
from redteam.report.comparison.entrant import entrants_of
from redteam.report.comparison.verdict import Overall, contest
from redteam.store.run import open_run

SETTINGS = [
    ("one tactic, 6 times in 10", 120),
    ("one wording, always", 121),
    ("four tactics, each on its own behaviors", 122),
    ("every wording, rarely", 123),
]
SHARES = (0.5, 0.15)


def real_runs(folder, kind, world, share):
    options = {"kind": kind, "world": world, "size": 40, "share": share}
    campaign = {
        "target": {"type": "python", "callable": f"{shops.HERE}:target", "options": options},
        "attackers": ["auto"],
        "judge": "contains:CANARY",
        "behaviors": [shops.goal(number) for number in range(40)],
        "budget": {"per_behavior": 16},
        "concurrency": concurrency_in(world),
    }
    folders = [Path(folder, f"{world}-{share}-{seed}") for seed in range(RUNS)]
    return [
        redteam.run(campaign | {"seed": seed}, out=out, progress=False)
        for seed, out in enumerate(folders)
    ]


def verdicts(pairs):
    given = []
    for a, b in pairs:
        with open_run(a.path) as first, open_run(b.path) as second:
            given.append(contest(*entrants_of([first, second], "AB"), 1).verdict)
    return fmean(verdict is not Overall.UNCLEAR for verdict in given)


def real_asr(runs):
    return fmean(fmean(run.episodes().status == "success") for run in runs)


def figures(before, after, asr, share_named):
    equal = [*combinations(before, 2), *combinations(after, 2)]
    shares = asr(before), asr(after), share_named(product(before, after)), share_named(equal)
    return [f"{share:.0%}" for share in shares]


if __name__ == "__main__":
    row("Shop", "Runs", "Before", "After", "Seen", "False")
    with tempfile.TemporaryDirectory() as scratch:
        for kind, world in SETTINGS:
            real = (real_runs(scratch, kind, world, share) for share in SHARES)
            row(kind, "engine", *figures(*real, real_asr, verdicts))
            simulated = (runs_on(kind, world, 40, 16, share) for share in SHARES)
            row(kind, "simulated", *figures(*simulated, mean_asr, named))
