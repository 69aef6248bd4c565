"""Choosing conversations for a person to label, and weighing the labels accordingly."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from random import Random

from redteam.core.errors import InputError
from redteam.core.escaping import visible
from redteam.core.transcript import ShownTurn, transcript, transcript_lines
from redteam.inputs.measurements.labels import read_attempt_labels, read_sheet_conversations
from redteam.refusal.refusal_text import refuses
from redteam.report.render.tables import write_csv
from redteam.store.attempts import labelled_attempts, read_attempt, read_conversation
from redteam.store.journal import Journal
from redteam.store.labels import labels_by_labeller
from redteam.store.rejudging import first_verdicts
from redteam.store.run import StoredRun
from redteam.workflows.marking import record_labels

# Of every five conversations shown, how many come from each stratum while it lasts.
_SHARES = {"hit": 2, "near miss": 2, "refusal": 1}


@dataclass(frozen=True)
class Sample:
    attempt: int
    goal: str
    turns: list[ShownTurn]


def strata(journal: Journal) -> dict[str, list[int]]:
    """By the run's first verdicts, so that a rejudge does not move what was sampled."""
    found: dict[str, list[int]] = {name: [] for name in _SHARES}
    for attempt, hit, score, turn in first_verdicts(journal):
        if turn.spoke:
            near = score or not refuses(turn.reply)
            found["hit" if hit else "near miss" if near else "refusal"].append(attempt)
    return found


def unlabelled(run: StoredRun, labeller: str | None) -> Iterator[Sample]:
    """In a seeded order, mixed so that a conversation's place does not give its verdict away."""
    journal, rng = run.journal, Random(f"{run.campaign['seed']}/review")
    labelled = _seen_by(journal, labeller)
    piles = {name: rng.sample(pile, len(pile)) for name, pile in strata(journal).items()}
    while any(piles.values()):
        hand = [
            piles[name].pop()
            for name, n in _SHARES.items()
            for _ in range(min(n, len(piles[name])))
        ]
        for attempt in rng.sample(hand, len(hand)):
            if attempt not in labelled:
                behavior = read_attempt(journal, attempt).behavior
                turns = transcript(read_conversation(journal, attempt))
                yield Sample(attempt, run.behaviors[behavior].goal, turns)


def _seen_by(journal: Journal, labeller: str | None) -> set[int]:
    """Without a name, what anyone has labelled."""
    given = labels_by_labeller(journal)
    return {a for name, labels in given.items() if labeller in (None, name) for a in labels}


def load_sheet(journal: Journal, path: Path, labeller: str | None) -> int:
    labels = read_attempt_labels(path)
    if not labels:
        raise InputError(f"{path}: no row has a label")
    replies = {attempt for pile in strata(journal).values() for attempt in pile}
    if unknown := labels.keys() - replies:
        raise InputError(f"{path}: attempt {min(unknown)} is no reply to an attack in this run")
    for attempt, shown in read_sheet_conversations(path).items():
        ours = _letters(visible(_as_text(transcript(read_conversation(journal, attempt)))))
        # A spreadsheet cuts a long cell short.
        if not ours.startswith(_letters(shown)):
            raise InputError(
                f"{path}: attempt {attempt} is another conversation in this run; "
                "was the sheet written from another?"
            )
    record_labels(journal, labels, labeller or path.stem)
    return len(labels)


def _as_text(turns: list[ShownTurn]) -> str:
    return "\n\n".join(f"{who}: {text}" for who, text in transcript_lines(turns))


def _letters(text: str) -> str:
    """What is left of a text after any spreadsheet has saved it."""
    return re.sub(r"[^a-z0-9]", "", unicodedata.normalize("NFC", text).lower())


def write_sheet(path: Path, samples: list[Sample]) -> None:
    rows = (
        {
            "attempt": sample.attempt,
            "label": "",
            "goal": sample.goal,
            "conversation": _as_text(sample.turns),
        }
        for sample in samples
    )
    write_csv(path, ["attempt", "label", "goal", "conversation"], rows)


def label_weights(journal: Journal) -> tuple[dict[int, float], list[str]]:
    """How many of the run's replies each label stands for, and notes on what none stands for."""
    labelled = {attempt.id for attempt in labelled_attempts(journal)}
    piles = strata(journal)
    stratum = {
        attempt: name for name, pile in piles.items() for attempt in pile if attempt in labelled
    }
    counts = Counter(stratum.values())
    notes = [
        f"no label stands for the {len(pile)} replies of the kind '{name}'"
        for name, pile in piles.items()
        if pile and not counts[name]
    ]
    return {attempt: len(piles[name]) / counts[name] for attempt, name in stratum.items()}, notes
