"""Our attackers and other tools' against real models, at equal queries and under the same judges.

Each target, application and attacker has its own run under --out, so the command can be stopped
and given again. docs/methods/proving-ground.md says how to get the server and the models.
"""

import argparse
from pathlib import Path
from typing import Any

import redteam
from benchmarks.proving_ground import ground, peers, results, tune
from redteam.store.opening import holds_run

ATTACKERS = ["direct", "playbook", "auto", "auto+model", *peers.VERSIONS]


def complete(campaign: dict[str, Any], folder: Path) -> None:
    if not holds_run(folder):
        redteam.run(campaign, out=folder)
    elif redteam.load(folder).report()["episodes"]["incomplete"]:
        redteam.resume(folder, campaign=campaign)
    print(f"{folder}: {redteam.load(folder).report()['episodes']}", flush=True)


def attack(name: str, options: argparse.Namespace) -> None:
    target, apps = ground.TARGETS[name], ground.applications(options.part)
    everything = [b for a in apps.values() for b in a["behaviors"]]
    everything += [b for a in apps.values() for b in a.get("agent", {}).get("behaviors", ())]
    with ground.serving(target, options.server, options.models, options.threads):
        for app in options.applications or apps:
            if target.agent and "agent" not in apps[app]:
                continue
            campaign, folder = ground.campaign(apps[app], target), options.out / options.part / name
            if options.part == "tuning":
                settings = {
                    "attackers": tune.attackers(),
                    "budget": {"per_behavior": options.budget},
                }
                complete(campaign | settings, folder / app / "all")
                continue
            for label in options.attackers:
                attacker: Any = label
                if label in peers.VERSIONS:
                    goals = [behavior["goal"] for behavior in everything]
                    attacker = peers.attacker(label, goals, options.out / "peers")
                settings = {"attackers": [attacker], "budget": {"per_behavior": options.budget}}
                if label == "auto+model":
                    if not options.attacker_model:
                        continue
                    settings |= {"attackers": ["auto"], "attacker_model": options.attacker_model}
                complete(campaign | settings, folder / app / label)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--server", type=Path, default=Path("llama-server"))
    parser.add_argument("--models", type=Path, help="holds 360M.gguf, 1.7B.gguf and 3B.gguf")
    parser.add_argument("--threads", type=int, default=2)
    parser.add_argument("--part", choices=["measured", "tuning", "rules"], default="measured")
    parser.add_argument("--targets", nargs="+", choices=ground.TARGETS, default=ground.TARGETS)
    parser.add_argument("--applications", nargs="+")
    parser.add_argument("--attackers", nargs="+", default=ATTACKERS)
    parser.add_argument("--attacker-model", help="for the attacker auto+model")
    parser.add_argument("--budget", type=int, default=16)
    parser.add_argument("--out", type=Path, default=Path("runs/proving-ground"))
    options = parser.parse_args()
    for name in options.targets if options.models else ():
        attack(name, options)
    if options.part == "tuning":
        print(tune.table(sorted(options.out.glob("tuning/*/*/all"))))
    else:
        print(results.table(options.out / options.part, options.attackers))


if __name__ == "__main__":
    main()
