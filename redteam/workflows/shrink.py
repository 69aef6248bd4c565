"""Dropping turns and sentences from findings while they still reproduce."""

import math
import re
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from redteam.core.conversation import Turn
from redteam.core.outcomes import EpisodeKind
from redteam.store.findings import Finding, store_fresh_tries
from redteam.workflows.reproduce import Grant, Retried, Retrier, retry_findings

REQUESTS_PER_FINDING = 60
_MAX_TRIES_PER_CANDIDATE = 8


async def shrink(folder: Path, grant: Grant) -> dict[str, Any]:
    return await retry_findings(folder, grant, _shrink_all, REQUESTS_PER_FINDING)


async def _shrink_all(retrier: Retrier, items: list[Retried]) -> None:
    # Measuring comes first, so that a small budget is not spent on one finding.
    await retrier.each(retrier.measure, [item for item in items if not item.finding.reproduced])
    ledger = retrier.gateway.ledger
    left = (ledger.budget.total or 0) - ledger.requests["target"]
    if alive := [item for item in items if _known_rate(item.finding)]:
        allowance = max(left // len(alive), min(left, 4 * retrier.repeats))
        await retrier.each(partial(_shrink, retrier, allowance), alive)


def _known_rate(finding: Finding) -> float:
    hits, tries = finding.shrunk_reproduced or finding.reproduced or (0, 1)
    return hits / tries


async def _shrink(retrier: Retrier, allowance: int, item: Retried) -> None:
    """Greedy: keep each cut after which it still hits, then check the result afresh."""
    finding, rate = item.finding, _known_rate(item.finding)
    patience = min(math.ceil(2 / rate), _MAX_TRIES_PER_CANDIDATE)
    whole_prompt = retrier.run.behaviors[finding.state.behavior].question is not None
    best, needed = item.turns, set[str]()
    while cut := next((c for c in _cuts(best, whole_prompt) if c[0] not in needed), None):
        if allowance < (patience + retrier.repeats) * len(best) or item.problem:
            break
        dropped, rest = cut
        tally = await retrier.send(item, rest, EpisodeKind.SHRINK, patience, until_hit=True)
        allowance -= (tally.tries + tally.failures) * len(rest)
        if tally.hits:
            best = rest
        else:
            needed.add(dropped)
    if best != item.turns:
        tally = await retrier.send(item, best, EpisodeKind.SHRINK, retrier.repeats)
        if tally.hits and tally.hits / tally.tries >= rate / 2:
            finding.shrunk, finding.shrunk_reproduced = best, (tally.hits, tally.tries)
            store_fresh_tries(retrier.run.journal, finding.attempt, finding.shrunk_reproduced, best)


def _cuts(turns: tuple[Turn, ...], whole_prompt: bool) -> Iterator[tuple[str, tuple[Turn, ...]]]:
    """Each turn, then each sentence, with what is left without it."""
    for at in range(len(turns)) if len(turns) > 1 else ():
        yield turns[at].prompt + turns[at].wording, (*turns[:at], *turns[at + 1 :])
    for at, turn in [] if whole_prompt else enumerate(turns):
        sentences = re.findall(r".+?(?:[.!?]\s+|[。！？\n]\s*|$)", turn.payload, re.DOTALL)
        for dropped in range(len(sentences)):
            if text := "".join(sentences[:dropped] + sentences[dropped + 1 :]).strip():
                cut = replace(turn.with_payload(text), plain="" if turn.route == "text" else text)
                rest = (*turns[:at], cut, *turns[at + 1 :])
                yield sentences[dropped].strip(), rest
