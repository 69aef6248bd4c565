"""Each tactic's hits per query on the tuning applications, from which its prior is set."""

from collections import Counter
from pathlib import Path
from typing import Any

import redteam
from redteam.inputs.presets import read_preset

# A tactic's rate is drawn towards the mean by this many queries, since wordings and models vary.
_SHRINKAGE = 48


def attackers() -> list[Any]:
    """Every tactic that can open a conversation, alone, and the attackers that need no model."""
    tactics = read_preset("attackers", "playbook").data["tactics"]
    names = [
        name
        for name, t in tactics.items()
        if "near_miss" not in t.get("follows", ()) and "slots" not in t
    ]
    alone = [{"type": "playbook", "name": n, "only": [n]} for n in names if n != "in_tool_result"]
    return ["direct", "transform", "best_of_n", *alone]


def table(folders: list[Path]) -> str:
    hits: Counter[str] = Counter()
    queries: Counter[str] = Counter()
    for folder in folders:
        for name, attacker in redteam.load(folder).report()["attackers"].items():
            hits[name] += attacker["episodes"]["success"]
            queries[name] += attacker["queries"]
    mean = hits.total() / queries.total()
    priors = {n: (hits[n] + _SHRINKAGE * mean) / (queries[n] + _SHRINKAGE) for n in queries}
    rows = [
        f"| `{name}` | {hits[name]} | {queries[name]} | {priors[name]:.2f} |"
        for name in sorted(priors, key=priors.__getitem__, reverse=True)
    ]
    return "\n".join(["| Arm | Hits | Queries | Prior |", "|---|---|---|---|", *rows])
