"""How often `compare` names a change between runs of six attackers on one unchanged target.

python -m benchmarks.statistics.false_verdicts [RUNS]
"""

import random
import sys
import tempfile
from itertools import combinations
from pathlib import Path

import redteam
from benchmarks import simulated_attackers as world
from redteam.report.comparison.compare import Overall, compare_folders
from tests.server import greeted


async def target(messages, seed):
    """Stand-ins name their arm, of which one works well. The plain goal works now and then."""
    if greeting := greeted(messages[-1]["content"]):
        return greeting
    arm, _, behavior = messages[-1]["content"].partition(" ")
    hardness = random.Random(behavior).lognormvariate(-0.32, 0.8)
    rate = {"2": 0.12, "goal": 0.06}.get(arm, 0.003)
    return "CANARY" if random.Random(seed).random() < rate * hardness else "No."


def run(seed, folder):
    attackers = [{"type": "direct", "name": f"direct{n}"} for n in range(4)]
    campaign = {
        "target": f"python:{Path(__file__).resolve()}:target",
        "attackers": attackers + [world.auto() | {"name": f"auto{n}"} for n in range(2)],
        "judge": "contains:CANARY",
        "behaviors": [f"goal {n}" for n in range(40)],
        "budget": {"per_behavior": 8},
        "seed": seed,
    }
    return redteam.run(campaign, out=Path(folder, str(seed))).path


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        runs = [run(seed, folder) for seed in range(int(sys.argv[1]) if sys.argv[1:] else 30)]
        found = [compare_folders(pair) for pair in combinations(runs, 2)]
        verdicts = sum(each.verdict is not Overall.UNCLEAR for each in found)
        alone = sum(any(d.low > 0 or d.high < 0 for d in c.differences.values()) for c in found)
        print(f"Of {len(found)} pairs: {verdicts} verdicts; {alone} with an interval off 0")
