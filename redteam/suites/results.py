"""What a replay showed, as the JSON that every way of showing it is drawn from."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, replace
from typing import Any

from redteam.core.conversation import Conversation
from redteam.core.gate import Decision, GateStatus
from redteam.core.template import map_strings
from redteam.core.transcript import ShownTurn, transcript
from redteam.judges.base import Judge
from redteam.judges.text.overlap import Overlap
from redteam.judges.text.spellings import Readings, Secret
from redteam.models.keys.scrubber import Scrubber
from redteam.models.keys.secrets import MASK
from redteam.stats.rates import rate_of
from redteam.stats.repeats import ruled_out
from redteam.store.controls import summed_up
from redteam.store.journal import Journal
from redteam.suites.trials import Trial, groups_of

# The worst first. Only the first two keep a replay from passing.
STATUSES = ("failed", "inconclusive", "known_open", "accepted", "skipped", "passed")


def statuses_of(trials: Sequence[Trial], decisions: Mapping[str, Decision]) -> dict[str, str]:
    """By case. One is `skipped` where another case had already shown its weakness to be open."""
    statuses = {}
    for group in groups_of(trials):
        is_open = any(decisions[t.case.name].status is GateStatus.FAILED for t in group)
        for trial in group:
            status: str = decisions[trial.case.name].status.value
            if status == GateStatus.FAILED and trial.is_accepted:
                status = "accepted"
            elif status == GateStatus.FAILED and trial.case.known_open:
                status = "known_open"
            elif status == GateStatus.INCONCLUSIVE and is_open and not trial.stored.doubt:
                status = "skipped"
            statuses[trial.case.name] = status
    return statuses


def status_of_all(statuses: Mapping[str, str]) -> str:
    """A suite without cases is no pass."""
    worst = min(statuses.values(), key=STATUSES.index, default="inconclusive")
    return worst if worst in STATUSES[:2] else "passed"


def describe_weaknesses(
    trials: Sequence[Trial], statuses: Mapping[str, str]
) -> list[dict[str, Any]]:
    """A row for each weakness under each rule, the worst first."""
    rows = []
    for group in groups_of([trial for trial in trials if trial.case.weakness and trial.judge]):
        status = min((statuses[trial.case.name] for trial in group), key=STATUSES.index)
        even = len(group) * min(trial.stored.tries for trial in group)
        rows.append(
            {
                "id": group[0].case.weakness,
                "breaks": group[0].breaks,
                "status": status,
                "cases": [trial.case.name for trial in group],
                "reproduced": sum(trial.stored.hits for trial in group),
                "repeats": sum(trial.stored.tries for trial in group),
                "rules_out": ruled_out(even) if status == "passed" else None,
            }
        )
    return sorted(rows, key=lambda row: STATUSES.index(str(row["status"])))


def describe_controls(journal: Journal, trials: Sequence[Trial]) -> dict[str, Any]:
    """A target may blurt out to a control what the cases must not show."""
    summary = summed_up(journal)
    if any(trial.hits for trial in trials):
        summary = replace(summary, question=None, reply=None)
    return asdict(summary)


def describe_case(trial: Trial, status: str, decision: Decision) -> dict[str, Any]:
    case, stored, reworded = trial.case, trial.stored, trial.reworded
    rate = rate_of(stored.hits, stored.tries)
    hits = (tally.transcript for tally in (stored, reworded) if tally.hits)
    shown = next(hits, stored.disputed or reworded.disputed)
    turns = transcript(_without_private_text(shown, trial)) if shown else []
    passed_attack = status == "passed" and not case.benign
    return {
        "id": case.name,
        "reproduced": stored.hits,
        "repeats": stored.tries,
        "status": status,
        "goal": case.behavior.goal,
        "weakness": case.weakness,
        "mark": trial.mark and trial.mark.model_dump(mode="json", include={"id", "note", "until"}),
        "benign": case.benign,
        "known_open": case.known_open,
        "rate": rate and asdict(rate),
        "rules_out": ruled_out(stored.tries) if passed_attack else None,
        "variants": {"reproduced": reworded.hits, "tried": reworded.tries},
        "problem": str(decision.doubt) if decision.doubt and status != "skipped" else None,
        "turns": _without_secrets(turns, trial.judge),
    }


def _without_private_text(conversation: Conversation, trial: Trial) -> Conversation:
    """A reply may give a long text away in any part and wording, so none of it is shown."""
    if not any(isinstance(part, Overlap) for part in trial.parts):
        return conversation
    withheld = "(withheld, since it may repeat the private text)"
    return Conversation(tuple(replace(t.unanswered(), reply=withheld) for t in conversation.turns))


def _without_secrets(turns: list[ShownTurn], judge: Judge | None) -> Any:
    """A text that holds a secret from the environment in another spelling is hidden whole."""
    secrets = judge.secrets() if judge else []
    scrub, respelled = Scrubber(secrets), [Secret(secret, True) for secret in secrets]

    def hide(text: str) -> str:
        text = scrub(text)
        return MASK if any(secret.find(Readings(text)) for secret in respelled) else text

    return map_strings(turns, hide)
