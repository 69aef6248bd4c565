"""An open journal. Only `store` runs statements on it."""

import asyncio
import sqlite3
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from redteam.core.errors import JournalError
from redteam.triage.marks import Marks


class Journal:
    """Writes of one turn of the event loop go into one transaction."""

    def __init__(self, connection: sqlite3.Connection, folder: Path | None = None) -> None:
        self.folder = folder
        self._db = connection
        self._flush_due = False
        self._waiting: list[asyncio.Future[None]] = []
        self._broken: JournalError | None = None
        # Marks live in a file of their own, so the hits that they call false are never stored.
        self.marks = Marks()
        self.marked_false: set[int] = set()
        connection.create_function("is_marked_false", 1, self.marked_false.__contains__)

    def rows(self, sql: str, *values: Any) -> Iterator[Any]:
        return self._db.execute(sql, values)

    def row(self, sql: str, *values: Any) -> Any:
        return self._db.execute(sql, values).fetchone()

    def write(self, sql: str, values: Sequence[Any] = ()) -> int:
        """The new row's id, if there is one. It is stored by the next `commit`, or sooner."""
        if self._broken:
            raise self._broken
        try:
            row = self._db.execute(sql, values).lastrowid
        except sqlite3.OperationalError as error:
            raise self._break(error) from None
        if not self._flush_due:
            with suppress(RuntimeError):  # without a loop, the caller flushes
                asyncio.get_running_loop().call_soon(self._flush_batch)
                self._flush_due = True
        return row or 0

    async def commit(self) -> None:
        if self._flush_due:
            self._waiting.append(asyncio.get_running_loop().create_future())
            await self._waiting[-1]
        if self._broken:
            raise self._broken

    def set_durable(self, durable: bool) -> None:
        """Any commit survives a kill. A durable one waits for the disk, so a power cut too."""
        self._db.execute(f"PRAGMA synchronous = {'FULL' if durable else 'NORMAL'}")

    def flush(self) -> None:
        if self._broken:
            raise self._broken
        try:
            self._db.commit()
        except sqlite3.OperationalError as error:
            raise self._break(error) from None

    @contextmanager
    def all_or_nothing(self) -> Iterator[None]:
        try:
            yield
        except BaseException:
            self._db.rollback()
            raise
        self.flush()

    def _flush_batch(self) -> None:
        waiting, self._waiting, self._flush_due = self._waiting, [], False
        # A failure reaches every waiter through `_broken`; a closed journal has been flushed.
        with suppress(JournalError, sqlite3.ProgrammingError):
            self.flush()
        for future in waiting:
            if not future.done():
                future.set_result(None)

    def _break(self, error: sqlite3.Error) -> JournalError:
        # Rows after a lost one would refer to what is not there, so nothing more is written.
        self._broken = JournalError(
            f"cannot write the journal in {self.folder}: {error}. Nothing more was sent; "
            "what was stored is safe, and `redteam resume` goes on from it"
        )
        return self._broken
