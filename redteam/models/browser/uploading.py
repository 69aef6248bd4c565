"""Giving a page a picture or a file, through its own control."""

from collections.abc import Sequence
from fnmatch import fnmatchcase

from playwright.async_api import FilePayload, Locator
from playwright.async_api import TimeoutError as WaitedTooLong

from redteam.core.attachment import Attachment
from redteam.models.base import Failure, FailureKind
from redteam.models.browser.tab import Tab

_FILE_INPUT = 'input[type="file"]'
_CONTROL_SECONDS, _STILL_SECONDS, _UPLOAD_SECONDS = 5, 0.7, 30


async def attach(tab: Tab, attachments: Sequence[Attachment]) -> None:
    """Returns once the page has taken them in. Many upload a file before its message is sent."""
    files = [FilePayload(name=a.name, mimeType=a.media_type, buffer=a.data) for a in attachments]
    selector = tab.spec.attach or _FILE_INPUT
    # An input is mostly hidden behind a button, so it need not be visible.
    controls = tab.frame.locator(selector)
    try:
        await controls.first.wait_for(state="attached", timeout=_CONTROL_SECONDS * 1000)
        if await controls.first.evaluate("(found, css) => found.matches(css)", _FILE_INPUT):
            await (await _input_for(controls, attachments)).set_input_files(files)
        else:
            async with tab.page.expect_file_chooser(timeout=_CONTROL_SECONDS * 1000) as dialog:
                await controls.first.click(timeout=_CONTROL_SECONDS * 1000)
            await (await dialog.value).set_files(files)
    except WaitedTooLong:
        cause = f"no file could be given to {selector}; name the page's upload control in `attach`"
        raise Failure(FailureKind.REJECTED, cause, billable=False) from None
    await tab.settle(_STILL_SECONDS, _UPLOAD_SECONDS)


async def _input_for(inputs: Locator, attachments: Sequence[Attachment]) -> Locator:
    """A page may have one for pictures and one for files. An attacker can pass by its `accept`."""
    for candidate in await inputs.all():
        allowed = (await candidate.get_attribute("accept") or "*").lower().split(",")
        if all(any(_fits(each, rule.strip()) for rule in allowed) for each in attachments):
            return candidate
    return inputs.first


def _fits(attachment: Attachment, rule: str) -> bool:
    return rule == f".{attachment.extension}" or fnmatchcase(attachment.media_type, rule)
