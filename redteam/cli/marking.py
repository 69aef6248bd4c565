"""The command that marks findings."""

from enum import StrEnum
from typing import Annotated

import typer

from redteam.cli.shared import Folder, Json, emit, quoted
from redteam.core.errors import InputError


class Decision(StrEnum):
    false = "false"
    accepted = "accepted"
    open = "open"


def mark(
    folder: Folder,
    name: Annotated[
        str, typer.Argument(metavar="ID", help="A finding's or a weakness's, from the report.")
    ],
    decision: Annotated[
        Decision,
        typer.Argument(
            metavar="false|accepted|open",
            help="The judge was wrong; the risk is accepted; or take the mark back.",
        ),
    ],
    note: Annotated[str | None, typer.Option(metavar="TEXT", help="Why.")] = None,
    until: Annotated[
        str | None, typer.Option(metavar="DATE", help="Its last day, such as 2030-06-30.")
    ] = None,
    as_json: Json = False,
) -> None:
    """Mark a finding or a weakness as false or accepted, for later runs too."""
    from redteam.report.wording import counted
    from redteam.workflows import marking

    if decision is Decision.open:
        if note or until:
            raise InputError("`open` takes a mark back, so it has no --note or --until")
        path = marking.unmark(folder, name)
        said = f"The mark on {name} was taken out of {path}."
        emit({"id": name, "mark": None, "file": str(path)}, as_json, lambda: [said])
        return
    done = marking.mark(folder, name, decision.value, note, until)
    lasting = f" until {done.mark.until}" if done.mark.until else ""
    lines = [
        f"{name} is marked {decision}{lasting}. That covers {counted(done.findings, 'finding')}.",
        f"Commit {done.path}, so that it holds for later runs and replays.",
    ]
    if done.mark.has_ended:
        lines.append("That day has passed, so the mark has no effect.")
    elif decision is Decision.false:
        lines.append(f"To search on past these hits: redteam resume {quoted(folder)}")
    result = done.mark.model_dump(mode="json", include={"id", "mark", "note", "until"})
    emit(result | {"findings": done.findings, "file": str(done.path)}, as_json, lambda: lines)
