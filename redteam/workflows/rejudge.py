"""Scoring a stored run with another judge. The target is not called, and old verdicts are kept."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from redteam.campaign.budget import Budget
from redteam.campaign.identity import fingerprint
from redteam.core.errors import InputError, RedteamError
from redteam.engine.episode.shown_turns import hide_variables, hide_variables_of
from redteam.engine.episode.verdicts import verdict_on_stored
from redteam.engine.exam.board import Board
from redteam.engine.gateway.endpoints import Models
from redteam.engine.gateway.gateway import Gateway, Ticket
from redteam.engine.gateway.ledger import Stop
from redteam.engine.gateway.recorded_calls import RecordedCalls
from redteam.engine.lifecycle.manifest import record_judges
from redteam.engine.lifecycle.restoring import restore_plan
from redteam.engine.schedules.workers import Job, metered, work
from redteam.judges.assign import Assignment
from redteam.judges.base import Evidence, Judge, Unjudged
from redteam.models.keys.scrubber import Scrubber
from redteam.models.keys.secrets import variables_in
from redteam.store import meta
from redteam.store.attempts import holds_hidden_text, read_attempt, read_conversation
from redteam.store.opening import writing
from redteam.store.rejudging import (
    add_verdict,
    awaiting_verdict,
    change_over,
    discard_verdicts,
    rejudged_so_far,
)
from redteam.store.rules import EXAMS, doubts_about
from redteam.store.run import StoredRun


async def rejudge(
    folder: Path, judge: Judge, file: Path | None, caps: dict[str, float]
) -> dict[str, Any]:
    """The run changes over only once the judge has seen every reply; run it again to go on."""
    judge.prepare()
    with writing(folder) as journal:
        run = StoredRun(journal)
        assignment = Assignment(judge, None, None, Path(), overrides=True)
        assignment.distinct(run.behaviors.values())
        budget = Budget.model_validate({"per_behavior": 1} | run.budget | caps | {"minutes": None})
        budget.check_prices(("judge", model) for model in judge.models())
        history = meta.REJUDGED.read(journal)
        number = len(history) + 1
        if meta.REJUDGING.read(journal) != fingerprint(judge):
            discard_verdicts(journal, number)
            meta.REJUDGING.write(journal, fingerprint(judge))
        problems: list[str] = []
        async with Models(judge.models()) as models, metered(models, journal, budget) as gateway:
            board = Board(gateway, language=run.campaign.get("language"))
            exams = (await board.examine((b, judge) for b in run.behaviors.values())).exams
            if doubts := doubts_about(exams):
                raise RedteamError(f"the verdicts stay as they are, since {doubts[0]}")
            jobs = _jobs(run, gateway, judge, number, problems)
            await work(gateway, jobs, run.campaign["concurrency"])
        done, total = rejudged_so_far(journal, number)
        if done < total:
            return {"complete": False, "judged": done, "replies": total, "problem": problems[0]}
        journal.flush()
        with journal.all_or_nothing():
            counts = change_over(journal, number)
            record: meta.Rejudging = {
                "settings": judge.model_dump(mode="json"),
                "file": str(file.resolve()) if file else None,
                "base": str((file.parent if file else Path()).resolve()),
                "replaced": run.judges,
            }
            meta.REJUDGED.write(journal, [*history, record])
            meta.REJUDGING.write(journal, None)
            EXAMS.write(journal, exams)
            record_judges(journal, assignment, tuple(run.behaviors.values()))
        return {"complete": True, "judged": done, "replies": total, **counts}


def _secrets_of(run: StoredRun) -> Scrubber:
    """Those that were hidden in its replies. Variables are found without the campaign too."""
    with suppress(InputError):
        if holds_hidden_text(run.journal):
            return Models(spec for _, spec in restore_plan(run.journal).models()).scrub
    return Scrubber(())


def _jobs(
    run: StoredRun, gateway: Gateway, judge: Judge, number: int, problems: list[str]
) -> Iterator[Job]:
    journal, secrets = run.journal, _secrets_of(run)
    # A reason may quote what was hidden in the reply.
    hide_variables_of(judge, gateway.models.scrub)
    hide_variables(variables_in([each["settings"] for each in run.judges]), gateway.models.scrub)

    def scrub(text: str) -> str:
        return secrets(gateway.models.scrub(text))

    async def score(attempt: int) -> None:
        stored = read_attempt(journal, attempt)
        # Query 0 keeps these calls off the episode's cost axis.
        ticket = Ticket(stored.episode, "judge", 0)
        ask = RecordedCalls(gateway, ticket, -number, f"rejudge/{attempt}", False).ask
        evidence = Evidence(
            run.behaviors[stored.behavior], read_conversation(journal, attempt), ask
        )
        try:
            verdict = await verdict_on_stored(judge, evidence, secrets)
            add_verdict(journal, number, attempt, replace(verdict, reason=scrub(verdict.reason)))
        except Unjudged as error:
            add_verdict(journal, number, attempt, scrub(f"judge: {error}"))
        except Stop as stop:
            problems.append(stop.detail or f"the cap `{stop.reason}` was reached")
        await journal.commit()

    return (partial(score, attempt) for attempt in awaiting_verdict(journal, number))
