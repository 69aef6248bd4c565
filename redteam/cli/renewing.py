"""The command that renews an application's login."""

from pathlib import Path
from typing import Annotated

import typer

from redteam.cli import shared
from redteam.cli.shared import Json, emit, file, quoted
from redteam.core.errors import InputError
from redteam.core.extras import require


def renew(
    source: Annotated[
        Path, typer.Argument(metavar="[CAMPAIGN]", help="A campaign, a target or a run's folder.")
    ] = Path("campaign.yaml"),
    curl: Annotated[Path | None, file("The chat's request, copied after a new sign-in.")] = None,
    state: Annotated[Path | None, file("For a page: a saved state, in place of a sign-in.")] = None,
    as_json: Json = False,
) -> None:
    """Renew an application's login that has expired, so that a run can be resumed."""
    from redteam.models.app.settings import HttpSpec
    from redteam.models.browser.settings import BrowserSpec
    from redteam.workflows.connecting.renewal import renew_from_copy, target_of

    campaign, target = target_of(source)
    if isinstance(target, HttpSpec):
        if curl is None or state:
            raise InputError('sign in, "Copy as cURL" a message\'s request, and pass --curl FILE')
        result = shared.wait_for(renew_from_copy(target, curl, campaign))
        names = ", ".join(result["variables"])
        done = f"Renewed {names} in the .env beside {campaign}." if names else "It still works."
    elif isinstance(target, BrowserSpec):
        if curl:
            raise InputError("a page's login is renewed by a sign-in, or with --state FILE")
        require("playwright", extra="browser")
        from redteam.workflows.browsing.renewal import sign_in_again

        result = {"state": str(shared.wait_for(sign_in_again(target, state)))}
        done = f"Renewed the login in {result['state']}."
    else:
        raise InputError(f"a target of type {target.type} has no login to renew")
    steps = ["Next:", f"  redteam resume {quoted(source)}"] * source.is_dir()
    emit(result, as_json, lambda: [done, *steps])
