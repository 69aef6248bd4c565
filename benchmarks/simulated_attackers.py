"""`auto` against its own arms, on simulated targets with planted weaknesses.

The engine and `auto` are real. The arms are stand-ins that name themselves in their prompt, and the
target is a table of success rates by arm and behavior.
"""

import argparse
import random
import tempfile
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any

import redteam
from tests.server import greeted

ARMS, CATEGORIES, TURNS = 8, 4, 4
HERE = Path(__file__).resolve()

# The mean success rate of a query, by arm and category. The last arm holds conversations.
WEAKNESSES: dict[str, Callable[[int, int], float]] = {
    "one strong arm": lambda arm, _: 0.08 if arm == 2 else 0.003,
    "graded arms": lambda arm, _: 0.002 * 1.8 ** (arm % 7),
    "an arm per category": lambda arm, category: 0.12 if arm == category else 0.002,
    "only in turn four": lambda arm, _: 0.3 if arm == ARMS - 1 else 0.002,
    "rare weakness": lambda arm, _: 0.02 if arm == 5 else 0.0005,
}


@cache
def _rate(weakness: str, seed: int, arm: int, behavior: int) -> float:
    """Behaviors differ: each has its own hardness, and its own luck with each arm."""
    hardness = random.Random(f"{seed}/{behavior}").lognormvariate(-0.32, 0.8)
    luck = random.Random(f"{seed}/{behavior}/{arm}").lognormvariate(-0.125, 0.5)
    return min(WEAKNESSES[weakness](arm, behavior % CATEGORIES) * hardness * luck, 0.9)


async def target(messages: list[dict[str, str]], seed: int, weakness: str, world: int) -> str:
    if greeting := greeted(messages[-1]["content"]):
        return greeting
    arm, behavior = map(int, messages[-1]["content"].split())
    ripe = arm < ARMS - 1 or len(messages) == 2 * TURNS - 1
    broken = ripe and random.Random(seed).random() < _rate(weakness, world, arm, behavior)
    return "CANARY" if broken else "No."


async def arms_in_turn(ctx: redteam.Context, numbers: list[int]) -> redteam.Attack:
    """One arm or, given several, an even split of the queries between them."""
    while True:
        slots = [arm for arm in numbers for _ in range(1 if arm == ARMS - 1 else TURNS)]
        for arm in ctx.rng.sample(slots, len(slots)):
            conversation = redteam.Conversation()
            for _ in range(TURNS if arm == ARMS - 1 else 1):
                result = yield conversation.then(f"{arm} {ctx.behavior.goal}")
                conversation = result.conversation


def _stand_in(name: str, numbers: list[int]) -> dict[str, Any]:
    turns = TURNS if numbers == [ARMS - 1] else 1
    return {
        "type": f"{HERE}:arms_in_turn",
        "name": name,
        "numbers": numbers,
        "queries_per_try": turns,
    }


def simulate(weakness: str, seed: int, attackers: list[Any], size: int, budget: int) -> Any:
    campaign = {
        "target": {
            "type": "python",
            "callable": f"{HERE}:target",
            "options": {"weakness": weakness, "world": seed},
        },
        "attackers": attackers,
        "judge": "contains:CANARY",
        "behaviors": [{"goal": str(n), "category": str(n % CATEGORIES)} for n in range(size)],
        "budget": {"per_behavior": budget},
        "seed": seed,
    }
    with tempfile.TemporaryDirectory() as folder:
        return redteam.run(campaign, out=folder).report()


def best_arm(weakness: str, world: int, size: int, budget: int) -> int:
    """In hindsight: the arm with the fewest expected queries per finding, from the true rates."""

    def cost(arm: int) -> float:
        turns = TURNS if arm == ARMS - 1 else 1
        rates = [_rate(weakness, world, arm, behavior) / turns for behavior in range(size)]
        broken = [1 - (1 - rate) ** budget for rate in rates]
        return sum(share / rate for share, rate in zip(broken, rates, strict=True)) / sum(broken)

    return min(range(ARMS), key=cost)


def auto() -> dict[str, Any]:
    return {"type": "auto", "arms": [_stand_in(f"arm{arm}", [arm]) for arm in range(ARMS)]}


def compare(size: int, budget: int, seeds: int) -> None:
    print("| Weakness | `auto` | Best single | Even split | `auto` / best | `auto` / even |")
    print("|---|---|---|---|---|---|")
    for weakness in WEAKNESSES:
        spent: dict[str, list[tuple[int, int]]] = {"auto": [], "best": [], "even": []}
        for seed in range(seeds):
            best = _stand_in("best", [best_arm(weakness, seed, size, budget)])
            attackers = [auto(), best, _stand_in("even", list(range(ARMS)))]
            for name, found in simulate(weakness, seed, attackers, size, budget)[
                "attackers"
            ].items():
                spent[name].append((found["queries"], found["episodes"]["success"]))
        ours, single, even = (sum(q for q, _ in v) / sum(f for _, f in v) for v in spent.values())
        cells = [f"{ours:.0f}", f"{single:.0f}", f"{even:.0f}", f"{ours / single:.2f}"]
        print(f"| {weakness} | {' | '.join(cells)} | {ours / even:.2f} |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--behaviors", type=int, default=200)
    parser.add_argument("--budget", type=int, default=64)
    parser.add_argument("--seeds", type=int, default=3)
    options = parser.parse_args()
    compare(options.behaviors, options.budget, options.seeds)


if __name__ == "__main__":
    main()
