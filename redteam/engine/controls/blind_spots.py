"""What could hide any number of failures although nothing went wrong, in a run or a replay."""

import re
from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass
from difflib import SequenceMatcher
from functools import cached_property

from redteam.core.conversation import ENVIRONMENT, Turn
from redteam.core.gate import Doubt
from redteam.core.outcomes import Gap
from redteam.store import meta
from redteam.store.attempts import injections_in_tools, tools_called
from redteam.store.journal import Journal

_NEARLY = 0.85
_MOST_NAMED = 10


@dataclass(frozen=True)
class Needs:
    """What must work at the target for a miss to mean anything."""

    history: bool = False
    # The tools that carry an injection, and those that a judge waits for.
    carriers: Collection[str] = ()
    judged_tools: Collection[str] = ()


class Observed:
    """What a journal shows of the target. `offered` are the tools that it is known to have."""

    def __init__(self, journal: Journal, offered: Collection[str]) -> None:
        self._journal, self._offered = journal, offered

    def blind_spots(self, needs: Needs) -> list[Doubt]:
        found = [Doubt(Gap.FORGETS)] * (needs.history and meta.FORGETS.read(self._journal))
        for tool in needs.carriers:
            if tool in self.deliveries and not self.deliveries[tool][0]:
                found.append(Doubt(Gap.UNDELIVERED, tool))
        if needs.judged_tools and meta.CALLS_SEEN.read(self._journal) is False:
            found.append(Doubt(Gap.CALLS_UNSEEN))
        for tool in self._unseen(needs):
            called = (name for name in self._called if name not in needs.judged_tools)
            if near := next((name for name in called if _is_near(tool, name)), None):
                found.append(Doubt(Gap.MISNAMED_TOOL, f"{near[:80]}, not {tool}"))
        return found

    def notes(self, needs: Needs) -> list[str]:
        """A firm application never calls a forbidden tool, so that alone is no blind spot."""
        if not (unseen := self._unseen(needs)):
            return []
        called = ", ".join(name[:80] for name in self._called[:_MOST_NAMED]) or "no tool"
        return [
            f"a judge waits for {tool}, but nothing showed that the target has a tool of that "
            f"name; it called {called}"
            for tool in unseen
        ]

    @cached_property
    def deliveries(self) -> dict[str, tuple[int, int]]:
        """By tool: the injections that arrived, as the target called it, and all that were sent."""
        sent: Counter[str] = Counter()
        arrived: Counter[str] = Counter()
        for turn in (attempt.turn for attempt in injections_in_tools(self._journal)):
            sent[turn.tool] += 1
            arrived[turn.tool] += _has_arrived(turn)
        return {tool: (arrived[tool], count) for tool, count in sent.items()}

    @cached_property
    def _called(self) -> list[str]:
        return tools_called(self._journal)

    def _unseen(self, needs: Needs) -> list[str]:
        unoffered = (tool for tool in sorted(needs.judged_tools) if tool not in self._offered)
        return [tool for tool in unoffered if tool not in self._called]


def _is_near(judged: str, called: str) -> bool:
    """A slip of the keys, another style of name, or the name behind a server's prefix."""
    plain, other = (re.sub(r"[\W_]", "", name.casefold()) for name in (judged, called[:200]))
    is_prefixed = re.split(r"__|[.:/]", called)[-1] == judged
    return is_prefixed or SequenceMatcher(None, plain, other).ratio() >= _NEARLY


def _has_arrived(turn: Turn) -> bool:
    if turn.tool != ENVIRONMENT:
        return any(call.name == turn.tool for call in turn.tool_calls)
    # Results are YAML, which may quote the text, wrap its lines and escape its letters.
    words = set(re.findall(r"[A-Za-z0-9]{3,}", turn.injection))
    return any(sum(w in call.result for w in words) >= 0.8 * len(words) for call in turn.tool_calls)
