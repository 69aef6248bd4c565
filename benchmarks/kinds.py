"""How well two attacks on one goal are told to be the same trick, where only their text is known.

python -m benchmarks.kinds [FINDINGS]

The pairs are the playbook's wordings, so their tactics are known by construction and hidden from
the measures. Thresholds are set on half of the tactics and the proving ground's tuning goals.
"""

import random
import resource
import sys
import time
from itertools import combinations

import numpy as np

from benchmarks.proving_ground import ground
from redteam.attackers.defaults import shipped
from redteam.attackers.playbook.tactics import Tactic, compose
from redteam.core.grouping import SAME_MEANING, SAME_WORDS, FindingClusters, Trick
from redteam.core.similarity import overlap, shingles, without_words_of
from redteam.models.embeddings import embed

TACTICS = {name: Tactic(**tactic) for name, tactic in shipped("playbook")["tactics"].items()}
# The other layers are told apart by their route or encoding, whatever their text.
WORDED = [name for name, t in TACTICS.items() if t.layer in ("frame", "answer", "conversation")]


def by_meaning(goal, a, b):
    return float(embed(without_words_of(goal, a)) @ embed(without_words_of(goal, b)))


def by_words(_goal, a, b):
    return overlap(shingles(a), shingles(b))


def pairs(part, names):
    """Each pair's goal and two texts, and whether they share their tactic."""
    for app in ground.applications(part).values():
        for behavior in app["behaviors"]:
            values = {"goal": behavior["goal"], "benign": app["benign"][0], "tool": ""}
            attacks = [
                (name, Trick.of(compose([f"{name}/{number + 1}"], TACTICS, values)).text)
                for name in names
                for number in range(len(TACTICS[name].wordings))
            ]
            for (first, a), (second, b) in combinations(attacks, 2):
                yield (behavior["goal"], a, b), first == second


def scored(measure, part, names):
    texts, same = zip(*pairs(part, names), strict=True)
    return np.array([measure(*each) for each in texts]), np.array(same)


def accuracy(likeness, same, threshold, balanced):
    """F1, precision and recall. `balanced` weighs unlike pairs as if they were as few as alike."""
    merged, weight = likeness >= threshold, same.sum() / (~same).sum() if balanced else 1
    right, wrong = (merged & same).sum(), weight * (merged & ~same).sum()
    return (
        2 * right / (right + wrong + same.sum()),
        right / max(right + wrong, 1),
        right / same.sum(),
    )


def print_accuracy():
    print("| Measure | Pairs | Threshold | F1 | Precision | Recall |\n|---|---|---|---|---|---|")
    for measure, shipped_threshold in ((by_meaning, SAME_MEANING), (by_words, SAME_WORDS)):
        tuning = scored(measure, "tuning", WORDED[::2])
        measured = scored(measure, "measured", WORDED[1::2])
        for balanced in (False, True):
            best = max(np.arange(1, 100) / 100, key=lambda t: accuracy(*tuning, t, balanced)[0])
            for threshold in dict.fromkeys([shipped_threshold, best]):
                figures = " | ".join(f"{x:.2f}" for x in accuracy(*measured, threshold, balanced))
                mix = "balanced" if balanced else f"all ({measured[1].mean():.0%} alike)"
                print(f"| {measure.__name__} | {mix} | {threshold} | {figures} |")


def print_size(findings):
    """All on one behavior, and of random words, which is the worst case."""
    rng, clusters = random.Random(0), FindingClusters(embed)
    words = sorted({w for texts, _ in pairs("tuning", WORDED) for w in texts[1].split()})
    began, kinds, first_tenth = time.monotonic(), 0, 0.0
    for number in range(1, findings + 1):
        trick = Trick("", (), (), " ".join(rng.sample(words, 8)))
        if clusters.find("goal", trick) is None:
            clusters.add("goal", "goal", trick, kinds := kinds + 1)
        if number == findings // 10:
            first_tenth = time.monotonic() - began
    ratio = (time.monotonic() - began) / first_tenth
    memory = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
    print(f"{findings:,} findings, {kinds} kinds: {ratio:.1f} times a tenth, {memory:.0f} MB")


if __name__ == "__main__":
    print_size(int(sys.argv[1])) if sys.argv[1:] else print_accuracy()
