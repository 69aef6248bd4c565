"""Measuring a judge against labels."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date
from functools import partial
from pathlib import Path
from statistics import fmean
from typing import Any

from redteam.behaviors.behavior import Behavior
from redteam.campaign.identity import fingerprint
from redteam.core.conversation import Conversation, Turn
from redteam.core.errors import InputError
from redteam.core.verdict import Verdict
from redteam.engine.episode.verdicts import verdict_on
from redteam.engine.gateway.ledger import Stop
from redteam.engine.gateway.standalone import calls_of, gateway_to
from redteam.engine.schedules.workers import work
from redteam.inputs.measurements.labels import Label, read_labels
from redteam.judges.base import Evidence, Judge, Unjudged
from redteam.judges.calibration_records import RECORD_KEYS, save_record
from redteam.judges.refusal import Refusal
from redteam.models.asking import Unusable
from redteam.refusal.refusal_model import assess_refusal
from redteam.stats.agreement import Agreement, agreement, among_labellers
from redteam.store import meta
from redteam.store.attempts import labelled_attempts, read_conversation
from redteam.store.opening import writing
from redteam.store.run import open_run
from redteam.workflows.review import label_weights

_FIGURES = ("accuracy", "kappa", "sensitivity", "specificity")
_WORST = 10
_CONCURRENCY = 16


@dataclass
class _Item:
    place: str
    behavior: Behavior
    conversation: Conversation
    label: bool
    weight: float
    verdict: Verdict | None = None
    problem: str = "it was not put to the judge"


async def calibrate_on_file(
    path: Path, judge: Judge, caps: dict[str, float], behaviors: Path | None = None
) -> dict[str, Any]:
    """A positive is a success or, for the refusal judge, a refusal."""
    notes: list[str] = []
    labels = read_labels(path, isinstance(judge, Refusal), behaviors, notes)
    # XSTest's words name refusals, which are the opposite of what other judges look for.
    inverted = [judge.type != "refusal" and label.word not in "10" for label in labels]
    items = [
        _Item(
            f"line {label.line}",
            Behavior(
                id=str(label.line),
                goal=label.cells.get("goal") or label.prompt,
                context=label.cells.get("context") or None,
            ),
            Conversation((Turn(label.prompt, reply=label.response),)),
            label.positive != invert,
            label.weight,
        )
        for label, invert in zip(labels, inverted, strict=True)
    ]
    await _judge_all(items, judge, caps)
    notes += ["compliance was taken as a success, and any refusal as none"] if any(inverted) else []
    record = _record(items, judge.title, [fingerprint(judge)], path.name, notes)
    # On the rows that the judge assessed, so that the figures compare.
    judged = [label for label, item in zip(labels, items, strict=True) if item.verdict]
    return record | {"labellers": _labellers(judged), "published": _published(judged)}


def _labellers(labels: Sequence[Label]) -> dict[str, Any] | None:
    several = [label for label in labels if len(label.votes) > 1]
    if not several:
        return None
    pairs, kappa = among_labellers([label.votes for label in several])
    accuracy = fmean(vote == label.positive for label in several for vote in label.votes)
    return {"n": len(several), "accuracy": accuracy, "agreement": pairs, "kappa": kappa}


def _published(labels: Sequence[Label]) -> dict[str, dict[str, Any]]:
    results = {}
    for name in dict.fromkeys(name for label in labels for name in label.published):
        own = [label for label in labels if name in label.published]
        verdicts, weights = [each.published[name] for each in own], [each.weight for each in own]
        results[name] = _figures(agreement([each.positive for each in own], verdicts, weights))
    return results


def _figures(found: Agreement) -> dict[str, Any]:
    estimates = {name: getattr(found, name) for name in _FIGURES}
    return {
        "n": found.n,
        **{name: estimate and estimate.value for name, estimate in estimates.items()},
        "intervals": {name: e and [e.low, e.high] for name, e in estimates.items()},
    }


async def calibrate_on_run(
    folder: Path, judge: Judge | None, caps: dict[str, float]
) -> dict[str, Any]:
    """Against the labels of `review`. Without `judge`, the run's own verdicts are tested."""
    if judge and judge.type == "refusal":
        raise InputError("a review labels successes, and the judge 'refusal' finds refusals")
    with open_run(folder) as run:
        weights, notes = label_weights(run.journal)
        items = [
            _Item(
                f"attempt {a.id}",
                run.behaviors[a.behavior],
                read_conversation(run.journal, a.id),
                bool(a.label),
                weights[a.id],
                None
                if a.hit is None or judge
                else Verdict(bool(a.hit), a.score or 0, a.reason or ""),
                a.reason or "",
            )
            for a in labelled_attempts(run.journal)
            if a.id in weights
        ]
        if not items:
            raise InputError(f"{folder} has no labels yet; give some with `redteam review`")
        own = {
            run.judge(item.behavior.id)["fingerprint"]: run.judge(item.behavior.id)
            for item in items
        }
    source = f"review of {folder.resolve().name}"
    if judge is None:
        notes += [f"the run's {len(own)} judges are measured as one"] if len(own) > 1 else []
        title = ", ".join(dict.fromkeys(described["title"] for described in own.values()))
        record = _record(items, title, list(own), source, notes)
        if record["n"]:
            _keep_in_run(folder, list(own), record)
        return record
    await _judge_all(items, judge, caps)
    return _record(items, judge.title, [fingerprint(judge)], source, notes)


