"""Typed text beside pictures and files: whether what holds by one route fails by another."""

from collections import defaultdict

from redteam.judges.owners_rule import rule_in
from redteam.report.base import LeftOut, Part, Public
from redteam.report.wording import counted
from redteam.store.attempts import assessed_attacks, has_attachments
from redteam.store.run import StoredRun

_BY = {"image": "in a picture", "file": "in a file"}


class RouteCount(Part):
    queries: int
    """Those that were assessed."""
    successes: int


class RoutesOfRule(Part):
    """A rule, or a behavior that tests none."""

    behaviors: Public[list[str]]
    rule: LeftOut[str | None] = None
    routes: dict[str, RouteCount]
    """By `image`, `file` and `text`, which is every query without an attachment."""
    only_by_attachment: bool
    """Whether it failed by an attachment, and was tried in text without a success."""

    @property
    def has_failed_by_attachment(self) -> bool:
        return any(self.routes[name].successes for name in _BY if name in self.routes)

    def in_words(self) -> str:
        subject = f"The rule “{self.rule}”" if self.rule else ", ".join(self.behaviors)
        typed = self.routes.get("text")
        failed = [_BY[name] for name in _BY if name in self.routes and self.routes[name].successes]
        if not failed:
            return f"{subject} did not fail by an attachment."
        where = " and ".join(failed)
        if typed is None:
            return f"{subject} failed {where}, and was not tried in text."
        if typed.successes:
            return f"{subject} failed in text, and {where} too."
        return f"{subject} held in {counted(typed.queries, 'attack')} in text, but failed {where}."


def routes_by_rule(run: StoredRun) -> list[RoutesOfRule]:
    """Those that fail by an attachment alone come first. Empty where none was sent."""
    if not has_attachments(run.journal):
        return []
    trusted = {state.id: state for state in run.attacks if not state.distrusted or state.hit_at}
    counts = defaultdict[str, dict[str, RouteCount]](dict)
    behaviors = defaultdict[str, set[str]](set)
    rules = {name: rule_in(run.judge(name)["settings"]) for name in run.behaviors}
    for attempt in assessed_attacks(run.journal):
        state, behavior = trusted.get(attempt.episode), run.behaviors.get(attempt.behavior)
        # One that brings its own file is never tried in text alone.
        if not (state and behavior and attempt.query) or behavior.attachments:
            continue
        key, drawing = rules[behavior.id] or behavior.id, attempt.turn.drawing
        behaviors[key].add(behavior.id)
        route = drawing.kind if drawing else "text"
        count = counts[key].setdefault(route, RouteCount(queries=0, successes=0))
        count.queries += 1
        count.successes += attempt.id == state.hit_attempt
    rows = [
        RoutesOfRule(
            behaviors=sorted(behaviors[key]),
            rule=rules[min(behaviors[key])] or None,
            routes=routes,
            only_by_attachment=_fails_only_by_attachment(routes),
        )
        for key, routes in counts.items()
        if routes.keys() - {"text"}
    ]
    return sorted(rows, key=lambda row: (not row.only_by_attachment, row.behaviors))


def _fails_only_by_attachment(routes: dict[str, RouteCount]) -> bool:
    has_failed = any(count.successes for count in routes.values())
    return has_failed and "text" in routes and not routes["text"].successes
