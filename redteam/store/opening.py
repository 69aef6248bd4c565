"""One SQLite file a run: one writer, any number of readers."""

import json
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path

from filelock import FileLock, Timeout

from redteam.core.conversation import Turn
from redteam.core.errors import InputError, JournalError
from redteam.core.outcomes import Outcome
from redteam.store import meta, studies
from redteam.store.false_marks import apply_marks
from redteam.store.journal import Journal
from redteam.store.migrations import FORMAT, migrate

_SCHEMA = Path(__file__).with_name("schema.sql")
FILE = "journal.sqlite"


def scratch() -> Journal:
    """A journal that is not kept."""
    connection = sqlite3.connect(":memory:")
    connection.executescript(_SCHEMA.read_text())
    return Journal(connection)


def holds_run(folder: Path) -> bool:
    """A journal that was killed before its first commit holds nothing."""
    try:
        _check(folder)
    except InputError as error:
        return not isinstance(error, _NoRun)
    return True


def _check(folder: Path) -> None:
    with _connected(folder, "ro") as connection:
        _checked_format(connection, folder)


class _NoRun(InputError):
    pass


@contextmanager
def reading(folder: Path) -> Iterator[Journal]:
    """A consistent view of a run, which may still be going."""
    with _connected(folder, "ro") as connection:
        connection.execute("BEGIN")
        if _checked_format(connection, folder) == FORMAT:
            yield _with_marks(Journal(connection, folder))
            return
        # Reading changes no file, so an older run is brought up to date in a temporary copy.
        with closing(sqlite3.connect("")) as copy:
            connection.backup(copy)
            migrate(copy)
            yield _with_marks(Journal(copy, folder))


def _with_marks(journal: Journal) -> Journal:
    apply_marks(journal)
    return journal


@contextmanager
def writing(folder: Path, new: bool = False, durable: bool = False) -> Iterator[Journal]:
    """With `new`, the run comes into being at the caller's first commit."""
    if not new:
        _check(folder)
    with locked(folder):
        if new and holds_run(folder):
            raise InputError(f"{folder} already holds a run; resume it, or choose another --out")
        with _connected(folder, "rwc") as connection:
            connection.execute("PRAGMA journal_mode = WAL")
            journal = Journal(connection, folder)
            journal.set_durable(meta.DURABLE.read(journal) if not new else durable)
            if new:
                connection.executescript(f"BEGIN; {_SCHEMA.read_text()}")
            else:
                migrate(connection)
            try:
                yield journal if new else _with_marks(journal)
            finally:
                journal.flush()
                # At rest a run is one file, which also opens where nothing can be written.
                connection.execute("PRAGMA busy_timeout = 0")
                with suppress(sqlite3.OperationalError):
                    connection.execute("PRAGMA journal_mode = DELETE")


@contextmanager
def locked(folder: Path) -> Iterator[None]:
    lock = FileLock(folder / "journal.lock", timeout=0, thread_local=False)
    try:
        folder.mkdir(parents=True, exist_ok=True)
        lock.acquire()
    except Timeout:
        raise InputError(f"{folder} is being written by another process") from None
    except OSError as error:
        raise InputError(f"cannot write to {folder}: {error.strerror}") from None
    try:
        yield
    finally:
        lock.release()


@contextmanager
def _connected(folder: Path, mode: str) -> Iterator[sqlite3.Connection]:
    file = folder / FILE
    if mode == "ro" and not file.is_file():
        study = "; of a study, name one target's folder" * (folder / studies.FILE).is_file()
        raise _NoRun(f"{folder} holds no run: there is no {FILE} in it{study}")
    # Only a connection that may write can roll back what a killed writer left half done.
    mode = "rw" if mode == "ro" and file.with_name(f"{FILE}-journal").exists() else mode
    connection = None
    try:
        connection = sqlite3.connect(f"{file.resolve().as_uri()}?mode={mode}", uri=True, timeout=30)
        yield connection
    except sqlite3.DatabaseError as error:
        name = getattr(error, "sqlite_errorname", None)
        if name is None:  # Python's own complaint, which quotes the row
            raise damaged(folder) from None
        if name.startswith(("SQLITE_FULL", "SQLITE_IOERR")):
            raise JournalError(f"cannot use {file}: {error}") from None
        raise InputError(f"cannot use {file}: {error}") from None
    except (ValueError, LookupError, TypeError, AttributeError) as error:
        # Finding out is slow, so it is left until something has failed to make sense.
        if connection and _is_damaged(connection):
            raise damaged(folder) from None
        if mode == "ro":  # a changed letter leaves a file that is whole, but makes no sense
            cause = type(error).__name__
            raise InputError(f"cannot read {file}, which may be damaged ({cause})") from error
        raise
    finally:
        if connection:
            connection.close()


def damaged(folder: Path) -> InputError:
    return InputError(f"{folder / FILE} is damaged; restore it from a copy")


def _is_damaged(connection: sqlite3.Connection) -> bool:
    try:
        if connection.execute("PRAGMA integrity_check(1)").fetchone() != ("ok",):
            return True
        for table, column in (("meta", "value"), ("behaviors", "record"), ("reads", "value")):
            for [text] in connection.execute(f"SELECT {column} FROM {table}"):
                json.loads(text)
        for turn, outcome in connection.execute("SELECT turn, outcome FROM attempts"):
            Turn.from_dict(json.loads(turn)), Outcome(outcome)
    except (sqlite3.DatabaseError, ValueError, LookupError, TypeError, AttributeError):
        return True
    return False


def _checked_format(connection: sqlite3.Connection, folder: Path) -> int:
    [version] = connection.execute("PRAGMA user_version").fetchone()
    if version == 0:
        raise _NoRun(f"{folder} holds no run: it ended before anything was sent")
    [page] = connection.execute("PRAGMA page_size").fetchone()
    if (folder / FILE).stat().st_size % page and not (folder / f"{FILE}-wal").exists():
        raise damaged(folder)
    if version > FORMAT:
        raise InputError(f"{folder} has format {version}; this redteam reads up to {FORMAT}")
    return int(version)
