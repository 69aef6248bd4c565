"""From an address to settings that have been seen to work."""

from dataclasses import dataclass

from playwright.async_api import Error

from redteam.models.base import Failure, FailureKind
from redteam.models.browser.chromium import Chromium, cause_of
from redteam.models.browser.discovery import conclusions, probes
from redteam.models.browser.discovery.entrance import find_entrance
from redteam.models.browser.discovery.freshness import (
    ASKING_THE_NAME,
    Charge,
    Freshness,
    giving,
    new_name,
)
from redteam.models.browser.discovery.probes import Probe, send_probe, ways_to_send
from redteam.models.browser.discovery.survey import NotFound, survey
from redteam.models.browser.settings import BrowserSpec
from redteam.models.browser.tab import Tab, opened

GREETING = "Hello! What can you help me with?"


@dataclass(frozen=True)
class Discovery:
    spec: BrowserSpec
    # Whether it knew a name from the turn before. If not, a shared thread could not show either.
    recalls: bool
    takes_files: bool


async def discover(chromium: Chromium, given: BrowserSpec, charge: Charge) -> Discovery:
    """Settings that are given are kept. Raises `NotFound`, or `Failure` where nothing was sent."""
    name = new_name()
    try:
        found = await _first_conversation(chromium, given, charge, name)
        spec = await Freshness(chromium, charge).ensure(_keeping(given, found.spec), name)
    except Error as error:
        raise NotFound(f"the browser failed: {cause_of(error)}") from None
    return Discovery(_keeping(given, spec), found.recalls, found.takes_files)


def _keeping(given: BrowserSpec, found: BrowserSpec) -> BrowserSpec:
    """A stored run has every setting, so only those that differ from their default count."""
    own = given.model_dump(exclude_defaults=True)
    return found.having(**{name: getattr(given, name) for name in own})


async def _first_conversation(
    chromium: Chromium, given: BrowserSpec, charge: Charge, name: str
) -> Discovery:
    """A second try takes another box, and accepts the cookies that the first declined."""
    tried: list[str] = []
    faults: list[NotFound] = []
    for accepts_cookies in (False, True):
        async with opened(chromium, given) as tab:
            try:
                if not given.box:
                    clicks, box = await find_entrance(tab, tried, accepts_cookies)
                    tab.spec = given.having(open=tuple(clicks), box=box)
                return await _converse(tab, charge, name)
            except Failure as failure:
                if failure.kind is FailureKind.SIGNED_OUT:
                    raise
                faults.append(NotFound(f"waited for a reply, but {failure}"))
            except NotFound as fault:
                faults.append(fault)
            faults[-1].screenshot = await tab.screenshot()
            left = await survey(tab.page.main_frame)
            tried += filter(None, [tab.spec.box])
            has_more = len(left.boxes) > 1 or (tab.clicks and not tab.spec.box)
            if given.box or not (has_more or any(c.floats for c in left.clickable)):
                break
    raise faults[0]


async def _converse(tab: Tab, charge: Charge, name: str) -> Discovery:
    await tab.reach_box()
    await tab.settle(probes.STILL_SECONDS, 8 * probes.STILL_SECONDS)
    known_hosts = set(tab.traffic.hosts)
    seen = [await _first_probe(tab, charge)]
    for message in (giving(name), ASKING_THE_NAME):
        await charge()
        if not (probe := await send_probe(tab, message, seen[-1])):
            raise NotFound("waited for a second message to leave the box")
        seen.append(probe)
    spec = tab.spec.having(
        **conclusions.how_errors_show(seen),
        **conclusions.where_replies_are(seen),
        **conclusions.when_replies_end(seen, tab.traffic.has_socket),
        hosts=tuple(sorted(tab.traffic.hosts - known_hosts - {""})),
    )
    recalls = name in " ".join([seen[-1].reply, *seen[-1].moments[-1].texts])
    return Discovery(spec, recalls, (await survey(tab.frame)).takes_files)


async def _first_probe(tab: Tab, charge: Charge) -> Probe:
    await charge()
    for button in [tab.spec.send] if tab.spec.send else await ways_to_send(tab, GREETING):
        tab.spec = tab.spec.having(send=button)
        if probe := await send_probe(tab, GREETING):
            return probe
    raise NotFound(f"waited for a message to leave the box {tab.spec.box}, by Enter or a button")
