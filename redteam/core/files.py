"""Writing a file so that a failure leaves the old one whole."""

import os
import shutil
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from redteam.core.errors import InputError

_SQLITE = b"SQLite format 3"


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yields a draft, which takes the file's place, and its mode, once it is complete."""
    if path.exists() and not path.is_file():  # a pipe or a terminal
        yield path
        return
    real = path.resolve()
    draft = real.with_name(f".{real.name}.{os.getpid()}.new")
    try:
        real.parent.mkdir(parents=True, exist_ok=True)
        draft.touch()
        if real.exists():
            shutil.copymode(real, draft)
        yield draft
        draft.replace(real)
    except OSError as error:
        raise OSError(error.errno, error.strerror, str(path)) from None
    finally:
        draft.unlink(missing_ok=True)


def write_whole(path: Path, content: str | bytes) -> None:
    with replacing(path) as draft:
        draft.write_bytes(content.encode() if isinstance(content, str) else content)


def write_private(path: Path, content: bytes) -> None:
    """Only its owner can read it, from the first byte on."""
    with replacing(path) as draft:
        draft.chmod(0o600)
        draft.write_bytes(content)


def check_outputs(*paths: Path | None, inputs: Iterable[Path] = ()) -> None:
    """Refuse, before any work, to write results over what cannot be made again."""
    taken = {path.resolve(): "an input of this command, or of its run" for path in inputs}
    for path in filter(None, paths):
        what = taken.get(path.resolve()) or _precious(path)
        if what:
            raise InputError(f"{path} is {what}; choose another file")
        if path.is_file() or not path.exists():
            taken[path.resolve()] = "named for two outputs"
        path.parent.mkdir(parents=True, exist_ok=True)


def _precious(path: Path) -> str | None:
    if path.name.startswith("journal.sqlite"):
        return "a run's journal"
    if not path.is_file():
        return "a folder" if path.is_dir() else None
    if path.suffix.lower() in (".yaml", ".yml", ".py") or path.name == ".env":
        return "a suite, settings or code"
    with path.open("rb") as file:
        return "a run's journal" if file.read(len(_SQLITE)) == _SQLITE else None