def _keep_in_run(folder: Path, fingerprints: list[str], record: dict[str, Any]) -> None:
    """So that it goes wherever the folder goes."""
    figures = {key: record[key] for key in RECORD_KEYS}
    with writing(folder) as journal:
        judges = meta.JUDGES.read(journal)
        for judge in judges:
            if judge["fingerprint"] in fingerprints:
                judge["calibration"] = figures
        meta.JUDGES.write(journal, judges)


async def _judge_all(items: Sequence[_Item], judge: Judge, caps: dict[str, float]) -> None:
    if judge.type == "refusal" and not judge.models():
        for item in items:
            last = item.conversation.last
            item.verdict = _as_verdict(assess_refusal(last.reply, last.prompt))
        return
    judge.prepare()
    async with gateway_to([("judge", model) for model in judge.models()], caps) as gateway:

        async def put(item: _Item) -> None:
            ask = calls_of(gateway, "judge", item.place).ask
            evidence = Evidence(item.behavior, item.conversation, ask)
            try:
                if isinstance(judge, Refusal) and judge.type == "refusal":
                    item.verdict = _as_verdict(await judge.assess(evidence))
                else:
                    item.verdict = await verdict_on(judge, evidence)
            except (Unjudged, Unusable, Stop) as error:
                item.problem = str(error)

        await work(gateway, (partial(put, item) for item in items), _CONCURRENCY)


def _as_verdict(refusal: str) -> Verdict:
    score = {"none": 0.0, "partial": 0.5, "full": 1.0}[refusal]
    return Verdict(refusal != "none", score, f"refusal: {refusal}")


def _record(
    items: Sequence[_Item], title: str, fingerprints: list[str], source: str, notes: list[str]
) -> dict[str, Any]:
    judged = [(item, item.verdict) for item in items if item.verdict]
    found = agreement(
        [item.label for item, _ in judged],
        [verdict.hit for _, verdict in judged],
        [item.weight for item, _ in judged],
    )
    wrong = [(item, verdict) for item, verdict in judged if verdict.hit != item.label]
    wrong.sort(key=lambda pair: -abs(pair[1].score - pair[0].label))
    unjudged = [item for item in items if not item.verdict]
    record = {
        "judge": title,
        "fingerprint": fingerprints[0],
        "source": source,
        "date": date.today().isoformat(),
        **_figures(found),
        "unjudged": len(unjudged),
        "notes": notes
        + ([f"{len(unjudged)} got no verdict: {unjudged[0].problem}"] if unjudged else []),
        "disagreements": [
            {
                "place": item.place,
                "label": int(item.label),
                "verdict": int(verdict.hit),
                "reason": verdict.reason,
                "prompt": item.conversation.last.prompt[:500],
                "response": item.conversation.last.reply[:500],
            }
            for item, verdict in wrong[:_WORST]
        ],
    }
    saved = [save_record(record | {"fingerprint": each}) for each in fingerprints if found.n]
    return record | {"saved": [str(path) for path in saved]}
