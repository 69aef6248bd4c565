"""From what changed during the probes to settings: where the reply is, and when it is over."""

import re
from collections.abc import Callable, Sequence
from itertools import pairwise
from typing import Any

from redteam.models.browser.discovery.probes import SAYS_BUSY, Moment, Probe
from redteam.models.browser.discovery.survey import NotFound
from redteam.models.browser.settings import NAMED_ERRORS

# Values of `quiet`: where signs of work last to a reply's end, may do so, and do not.
_SIGNED, _DOUBTFUL, _UNSIGNED = 0.5, 2.0, 3.0
# How long after its last sign a page may take to draw, and a sign may outlast the reply.
_DRAWING_SECONDS, _LINGERING_SECONDS = 0.3, 1.0
_MOST_SIGNS = 4
_HOLDS_THE_BOX = re.compile(r"(?i):disabled|stop|busy|running")

IsOn = Callable[[Probe, Moment], bool]


def where_replies_are(probes: Sequence[Probe]) -> dict[str, Any]:
    """The selector that fitted every reply, and left our own message out if any could."""
    found = [{each["selector"]: each for each in probe.candidates} for probe in probes]
    common = [selector for selector in found[0] if all(selector in each for each in found)]
    if not common:
        raise NotFound("waited for replies that look alike, but no selector fits all of them")

    def grows(selector: str) -> bool:
        return all(a[selector]["count"] < b[selector]["count"] for a, b in pairwise(found))

    def faults(selector: str) -> tuple[bool, bool, int]:
        """One that does not grow with the replies may match only the newest message."""
        seen = [each[selector] for each in found]
        return not grows(selector), any(s["echo"] for s in seen), sum(s["missed"] for s in seen)

    reply = min(common, key=faults)
    echo = found[-1][reply]["echo"]
    trimmings = [{tuple(each) for each in probe.trimmings} for probe in probes]
    return {
        "reply": reply,
        "echo": echo,
        "replaces": not grows(reply) and not echo and found[-1][reply]["count"] == 1,
        "ignore": tuple(sorted({selector for selector, _ in set.intersection(*trimmings)})),
    }


def how_errors_show(probes: Sequence[Probe]) -> dict[str, Any]:
    """An alert that says something else each time is how the page announces its replies."""
    alerts = [re.sub(r"\d+", "", probe.alerts[0]) for probe in probes if probe.alerts]
    is_each_announced = all(b.alerts or a.reply == b.reply for a, b in pairwise(probes))
    if probes[0].alerts and is_each_announced and len(set(alerts)) > 1:
        return {"error": NAMED_ERRORS}
    if alerts:
        raise NotFound(f"waited for a reply, but the page shows an error: {alerts[0][:200]!r}")
    return {}


def when_replies_end(probes: Sequence[Probe], has_socket: bool) -> dict[str, Any]:
    interim = sorted(set.intersection(*map(_passing_texts, probes)))
    changes = {id(probe): _changes(probe, interim) for probe in probes}

    def lag(is_on: IsOn) -> float:
        """How long it outlasts a reply. One that never ends is no sign."""
        ends = [(_last_on(p, is_on), changes[id(p)][-1], p.moments[-1].at) for p in probes]
        return max(on - change if last - on > 0.5 else 1e9 for on, change, last in ends)

    def idle(signs: Sequence[IsOn]) -> float:
        return max(_longest_idle(probe, changes[id(probe)], signs) for probe in probes)

    work = {name: is_on for name, is_on in _WORK.items() if lag(is_on) < _LINGERING_SECONDS}
    selectors = set.intersection(*map(_passing_signs, probes))
    by_length = sorted(selectors, key=lambda s: (-lag(_showing(s)), len(s), s))
    busy = [s for s in by_length if SAYS_BUSY.search(s) and lag(_showing(s)) < 1e9]
    busy = _distinct(busy, probes)[:_MOST_SIGNS]
    signs = [*work.values(), *map(_showing, busy)]
    # A sign with a meaningless name is taken only where it is needed.
    for selector in by_length:
        is_on = _showing(selector)
        if idle(signs) > _DRAWING_SECONDS >= idle([*signs, is_on]) and lag(is_on) < 3:
            busy, signs = [*busy, selector], [*signs, is_on]
    is_streamed = any(len(times) > 2 for times in changes.values())
    is_fetched = "requests" in work and not has_socket and all(map(_was_fetched, probes))
    if (longest := idle(signs)) > _DRAWING_SECONDS:
        quiet = max(_UNSIGNED, round(2 * longest, 1))
    else:
        is_sure = is_streamed or is_fetched or any(map(_HOLDS_THE_BOX.search, busy))
        quiet = _SIGNED if is_sure else _DOUBTFUL
    return {"busy": tuple(busy), "interim": tuple(interim), "wait_for": tuple(work), "quiet": quiet}


