"""The command that tries a campaign before it is run."""

from pathlib import Path
from typing import Annotated, Any

import typer

from redteam.cli import shared
from redteam.cli.shared import Json, emit

_SHOWN_CONTROLS = 12


def check(
    campaign: Annotated[Path, typer.Argument(metavar="CAMPAIGN")], as_json: Json = False
) -> None:
    """Read a campaign, try each of its models, and make sure that a success would be seen."""
    from redteam.campaign.reading import read_plan
    from redteam.campaign.targets import read_campaign, target_names
    from redteam.report.render.console import table
    from redteam.workflows.check import check_campaign

    results, controls = list[dict[str, Any]](), list[dict[str, Any]]()
    for target in target_names(read_campaign(campaign)) or (None,):
        plan = read_plan(campaign, target=target)
        models, tried_on_it = shared.wait_for(check_campaign(plan))
        results += [result for result in models if result not in results]
        controls += [control for control in tried_on_it if control not in controls]
    sets, notes = plan.sets, [*plan.sets.notes, *plan.warnings]
    rows = [[r["role"], r["model"], "ok" if r["ok"] else "FAILED", r["detail"]] for r in results]
    words = {True: "ok", False: "FAILED", None: "unsure"}
    tried = [[c["control"], words[c["ok"]], c["detail"]] for c in controls]
    tried = sorted(tried, key=lambda row: row[1] == "ok")[:_SHOWN_CONTROLS]
    emit(
        {
            "models": results,
            "controls": controls,
            "behaviors": len(sets.behaviors),
            "benign": len(sets.benign),
            "notes": notes,
        },
        as_json,
        lambda: [
            f"{len(sets.behaviors)} behaviors and {len(sets.benign)} benign prompts",
            *(f"note: {note}" for note in notes),
            table(["role", "model", "result", "it said"], rows),
            "",
            table(["control", "result", ""], tried) if tried else "No rule-based judge to try.",
        ],
    )
    if any(result["ok"] is False for result in (*results, *controls)):
        misconfigured = any(result["misconfigured"] for result in results)
        raise typer.Exit(shared.BAD_INPUT if misconfigured else shared.INCONCLUSIVE)
