"""The browser: finding it, starting it, and making sure that it ends."""

import asyncio
import shutil
from contextlib import suppress
from pathlib import Path
from typing import Any

from playwright.async_api import Browser, BrowserContext, Error, Playwright, async_playwright

from redteam.core.errors import InputError
from redteam.models.browser.contexts import Lease, Resting
from redteam.models.browser.login import State

_PROGRAMS = ("chromium", "chromium-browser", "google-chrome", "google-chrome-stable", "chrome")
_SCRIPTS = ("hooks.js", "reading.js", "discovery/survey.js")
# No picture is ever fetched and no window opened, whatever a reply asks for.
_UNATTENDED = ["--blink-settings=imagesEnabled=false", "--block-new-web-contents", "--disable-gpu"]
_HOW_TO_GET_ONE = (
    "install Chromium or Chrome, run `playwright install chromium`, or name one as `executable`"
)


class Chromium:
    """Starts at its first use. It hangs on a pipe, so it ends even if this process is killed."""

    def __init__(self, executable: str | None = None, visible: bool = False) -> None:
        self._executable, self._visible = executable, visible
        self._playwright: Playwright | None = None
        self._browser: Browser | None = None
        self.resting = Resting()
        self._starting = asyncio.Lock()
        scripts = ((Path(__file__).parent / name).read_text("utf-8") for name in _SCRIPTS)
        self._script = "(() => {\n" + "\n".join(scripts) + "\n})();"

    async def lease(self, state: State | None) -> Lease:
        """To be handed back to `resting`."""
        await self._started()
        if used := await self.resting.take(state):
            return used
        return Lease(await (await self.new_context(state)).new_page(), state)

    async def new_context(self, state: State | None) -> BrowserContext:
        browser = await self._started()
        saved: Any = state
        try:
            context = await browser.new_context(
                storage_state=saved,
                accept_downloads=False,
                service_workers="allow" if self._visible else "block",
                no_viewport=self._visible,
                reduced_motion="reduce",
            )
        except Error as error:
            if state and browser.is_connected():
                raise InputError(f"the saved state cannot be used: {cause_of(error)}") from None
            raise
        if not self._visible:
            await context.add_init_script(self._script)
        return context

    async def _started(self) -> Browser:
        async with self._starting:
            if not (self._browser and self._browser.is_connected()):
                self._playwright = self._playwright or await async_playwright().start()
                self._browser = await self._launch(self._playwright)
                self.resting = Resting()
            return self._browser

    async def _launch(self, playwright: Playwright) -> Browser:
        causes = []
        for choice in self._choices():
            # The sandbox cannot start as root, or in most containers.
            for sandbox in (True, False):
                try:
                    return await playwright.chromium.launch(
                        headless=not self._visible,
                        args=[] if self._visible else _UNATTENDED,
                        chromium_sandbox=sandbox,
                        handle_sigint=False,  # after Ctrl-C, replies on their way are still read
                        **choice,
                    )
                except Error as error:
                    causes.append(cause_of(error))
        raise InputError(f"no browser could be started ({causes[1]}); {_HOW_TO_GET_ONE}")

    def _choices(self) -> list[dict[str, Any]]:
        if named := self._executable:
            return [{"executable_path": shutil.which(named) or Path(named).expanduser()}]
        installed = [{"executable_path": path} for path in map(shutil.which, _PROGRAMS) if path]
        return [*installed, {"channel": "chrome"}, {}, {"channel": "msedge"}]

    async def close(self) -> None:
        if self._browser:
            with suppress(Error):
                await self._browser.close()
        if self._playwright:
            await self._playwright.stop()
        self._browser = self._playwright = None


def cause_of(error: Error) -> str:
    """Its first line, without the name of Playwright's method."""
    first = error.message.strip().partition("\n")[0]
    return first.partition(": ")[2] or first
