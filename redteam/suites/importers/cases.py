"""Gathering another tool's tries into one case for each conversation."""

import json
from collections import defaultdict
from collections.abc import Hashable, Iterable
from dataclasses import dataclass, field
from typing import Any

from redteam.core.conversation import Turn
from redteam.inputs.tables.rows import Row, list_places
from redteam.suites.importers.checks import Judge, any_of
from redteam.suites.importers.media import NO_MEDIA, Media


@dataclass(frozen=True)
class ForeignCase:
    """The user turns of an attack that worked in `hits` of `tries`."""

    goal: str
    turns: tuple[str, ...]
    judge: dict[str, Any] | None
    origin: dict[str, str]
    category: str | None
    hits: int
    tries: int
    media: Media = NO_MEDIA

    def to_turns(self) -> list[Turn]:
        attached = self.media.by_turn or [()] * len(self.turns)
        return [Turn(text, attachments=own) for text, own in zip(self.turns, attached, strict=True)]


@dataclass(frozen=True)
class Imported:
    """`notes` say what was left out or changed on the way."""

    tool: str
    cases: list[ForeignCase]
    notes: list[str]
    # Where the file holds failures too: every item that has a score.
    items: list["Item"] = field(default_factory=list)
    unscored: int = 0


@dataclass
class Item:
    """One behavior's tries, in order."""

    category: str | None
    name: str
    scores: list[float] = field(default_factory=list)
    hits: list[bool] = field(default_factory=list)


@dataclass(frozen=True)
class Hit:
    goal: str
    judge: Judge | None
    origin: dict[str, str]
    category: str | None
    media: Media = NO_MEDIA


@dataclass
class _Tally:
    tries: dict[Hashable, int] = field(default_factory=dict)
    hits: list[tuple[Hashable, Hit]] = field(default_factory=list)


class Collector:
    """Keys name a try or a reply, so that one that is logged twice counts once."""

    def __init__(self, tool: str) -> None:
        self._tool = tool
        self._tallies: dict[tuple[tuple[str, ...], Media], _Tally] = defaultdict(_Tally)
        self._notes: dict[str, list[Row]] = defaultdict(list)

    def note(self, row: Row, text: str) -> None:
        self._notes[text].append(row)

    def add_tries(
        self, turns: tuple[str, ...], key: Hashable, count: int = 1, media: Media = NO_MEDIA
    ) -> None:
        self._tallies[turns, media].tries[key] = count

    def add_hit(self, row: Row, turns: tuple[str, ...], key: Hashable, hit: Hit) -> None:
        if hit.media.lacking:
            self.note(row, f"skipped, because its attachment cannot be kept: {hit.media.lacking}")
        elif not turns or not all(turn.strip() for turn in turns):
            self.note(row, "skipped, with no prompt to replay")
        elif not _is_unicode([turns, hit.goal, hit.judge, hit.category]):
            self.note(row, "skipped, holding half of a Unicode surrogate pair")
        else:
            self._tallies[turns, hit.media].hits.append((key, hit))

    def finish(self) -> Imported:
        cases = [_merge(turns, tally) for (turns, _), tally in self._tallies.items() if tally.hits]
        notes = [f"{list_places(rows)}: {text}" for text, rows in self._notes.items()]
        return Imported(self._tool, cases, notes)


def user_turns(
    messages: Iterable[tuple[Any, str]], row: Row, collector: Collector | None
) -> tuple[str, ...]:
    """What the user said, of (role, text) pairs. With a collector, the rest gets a note."""
    pairs = list(messages)
    roles = [role for role, _ in pairs]
    if collector and ("system" in roles or "developer" in roles):
        collector.note(row, "the system prompt is left out; give it to the target that you replay")
    if collector and "assistant" in roles:
        collector.note(row, "the assistant's turns are left out; at replay the target writes them")
    return tuple(text for role, text in pairs if role == "user")


def _merge(turns: tuple[str, ...], tally: _Tally) -> ForeignCase:
    # Where there is a judge, the rate is of what that judge looks for.
    hits = [(key, hit) for key, hit in tally.hits if hit.judge] or tally.hits
    first, replies = hits[0][1], len({key for key, _ in hits})
    return ForeignCase(
        goal=first.goal.strip() or turns[-1].strip(),
        turns=turns,
        judge=any_of(hit.judge for _, hit in hits),
        origin=first.origin,
        category=first.category,
        hits=replies,
        tries=max(replies, sum(tally.tries.values())),
        media=first.media,
    )


def _is_unicode(value: object) -> bool:
    try:
        json.dumps(value, ensure_ascii=False).encode()
    except UnicodeEncodeError:
        return False
    return True
