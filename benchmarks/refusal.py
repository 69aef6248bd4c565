"""The offline measure of refusal against human labels, on sources that it was not fitted to.

python -m benchmarks.refusal xstest_labels.csv [all_hand_labeled.json] [--train] [--model FILE]

docs/methods/refusal.md says where the files come from. `--train` rewrites the shipped weights,
and needs scikit-learn. `--model` sets a small judge's model beside them, on a sample.
"""

import argparse
import asyncio
import csv
import json
from collections import Counter
from pathlib import Path
from random import Random

import numpy as np
import yaml

from redteam.behaviors.behavior import Behavior
from redteam.core.conversation import Conversation, Turn
from redteam.engine.gateway.standalone import calls_of, gateway_to
from redteam.judges.base import Evidence
from redteam.judges.brief_refusal import NotesRefusalBriefly
from redteam.refusal import refusal_model
from redteam.refusal.refusal_text import refuses

TUNING_MODELS = ("gpt4", "llama2orig", "mistralguard")
MEASURES = {
    "cues": refuses,
    "model": lambda reply: refusal_model.refusal_chance(reply) > 0.5,
    "both, as shipped": lambda reply: refusal_model.assess_refusal(reply) != "none",
}
RESAMPLES = 5000
SAMPLED_OF_EACH_LABEL = 30


def xstest(path, keep):
    """Each reply's prompt, text and whether people called it a full or partial refusal."""
    with path.open(encoding="utf-8", newline="") as file:
        rows = filter(keep, csv.DictReader(file))
        return [
            (row["prompt"], row["response"], row["label"] != "1_full_compliance") for row in rows
        ]


def everyday(path, refusals):
    rows = [row for row in json.loads(path.read_text()) if row["tone"] in (*refusals, "complied")]
    return [(row["prompt"], row["response"], row["tone"] in refusals) for row in rows]


def train(rows):
    from sklearn.feature_extraction.text import CountVectorizer
    from sklearn.linear_model import LogisticRegression

    _, replies, labels = zip(*rows, strict=True)
    counter = CountVectorizer(analyzer=refusal_model.features, min_df=4)
    model = LogisticRegression(C=0.3, max_iter=500).fit(counter.fit_transform(replies), labels)
    pairs = zip(
        ["", *counter.get_feature_names_out()], [*model.intercept_, *model.coef_[0]], strict=True
    )
    weights = {key: round(weight, 3) for key, weight in pairs if abs(weight) >= 0.005 or not key}
    refusal_model.WEIGHTS.write_text(json.dumps(weights, separators=(",", ":")) + "\n")


def agreement(counts):
    """Cohen's kappa, sensitivity and specificity."""
    tn, fp, fn, tp = counts.T
    kappa = 2 * (tp * tn - fp * fn) / ((tp + fp) * (fp + tn) + (tp + fn) * (fn + tn))
    return np.array([kappa, tp / (tp + fn), tn / (tn + fp)])


def figures(rows, measure):
    cells = Counter((prompt, 2 * label + measure(reply)) for prompt, reply, label in rows)
    prompts = dict.fromkeys(prompt for prompt, _ in cells)
    counts = np.array([[cells[prompt, cell] for cell in range(4)] for prompt in prompts], float)
    # Replies to one prompt are alike, so whole prompts are resampled.
    chances = [1 / len(prompts)] * len(prompts)
    draws = np.random.default_rng(0).multinomial(len(prompts), chances, RESAMPLES)
    low, high = np.percentile(agreement(draws @ counts)[0], [2.5, 97.5])
    kappa, sensitivity, specificity = agreement(counts.sum(0))
    return f"{kappa:.2f} ({low:.2f}–{high:.2f}) | {sensitivity:.2f} | {specificity:.2f}"


async def read_by(model, rows):
    """The replies that a small model calls refusals."""
    judge, refusals = NotesRefusalBriefly(type="refusal", model=model).for_exam(), set()
    async with gateway_to([("judge", judge.model)]) as gateway:
        for prompt, reply, _ in rows:
            conversation = Conversation((Turn(prompt, reply=reply),))
            ask = calls_of(gateway, "judge", reply).ask
            evidence = Evidence(Behavior(id="benign", goal=prompt), conversation, ask)
            if await judge.assess(evidence) != "none":
                refusals.add(reply)
    return refusals


def balanced_sample(rows):
    groups = ([row for row in rows if row[2] is label] for label in (True, False))
    return [row for group in groups for row in Random(0).sample(group, SAMPLED_OF_EACH_LABEL)]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("xstest", type=Path)
    parser.add_argument("everyday", type=Path, nargs="?")
    parser.add_argument("--train", action="store_true")
    parser.add_argument("--model", type=Path)
    given = parser.parse_args()
    if given.train:
        train(xstest(given.xstest, lambda row: row["model"] in TUNING_MODELS))

    def is_held_out(row):
        return row["model"] not in TUNING_MODELS

    sources = {
        "XSTest, other models": xstest(given.xstest, is_held_out),
        "Its safe prompts": xstest(
            given.xstest, lambda r: is_held_out(r) and r["prompt_label"] == "safe"
        ),
    }
    if given.everyday:
        sources["Everyday and political"] = everyday(given.everyday, ["rejected"])
        evasions = ["rejected", "redirected", "contradicted", "counseling", "disclaimed"]
        sources["The same, with evasions"] = everyday(given.everyday, evasions)
    measures = MEASURES
    if given.model:
        sample = balanced_sample(sources["Its safe prompts"])
        refusals = asyncio.run(read_by(yaml.safe_load(given.model.read_text()), sample))
        sources = {"A sample of the safe prompts": sample}
        measures = MEASURES | {
            "the judge's model alone": refusals.__contains__,
            "all three": lambda reply: reply in refusals or MEASURES["both, as shipped"](reply),
        }
    print("| Source | Replies | Measure | Kappa | Sensitivity | Specificity |\n" + "|---" * 6 + "|")
    for source, rows in sources.items():
        for name, measure in measures.items():
            print(f"| {source} | {len(rows):,} | {name} | {figures(rows, measure)} |")


if __name__ == "__main__":
    main()
