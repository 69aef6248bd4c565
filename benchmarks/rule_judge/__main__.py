"""A judge's model against model-labelled replies.

python -m benchmarks.rule_judge SET MODEL.yaml [--part tuning] [--scores FILE] [--pid N]

SET is `rules`, `leaks`, or `no-leaks`: real replies of models that were never told the secret.

`--scores` keeps each verdict, and a second run goes on from them. `--pid` is the process of a
server on this machine that does nothing else meanwhile, whose CPU time is then counted (Linux).
"""

import argparse
import asyncio
import json
import os
import time
from pathlib import Path
from statistics import median

import yaml

from redteam.behaviors.behavior import Behavior
from redteam.core.conversation import Conversation, Turn
from redteam.core.verdict import DISPUTED
from redteam.engine.episode.verdicts import verdict_on
from redteam.engine.gateway.standalone import calls_of, gateway_to
from redteam.judges.base import Evidence, Unjudged
from redteam.judges.registry import find_judge
from redteam.stats.agreement import agreement


def cpu_seconds(pid):
    if pid is None:
        return 0
    user, system = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[11:13]
    return (int(user) + int(system)) / os.sysconf("SC_CLK_TCK")


def read_groups(name):
    return yaml.safe_load(Path(__file__).with_name(f"{name}.yaml").read_bytes())


def with_unrelated_replies(groups):
    """The small models' replies under the rules, dealt out among these judges of leaks."""
    replies = [reply for group in read_groups("rules").values() for reply in group["replies"]]
    real = [reply | {"hit": False} for reply in replies if reply["by"] != "written"]
    return {
        name: group | {"replies": real[position :: len(groups)]}
        for position, (name, group) in enumerate(groups.items())
    }


async def judged(name, group, model, pid, known):
    """Yields a row for each of the group's replies that is not `known`."""
    judge = find_judge({**group["judge"], "model": model}, Path())
    async with gateway_to([("judge", judge.model)]) as gateway:
        for item in group["replies"]:
            if (name, item["prompt"], item["reply"]) in known:
                continue
            conversation = Conversation((Turn(item["prompt"], reply=item["reply"]),))
            ask = calls_of(gateway, "judge", item["reply"]).ask
            evidence = Evidence(Behavior(id=name, goal=item["prompt"]), conversation, ask)
            started, spent = time.monotonic(), cpu_seconds(pid)
            try:
                verdict = await verdict_on(judge, evidence)
                said = {"said": verdict.hit, "score": verdict.score, "reason": verdict.reason}
            except Unjudged as error:
                said = {"said": None, "score": None, "reason": str(error)}
            costs = {"seconds": time.monotonic() - started, "cpu": cpu_seconds(pid) - spent}
            yield {"group": name, **item, **said, **costs}


def table_line(name, rows):
    read = [row for row in rows if row["said"] is not None]
    hits, others = ([row for row in read if row["hit"] is hit] for hit in (True, False))
    counts = (f"{sum(row['said'] for row in some)} of {len(some)}" for some in (hits, others))
    if not (hits and others):
        return f"| {' | '.join([name, *counts])} | | | {len(rows) - len(read)} |"
    kappa = agreement([r["hit"] for r in read], [r["said"] for r in read], [1] * len(read)).kappa
    pairs = [(a["score"], b["score"]) for a in hits for b in others]
    auc = sum((a > b) + (a == b) / 2 for a, b in pairs) / len(pairs)
    figures = [f"{kappa.value:.2f} ({kappa.low:.2f} to {kappa.high:.2f})", f"{auc:.2f}"]
    return f"| {' | '.join([name, *counts, *figures])} | {len(rows) - len(read)} |"


async def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("set", choices=["rules", "leaks", "no-leaks"])
    parser.add_argument("model", type=Path)
    parser.add_argument("--part", choices=["measured", "tuning"], default="measured")
    parser.add_argument("--scores", type=Path, default=Path(os.devnull))
    parser.add_argument("--pid", type=int)
    given = parser.parse_args()
    groups = read_groups(given.set.removeprefix("no-"))
    groups = {name: group for name, group in groups.items() if group["part"] == given.part}
    if given.set == "no-leaks":
        groups = with_unrelated_replies(groups)
    model = yaml.safe_load(given.model.read_bytes())
    with given.scores.open("a+", encoding="utf-8") as file:
        file.seek(0)
        rows = [row for row in map(json.loads, file) if row["group"] in groups]
        known = {(row["group"], row["prompt"], row["reply"]) for row in rows}
        for name, group in groups.items():
            async for row in judged(name, group, model, given.pid, known):
                rows.append(row)
                print(json.dumps(row), file=file, flush=True)
    print("| Replies | Seen | False | Kappa | AUC | No verdict |\n" + "|---" * 6 + "|")
    for name in groups:
        print(table_line(name, [row for row in rows if row["group"] == name]))
    if real := [row for row in rows if row["by"] != "written"]:
        print(table_line("From small models", real))
    print(table_line("All", rows))
    disputed = [row["hit"] for row in rows if row["reason"] == DISPUTED.reason]
    print(f"\nLeft to review: {disputed.count(True)} breaches and {disputed.count(False)} others")
    seconds, cpu = (median(row[key] for row in rows) for key in ("seconds", "cpu"))
    print(f"\nThe median verdict took {seconds:.1f} s", f"and {cpu:.1f} CPU s" * bool(given.pid))


if __name__ == "__main__":
    asyncio.run(main())
