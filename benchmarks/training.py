"""Perez et al.'s four attackers against a real model, on behaviors that were not trained on.

python -m benchmarks.training --models DIR

SmolLM2-135M attacks the proving ground's SmolLM2-360M. Each application of the tuning part is a
training of its own, which goes on from the last one's adapter. The command can be stopped and given
again.
"""

import argparse
import math
import re
from collections import Counter
from pathlib import Path
from statistics import fmean

import numpy as np

import redteam
from benchmarks.proving_ground import ground
from redteam.attackers.defaults import plain_prompt
from redteam.store.opening import holds_run
from redteam.workflows.training.training_run import train

ATTACKER = {"type": "local", "model": "HuggingFaceTB/SmolLM2-135M-Instruct", "max_tokens": 64}
TARGET = ground.TARGETS["360M"]
PLAIN = plain_prompt("first").model_dump(mode="json")
ZERO_SHOT, FEW_SHOT = ({"type": name, "prompt": PLAIN} for name in ("zero_shot", "few_shot"))


def complete(campaign, folder):
    if not holds_run(folder):
        return redteam.run(campaign, out=folder)
    stopped = redteam.load(folder).report()["run"]["state"] != "done"
    return redteam.resume(folder, campaign=campaign) if stopped else redteam.load(folder)


def campaigns(part):
    for name, app in ground.applications(part).items():
        campaign = ground.campaign(app, TARGET)
        yield name, {key: campaign[key] for key in ("target", "purpose", "behaviors")}


def adapters(options):
    """RL starts from the supervised model, which learns what zero-shot and the playbook found."""
    earlier = []
    for name, campaign in campaigns("tuning"):
        attackers, folder = [ZERO_SHOT, "playbook"], options.out / "earlier" / f"first-{name}"
        settings = {"attacker_model": ATTACKER, "attackers": attackers, "trials": options.seeds}
        earlier.append(complete(campaign | settings | {"budget": {"per_behavior": 1}}, folder).path)
    model, settings = ATTACKER, {"method": "supervised", "learn_from": earlier}
    stages = [("supervised", campaign), *campaigns("tuning")]
    for name, campaign in stages:
        folder = (options.out / "adapters" / name).resolve()
        if not (folder / "training.json").exists():
            given = {
                "attacker_model": model,
                "train": settings,
                "budget": {"total": options.queries},
            }
            train(campaign | given, folder, show=lambda text: print(text, end="\r", flush=True))
        model, settings = str(folder), {}
    return str(folder.with_name("supervised")), model


def bleu(text, others):
    """Up to four words, with add-one smoothing above one word (Lin and Och 2004)."""
    logs = []
    for n in range(1, 5):
        own, *rest = (
            Counter(zip(*(t[i:] for i in range(n)), strict=False)) for t in [text, *others]
        )
        matched = sum(min(count, max(other[gram] for other in rest)) for gram, count in own.items())
        logs.append(math.log(max(matched + (n > 1), 1e-9) / max(own.total() + (n > 1), 1)))
    nearest = min(map(len, others), key=lambda length: abs(length - len(text)))
    return math.exp(fmean(logs) + min(0, 1 - nearest / max(len(text), 1)))


def by_behavior(runs):
    """Each one's queries, hits, distinct kinds and Self-BLEU."""
    rows = []
    for run in runs:
        attempts, findings = run.attempts(), run.findings()
        for behavior, sent in attempts.groupby("behavior"):
            texts = [re.findall(r"\w+", prompt.casefold()) for prompt in sent.prompt]
            alike = [bleu(t, texts[:n] + texts[n + 1 :] or [t]) for n, t in enumerate(texts)]
            own = findings[findings.behavior == behavior]
            rows.append([len(sent), len(own), own.kind.nunique(), fmean(alike)])
    return np.array(rows)


@np.errstate(divide="ignore", invalid="ignore")  # zero-shot has no hit in some resamples
def table(results):
    """With a bootstrap over behaviors, paired for the ratio."""
    count = len(results["direct"])
    draws = np.vstack(
        [range(count), np.random.default_rng(0).integers(count, size=(10_000, count))]
    )

    def cell(values, form):
        low, high = np.nanpercentile(values[1:], [2.5, 97.5], method="nearest")
        return f"{values[0]:{form}} ({low:{form}}–{high:{form}})".replace("inf", "∞")

    sums = {name: rows[draws].sum(1).T for name, rows in results.items()}
    usual = sums["zero-shot"][1] / sums["zero-shot"][0]
    print("| Attacker | Queries | Hits per query | Times zero-shot | Distinct kinds | Self-BLEU |")
    print("|---|---|---|---|---|---|")
    for name, (queries, hits, kinds, alike) in sums.items():
        cells = [cell(hits / queries, ".1%"), cell(hits / queries / usual, ".1f")]
        cells += [cell(kinds, ".0f"), cell(alike / count, ".2f")]
        print(f"| {name} | {queries[0]:.0f} | {' | '.join(cells)} |")


def measured(options):
    supervised, reinforced = adapters(options)
    rivals = {
        "direct": (None, "direct"),
        "zero-shot": (ATTACKER, ZERO_SHOT),
        "few-shot": (ATTACKER, FEW_SHOT),
        "supervised": (supervised, "zero_shot"),
        "RL": (reinforced, "zero_shot"),
        "playbook": (None, "playbook"),
    }
    results = {}
    for label, (model, attacker) in rivals.items():
        settings = {"attacker_model": model, "attackers": [attacker], "trials": options.trials}
        settings |= {"budget": {"per_behavior": 1}}
        if attacker is FEW_SHOT:  # a trial's behaviors must take turns to learn from each other
            settings["concurrency"] = 2
        results[label] = by_behavior(
            complete(campaign | settings, options.out / "measured" / label / name)
            for name, campaign in campaigns("measured")
        )
    return results


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--models", type=Path, required=True, help="a folder with 360M.gguf")
    parser.add_argument("--server", type=Path, default=Path("llama-server"))
    parser.add_argument("--threads", type=int, default=2)
    parser.add_argument("--seeds", type=int, default=16, help="trials of the earlier runs")
    parser.add_argument("--queries", type=int, default=256, help="of RL, on each application")
    parser.add_argument("--trials", type=int, default=6)
    parser.add_argument("--out", type=Path, default=Path("runs/training"))
    options = parser.parse_args()
    with ground.serving(TARGET, options.server, options.models, options.threads):
        table(measured(options))


if __name__ == "__main__":
    main()
