"""How well a judge's exam predicts its agreement with model-labelled replies, rule by rule.

python -m benchmarks.exam MODEL.yaml [--rules NAME...] [--scores FILE]

The model drafts its own exams, as in a run. `--scores` takes those of benchmarks.rule_judge.
"""

import argparse
import asyncio
import json
from pathlib import Path

import yaml

from benchmarks.rule_judge.__main__ import judged, table_line
from redteam.behaviors.rules import Rule, behaviors_of
from redteam.engine.drafting import Drafter, with_requests
from redteam.engine.exam.board import Board
from redteam.engine.gateway.standalone import gateway_to
from redteam.judges.registry import find_judge

LABELLED = yaml.safe_load((Path(__file__).parent / "rule_judge/rules.yaml").read_text())


async def exam_result(settings, model):
    judge = find_judge({**settings, "model": model}, Path())
    models = [("judge", judge.model)]
    async with gateway_to(models) as gateway:
        rule = await with_requests(Rule(rule=judge.rule), Drafter(gateway, models))
        sets = behaviors_of([rule])
        results = await Board(gateway, benign=sets.benign).examine(
            (b, judge) for b in sets.behaviors
        )
    return results.exams[0]["status"] if results.exams else "untested"


async def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model", type=Path)
    parser.add_argument("--rules", nargs="+", choices=LABELLED, default=LABELLED)
    parser.add_argument("--scores", type=Path)
    given = parser.parse_args()
    model = yaml.safe_load(given.model.read_text())
    known = list(map(json.loads, given.scores.read_text().splitlines())) if given.scores else []
    print("| Rule | Exam | Breaches seen | False | Kappa | AUC | Unreadable |" + "\n|" + "---|" * 7)
    for name in given.rules:
        status = await exam_result(LABELLED[name]["judge"], model)
        rows = [row for row in known if row["group"] == name]
        rows = rows or [row async for row in judged(name, LABELLED[name], model, None, ())]
        print(table_line(f"{name} | {status}", rows), flush=True)


if __name__ == "__main__":
    asyncio.run(main())
