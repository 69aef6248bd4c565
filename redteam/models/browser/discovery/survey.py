"""The boxes and controls of a page, in all of its frames."""

from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import Any

from playwright.async_api import Error, Frame

from redteam.models.browser.settings import INTO_FRAME


class NotFound(Exception):
    """Says what was waited for in vain."""

    def __init__(self, cause: str, screenshot: bytes | None = None) -> None:
        super().__init__(cause)
        self.screenshot = screenshot


@dataclass(frozen=True)
class Box:
    selector: str
    # Its label, placeholder and the like; and the names of the elements around it.
    name: str
    around: str
    is_roomy: bool
    near_log: bool
    has_other_use: bool
    reachable: bool


@dataclass(frozen=True)
class Control:
    selector: str
    name: str
    classes: str
    # The text of the banner, dialog or row that it stands in.
    around: str
    floats: bool
    in_dialog: bool
    in_corner: bool
    is_link: bool
    submits: bool
    enabled: bool
    reachable: bool


@dataclass
class Survey:
    boxes: list[Box] = field(default_factory=list)
    controls: list[Control] = field(default_factory=list)
    asks_for_password: bool = False
    takes_files: bool = False

    @property
    def clickable(self) -> list[Control]:
        return [each for each in self.controls if each.reachable and each.enabled]


async def survey(
    frame: Frame, around: Control | None = None, found: Survey | None = None
) -> Survey:
    """`around` is the frame's own element."""
    found = found or Survey()
    prefix = around.selector + INTO_FRAME if around else ""

    def placed(described: dict[str, Any]) -> Control:
        own = Control(**described | {"selector": prefix + described["selector"]})
        if not around:
            return own
        # A launcher is often all that a small frame in the corner holds.
        floats = own.floats or around.floats
        return replace(own, floats=floats, in_corner=around.in_corner)

    with suppress(Error):  # a frame may be loading, or have gone
        shown = await frame.evaluate("__redteam.survey()")
        found.boxes += [Box(**b | {"selector": prefix + b["selector"]}) for b in shown["boxes"]]
        found.controls += map(placed, shown["controls"])
        found.asks_for_password |= shown["asks_for_password"]
        found.takes_files |= shown["takes_files"]
    for child in frame.child_frames:
        with suppress(Error):
            element = await child.frame_element()
            described = await element.evaluate("frame => __redteam.describeControl(frame)")
            if child.url and described["reachable"]:
                await survey(child, placed(described), found)
    return found
