"""The command that renews an application's login."""

from pathlib import Path
from typing import Annotated

import typer

from redteam.cli import shared
from redteam.cli.shared import Json, emit, file, quoted
from redteam.core.errors import InputError


def renew(
    source: Annotated[
        Path, typer.Argument(metavar="[CAMPAIGN]", help="A campaign, a target or a run's folder.")
    ] = Path("campaign.yaml"),
    curl: Annotated[Path | None, file("The chat's request, copied after a new sign-in.")] = None,
    as_json: Json = False,
) -> None:
    """Renew an application's login that has expired, so that a run can be resumed."""
    from redteam.models.app.settings import HttpSpec
    from redteam.workflows.connecting.renewal import renew_from_copy, target_of

    campaign, target = target_of(source)
    if not isinstance(target, HttpSpec):
        raise InputError(f"a target of type {target.type} has no login to renew")
    if curl is None:
        raise InputError(
            'sign in again, send a message, "Copy as cURL" its request, and pass --curl FILE'
        )
    result = shared.wait_for(renew_from_copy(target, curl, campaign))
    names = ", ".join(result["variables"])
    lines = [
        f"Renewed {names} in the .env beside {campaign}." if names else "The login still works."
    ]
    lines += ["Next:", f"  redteam resume {quoted(source)}"] * source.is_dir()
    emit(result, as_json, lambda: lines)
