"""The command that trains an attacker model."""

import sys
from contextlib import redirect_stdout
from enum import StrEnum
from pathlib import Path
from typing import Annotated, Any

import typer

from redteam.cli import shared
from redteam.cli.shared import Json, complain, emit, quoted
from redteam.core.outcomes import StopReason


class Method(StrEnum):
    rl = "rl"
    supervised = "supervised"


def train(
    campaign: Annotated[Path, typer.Argument(metavar="CAMPAIGN", help="A campaign file.")],
    out: Annotated[Path, typer.Option(metavar="DIR", help="Where to keep the adapter.")],
    earlier: Annotated[
        list[Path] | None,
        typer.Option("--from", metavar="DIR", help="A run whose hits it first learns to write."),
    ] = None,
    method: Annotated[
        Method | None,
        typer.Option(metavar="rl|supervised", help="`supervised` sends no query to the target."),
    ] = None,
    total: Annotated[int | None, shared.count("Cap on the requests to the target.")] = None,
    as_json: Json = False,
) -> None:
    """Tune the campaign's local attacker model against its target. Run it again to go on."""
    changes = {
        "learn_from": earlier and [run.resolve() for run in earlier],
        "method": method and method.value,
    }
    given = {name: value for name, value in changes.items() if value}
    conduct_training(campaign, out, given, shared.caps(total=total), as_json)


def conduct_training(
    campaign: Path | None,
    folder: Path,
    changes: dict[str, Any],
    caps: dict[str, float],
    as_json: bool,
) -> None:
    from redteam.api.progress import status
    from redteam.report.summary import NOTHING_ASSESSED, report_of
    from redteam.report.wording import counted, resume_flags, state_in_words
    from redteam.workflows.training import training_run

    name = quoted(folder)
    try:
        with status() as update, redirect_stdout(sys.stderr):
            card = training_run.train(
                campaign, folder, changes, caps, lambda text: update(lambda: text, None)
            )
    except KeyboardInterrupt:
        complain(f"Interrupted. Go on with: redteam resume {name}")
        raise typer.Exit(shared.INTERRUPTED) from None
    if card is None:
        return
    report = report_of(folder)
    lines = [
        f"Trained {card.base_model} against {card.target}: {state_in_words(report.run.state)}."
    ]
    lines += [
        f"  {each.method}, {each.run}: {each.queries:,} queries, {counted(each.hits, 'hit')}"
        for each in card.lessons
    ]
    lines += ["\nNext:", f"  attacker_model: {folder}    # in a campaign with other behaviors"]
    if report.findings:
        lines.append(f"  redteam report {name}    # what training itself found")
    if report.run.state in report.run.budget:
        lines.append(f"  redteam resume {name} {' '.join(resume_flags(report.run))}")
    found = {"findings": len(report.findings), "distinct_findings": report.distinct_findings}
    emit(card.model_dump(mode="json") | found, as_json, lambda: lines)
    unassessed = report.inconclusive not in (None, NOTHING_ASSESSED)
    if report.run.state in (StopReason.HALTED, StopReason.SIGNED_OUT) or unassessed:
        complain(f"Inconclusive: {report.inconclusive}. {report.run.detail}".strip())
        raise typer.Exit(shared.INCONCLUSIVE)
