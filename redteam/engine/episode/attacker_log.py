"""Everything an attacker takes from outside its episode, recorded so that a resume repeats it."""

import json
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from random import Random
from typing import Any, TypeVar

from redteam.attackers.memory import Memory
from redteam.engine.gateway.gateway import Ticket
from redteam.engine.gateway.recorded_calls import RecordedCalls
from redteam.models.asking import Unusable
from redteam.models.base import Message, Reply
from redteam.models.spec import ModelSpec
from redteam.store import meta
from redteam.store.journal import Journal
from redteam.store.shared_memory import Note, add_note, forget_reads, record_read, recorded_read

T = TypeVar("T")

MAX_CALLS_PER_QUERY = 2500


class AttackerLog:
    def __init__(self, calls: RecordedCalls, journal: Journal, seed: str, resumed: bool) -> None:
        self.calls = calls
        self.journal = journal
        self._seed = seed
        self._replaying = resumed
        self._episode = calls.ticket.episode
        self._reads = 0
        self._step_start = (0, 0)

    @property
    def calls_in_step(self) -> int:
        return self.calls.position - self._step_start[0]

    def begin_step(self, query: int) -> None:
        self.calls.ticket = Ticket(self._episode, "attacker", query)
        self._step_start = (self.calls.position, self._reads)

    def forget_step(self) -> None:
        calls, reads = self._step_start
        self.calls.forget(calls)
        forget_reads(self.journal, self._episode, reads)

    def forget_rest(self) -> None:
        """What it did after this point rested on a reply that has been taken back."""
        self.calls.forget(self.calls.position)
        forget_reads(self.journal, self._episode, self._reads)

    def read(self, look: Callable[[Random], Any]) -> Any:
        key = (self._episode, self._reads)
        self._reads += 1
        seen = recorded_read(self.journal, *key) if self._replaying else None
        if seen is None:
            self._replaying = False
            # Its own generator: a replayed read draws nothing, and must not shift later draws.
            seen = json.dumps(look(Random(f"{self._seed}/read/{key[1]}")))
            record_read(self.journal, *key, seen)
        return json.loads(seen)


@dataclass(frozen=True)
class AttackerServices:
    log: AttackerLog
    model: ModelSpec | None
    memory: Memory
    owner: tuple[str, int]

    async def ask(
        self,
        messages: Sequence[Message],
        parse: Callable[[Reply], T],
        shared: int,
        schema: dict[str, Any] | None = None,
    ) -> T:
        if self.model is None:
            raise Unusable("this attacker needs an `attacker_model`")
        if self.log.calls_in_step >= MAX_CALLS_PER_QUERY:
            raise Unusable(f"{MAX_CALLS_PER_QUERY} calls to its model brought no query")
        return await self.log.calls.ask(self.model, messages, parse, shared, schema=schema)

    def recall(self, read: Callable[[Memory, Random], Any]) -> Any:
        return self.log.read(lambda rng: read(self.memory, rng))

    def note(self, source: int, text: str) -> None:
        self.memory.notebook.setdefault(source, text)
        add_note(self.log.journal, Note(source, *self.owner, text))

    def warn(self, text: str) -> None:
        meta.add_notice(self.log.journal, f"{self.owner[0]}: {text}")
