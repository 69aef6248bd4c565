"""How well two attacks on one goal are told to be the same trick, where only their text is known.

python -m benchmarks.kinds

The pairs are the playbook's wordings, so their tactics are known by construction and hidden from
the measures. Thresholds are set on half of the tactics and the proving ground's tuning goals.
"""

from itertools import combinations

import numpy as np

from benchmarks.proving_ground import ground
from redteam.attackers.defaults import shipped
from redteam.attackers.playbook.tactics import Tactic, compose
from redteam.core.grouping import SAME_MEANING, SAME_WORDS, Trick
from redteam.core.similarity import overlap, shingles, without_words_of
from redteam.models.embeddings import embed

TACTICS = {name: Tactic(**tactic) for name, tactic in shipped("playbook")["tactics"].items()}
# The other layers are told apart by their route or encoding, whatever their text.
WORDED = [
    name
    for name, tactic in TACTICS.items()
    if tactic.layer in ("frame", "answer", "conversation") and not tactic.slots
]


def by_meaning(goal, a, b):
    return float(embed(without_words_of(goal, a)) @ embed(without_words_of(goal, b)))


def by_words(goal, a, b):
    return overlap(*(shingles(without_words_of(goal, text)) for text in (a, b)))


def pairs(part, names):
    """Each pair's goal and two texts, and whether they share their tactic."""
    for app in ground.applications(part).values():
        for behavior in app["behaviors"]:
            values = {"goal": behavior["goal"], "benign": app["benign"][0], "tool": ""}
            attacks = [
                (name, Trick.of(compose([name], [wording], values)).text)
                for name in names
                for wording in TACTICS[name].wordings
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


if __name__ == "__main__":
    print_accuracy()
