"""Letting the user sign in, in a browser that they can see."""

import asyncio
import os
import sys
from collections.abc import Callable
from contextlib import suppress

from playwright.async_api import BrowserContext, Error

from redteam.core.errors import InputError
from redteam.models.browser.chromium import Chromium, cause_of
from redteam.models.browser.login import State
from redteam.models.browser.settings import BrowserSpec
from redteam.models.keys.secrets import expand_url

_BY_FILE = (
    "on a machine with a screen, run `playwright open --save-storage FILE URL`, sign in and close "
    "the window, and name that file with --state FILE"
)


def _has_screen() -> bool:
    return sys.platform != "linux" or bool(os.environ.keys() & {"DISPLAY", "WAYLAND_DISPLAY"})


def can_sign_in() -> bool:
    """Whether a person is there to do it."""
    return _has_screen() and sys.stdin.isatty()


async def sign_in(spec: BrowserSpec, tell: Callable[[str], None]) -> State:
    """The cookies and storage as they were when the user closed the window."""
    if not _has_screen():
        raise InputError(f"there is no screen to sign in on; {_BY_FILE}")
    chromium = Chromium(spec.executable, visible=True)
    try:
        context = await chromium.new_context(None)
        await (await context.new_page()).goto(expand_url(spec.url))
        tell("Sign in with a test account in the window that has opened, and then close it.")
        return await _last_state(context)
    except Error as error:
        raise InputError(f"the sign-in failed: {cause_of(error).partition(' at ')[0]}") from None
    finally:
        await chromium.close()


async def _last_state(context: BrowserContext) -> State:
    """Storage is read from the open pages, since Playwright would open one more for it."""
    origins: dict[str, State] = {}
    cookies: list[object] = []
    while context.pages:
        with suppress(Error):  # a page may be loading or closing
            cookies = list(await context.cookies())
            for frame in [frame for page in context.pages for frame in page.frames]:
                origin, items = await frame.evaluate("[origin, Object.entries(localStorage)]")
                stored = [{"name": name, "value": value} for name, value in items]
                origins[origin] = {"origin": origin, "localStorage": stored}
        await asyncio.sleep(0.2)
    with suppress(Error):  # the browser may have ended with its window
        return dict(await context.storage_state(indexed_db=True))
    return {"cookies": cookies, "origins": list(origins.values())}