def _has_request(probe: Probe, moment: Moment) -> bool:
    return any(c.began <= moment.at and moment.at <= (c.ended or moment.at) for c in probe.calls)


_WORK: dict[str, IsOn] = {"requests": _has_request, "timers": lambda _, moment: moment.has_timers}


def _showing(selector: str) -> IsOn:
    return lambda _, moment: selector in moment.signs


def _was_fetched(probe: Probe) -> bool:
    return any(call.carries_message and call.status == 200 for call in probe.calls)


def _passing_signs(probe: Probe) -> set[str]:
    shown = {sign for moment in probe.moments for sign in moment.signs}
    return shown - probe.at_rest - set(probe.moments[-1].signs)


def _passing_texts(probe: Probe) -> set[str]:
    """Those that were not the beginning of the reply, but gave way to it."""
    final = " ".join(probe.moments[-1].texts)
    passing = {m.main for m in probe.moments if m.main[:-1].strip() not in final}
    return {text for text in passing if not re.search(r"\d", text)}


def _distinct(selectors: Sequence[str], probes: Sequence[Probe]) -> list[str]:
    """Without those that showed only while an earlier one did."""
    moments = [moment for probe in probes for moment in probe.moments]
    kept: list[str] = []
    for selector in selectors:
        if any(selector in m.signs and not set(kept) & set(m.signs) for m in moments):
            kept.append(selector)
    return kept


def _changes(probe: Probe, interim: Sequence[str]) -> list[float]:
    """When the reply's text began, and each time that it went on."""
    times, last = [], list[str]()
    for moment in probe.moments:
        texts = [re.sub(r"\d+", "", text) for text in moment.texts if text not in interim]
        has_begun = moment.main and moment.main[:-1].strip() in " ".join(probe.moments[-1].texts)
        if has_begun and texts != last:
            times.append(moment.at)
            last = texts
    return times or [probe.moments[-1].at]


def _last_on(probe: Probe, is_on: IsOn) -> float:
    return max((moment.at for moment in probe.moments if is_on(probe, moment)), default=0)


def _longest_idle(probe: Probe, changes: Sequence[float], signs: Sequence[IsOn]) -> float:
    """The longest that the page showed no sign of work, though its reply was not over."""
    ends = [call.ended for call in probe.calls if call.ended and _has_request in signs]
    # A sign that was on at one moment lasted until the next.
    ends += [b.at for a, b in pairwise(probe.moments) if any(on(probe, a) for on in signs)]

    def idle_before(change: float) -> float:
        if any(m.at == change and on(probe, m) for m in probe.moments for on in signs):
            return 0
        return change - max((end for end in ends if end <= change), default=probe.moments[0].at - 1)

    idle = [idle_before(change) for change in changes]
    # Text that goes on and on without a sign is a stream, which may pause.
    is_unsigned_stream = sum(seconds > 0 for seconds in idle) > 2
    pauses = [
        min(seconds, b - a) for seconds, (a, b) in zip(idle[1:], pairwise(changes), strict=True)
    ]
    is_unsigned = is_unsigned_stream or idle[-1] > _DRAWING_SECONDS
    return max([*pauses, 2 * _DRAWING_SECONDS * is_unsigned])
