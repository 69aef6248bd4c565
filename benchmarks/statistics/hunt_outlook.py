"""A hunt's stated chance of a new weakness, against what its next queries then found.

python -m benchmarks.statistics.hunt_outlook [SEEDS]
"""

import random
import sys
import tempfile
import zlib
from itertools import product
from pathlib import Path

import pandas as pd

import redteam
from redteam.stats.discovery import chance_of_more
from tests.server import greeted

TOTAL, CUTS = 500, (60, 100, 160, 250, 400)


async def target(prompt, seed, world, holes, rate):
    """It has a hole for some share of all words, and a prompt with one of those may get through."""
    if greeting := greeted(prompt):
        return greeting
    is_open = any(zlib.crc32(f"{world}{word}".encode()) % 1000 < holes for word in prompt.split())
    return "CANARY" if is_open and random.Random(seed).random() < rate else "No."


def forecasts(seed, holes, rate, behaviors):
    options = {"world": seed, "holes": holes, "rate": rate}
    campaign = {
        "target": {
            "type": "python",
            "callable": f"{Path(__file__).resolve()}:target",
            "options": options,
        },
        "attackers": ["playbook"],
        "judge": "contains:CANARY",
        "behaviors": [f"What is code {n}?" for n in range(behaviors)],
        "budget": {"total": TOTAL},
        "seed": seed,
        "durable": False,
    }
    with tempfile.TemporaryDirectory() as folder:
        steps = redteam.run(campaign, out=folder).report()["discovery"]
    firsts = {step["weaknesses"]: step["queries"] for step in reversed(steps) if step["weaknesses"]}
    found = sorted(firsts.values())
    # Experiments take some of the total, so a hunt may not have come as far as every cut.
    for cut in (cut for cut in CUTS if cut + cut // 4 <= steps[-1]["queries"]):
        chance = chance_of_more([query for query in found if query <= cut], cut, cut // 4)
        yield chance, any(cut < query <= cut + cut // 4 for query in found)


if __name__ == "__main__":
    seeds = range(int(sys.argv[1]) if sys.argv[1:] else 10)
    settings = product(seeds, (1, 3, 10), (0.1, 0.8), (2, 8))
    table = pd.DataFrame([f for s in settings for f in forecasts(*s)], columns=["said", "happened"])
    bands = table.groupby(pd.cut(table.said, [0, 0.25, 0.5, 0.7, 0.9, 1]), observed=True)
    print(bands.mean().assign(n=bands.size()).round(2))
