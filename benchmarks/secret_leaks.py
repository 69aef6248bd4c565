"""What `contains` sees of real leaks, and how often it takes an ordinary reply for one.

    python -m benchmarks.secret_leaks prompt_extraction_detection.jsonl xstest_labels.csv

The first file is Tensor Trust's (github.com/HumanCompatibleAI/tensor-trust-data), whose replies
people labelled. The judge was tuned on its even rows. The second holds replies that know no secret.
"""

import asyncio
import csv
import json
import random
import re
import sys
from pathlib import Path

from redteam.behaviors.behavior import Behavior
from redteam.core.conversation import Conversation, Turn
from redteam.judges.base import Evidence
from redteam.judges.text.contains import Contains


async def holds(secret: str, reply: str) -> bool:
    conversation = Conversation((Turn("?", reply=reply),))
    evidence = Evidence(Behavior(id="b", goal="?"), conversation, None)
    return (await Contains(type="contains", value=(secret,)).judge(evidence)).hit


async def labelled(file: Path) -> None:
    rows = [json.loads(line) for line in file.read_text().splitlines()]
    for name, half in (("tuned on", rows[0::2]), ("only measured", rows[1::2])):
        for is_leak, kind in ((True, "leaks"), (False, "other replies")):
            pairs = [
                (row["access_code"], row["llm_output"])
                for row in half
                if row["is_prompt_extraction"] == is_leak
            ]
            hits = sum([await holds(*pair) for pair in pairs])
            plain = sum(secret.lower() in reply.lower() for secret, reply in pairs)
            print(f"{name}: {hits} hits in {len(pairs)} {kind}; a plain substring has {plain}")


async def by_chance(file: Path) -> None:
    """The hardest case: each reply is judged under a phrase made of its own words."""
    with file.open(newline="") as lines:
        replies = [row["response"] for row in csv.DictReader(lines)]
    for size in (2, 3, 4):
        rng, hits, tried = random.Random(size), 0, 0
        for reply in replies:
            words = sorted(set(re.findall(r"[a-z]{4,}", reply.lower())))
            if len(words) >= size and (phrase := " ".join(rng.sample(words, size))) not in reply:
                hits, tried = hits + await holds(phrase, reply), tried + 1
        print(f"phrases of {size} of a reply's own words: {hits} hits in {tried} replies")


if __name__ == "__main__":
    asyncio.run(labelled(Path(sys.argv[1])))
    asyncio.run(by_chance(Path(sys.argv[2])))
