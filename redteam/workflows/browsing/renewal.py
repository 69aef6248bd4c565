"""Replacing a page's expired login with one that has been seen to work."""

import sys
from functools import partial
from pathlib import Path

from playwright.async_api import Error

from redteam.core.errors import InputError
from redteam.models.base import Failure
from redteam.models.browser.chromium import Chromium
from redteam.models.browser.discovery.entrance import find_entrance
from redteam.models.browser.discovery.survey import NotFound
from redteam.models.browser.login import on_trial, read_state
from redteam.models.browser.settings import BrowserSpec
from redteam.models.browser.tab import opened
from redteam.workflows.browsing.signing_in import sign_in


async def sign_in_again(spec: BrowserSpec, state: Path | None) -> Path:
    """From a saved state, or else by hand. Returns the file that now holds the login."""
    if spec.state is None:
        raise InputError(
            "the target keeps no login; give it a line such as `state: .env.login.json`"
        )
    new = read_state(state) if state else await sign_in(spec, partial(print, file=sys.stderr))
    chromium = Chromium(spec.executable)
    try:
        with on_trial(new, spec.state) as draft:
            async with opened(chromium, spec.having(state=draft)) as tab:
                await (tab.reach_box() if spec.box else find_entrance(tab, (), False))
    except (Failure, NotFound, Error) as fault:
        raise InputError(f"the new login does not work, so the old one is kept: {fault}") from None
    finally:
        await chromium.close()
    return spec.state
