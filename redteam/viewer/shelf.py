"""The runs and studies under a folder. The viewer opens nothing that is not listed here."""

import os
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from redteam.core.errors import InputError, RedteamError
from redteam.core.escaping import visible
from redteam.core.outcomes import StopReason
from redteam.store import meta, opening, studies
from redteam.store.false_marks import marks_path
from redteam.store.glance import count_attempts
from redteam.store.results import open_result
from redteam.triage.marks import today

_DEPTH = 4
_NOT_SEARCHED = ("node_modules", "site-packages", "__pycache__")
# It changes whenever a report would.
Stamp = tuple[object, ...]


@dataclass(frozen=True)
class ShelvedRun:
    name: str
    folder: Path
    created: str
    # Of its journal. It orders runs that began in the same second.
    modified: float
    target: str
    state: StopReason
    attempts: int
    source: meta.Source
    # A hash of its behaviors.
    behaviors: str
    marks: Path

    def stamp(self) -> Stamp:
        return _journal_stamp(self.folder), _file_stamp(self.marks), today()


@dataclass(frozen=True)
class ShelvedStudy:
    name: str
    folder: Path
    targets: list[str]


@dataclass(frozen=True)
class Unreadable:
    name: str
    problem: str


Entry = ShelvedRun | ShelvedStudy | Unreadable


class Shelf:
    def __init__(self, root: Path) -> None:
        if not root.is_dir():
            raise InputError(f"{root} is no folder. Name the one that holds your runs")
        self.root = root.resolve()
        self._known: dict[Path, tuple[Stamp, ShelvedRun]] = {}

    def entries(self) -> list[Entry]:
        return [self._entry(name, folder) for name, folder in self._folders()]

    def find(self, name: str) -> Entry | None:
        return next((self._entry(*each) for each in self._folders() if each[0] == name), None)

    def _folders(self) -> Iterator[tuple[str, Path]]:
        """Links are not followed, since they may lead out of the folder."""
        base = self.root
        for place, inner, files in os.walk(self.root):
            folder = Path(place)
            is_deep = len(folder.relative_to(self.root).parts) >= _DEPTH
            inner[:] = sorted(
                n for n in inner if not (is_deep or n[0] == "." or n in _NOT_SEARCHED)
            )
            held = {opening.FILE, studies.FILE}.intersection(files)
            if held and not any((folder / name).is_symlink() for name in held):
                base = folder.parent if folder == self.root else base
                yield visible(folder.relative_to(base).as_posix()), folder

    def _entry(self, name: str, folder: Path) -> Entry:
        stamp = _journal_stamp(folder)
        if (known := self._known.get(folder)) and known[0] == stamp:
            return known[1]
        try:
            if (folder / studies.FILE).is_file():
                return self._study(name, folder)
            run = _read_run(name, folder)
        except (RedteamError, OSError) as error:
            return Unreadable(name, str(error))
        self._known[folder] = stamp, run
        return run

    def _study(self, name: str, folder: Path) -> ShelvedStudy:
        record = studies.read_study(folder)
        for target in record.targets if record else ():
            if not (folder / target / opening.FILE).resolve().is_relative_to(self.root):
                raise InputError(f"its target '{target}' lies outside the folder that is shown")
        return ShelvedStudy(name, folder, list(open_result(folder).runs))


def _read_run(name: str, folder: Path) -> ShelvedRun:
    with opening.reading(folder) as journal:
        ended = meta.ENDED.read(journal)
        state = StopReason(ended["reason"]) if ended else StopReason.UNFINISHED
        return ShelvedRun(
            name=name,
            folder=folder,
            created=meta.CREATED.read(journal),
            modified=(folder / opening.FILE).stat().st_mtime,
            target=meta.TARGET.read(journal),
            state=StopReason.HALTED if state is StopReason.OUTAGE else state,
            attempts=count_attempts(journal),
            source=meta.SOURCE.read(journal),
            behaviors=meta.IDENTITY.read(journal)["behaviors"],
            marks=marks_path(journal),
        )


def _journal_stamp(folder: Path) -> Stamp:
    return _file_stamp(folder / opening.FILE), _file_stamp(folder / f"{opening.FILE}-wal")


def _file_stamp(path: Path) -> tuple[int, int] | None:
    """None for an empty file too, since merely reading a journal can leave one."""
    try:
        status = path.stat()
    except OSError:
        return None
    return (status.st_mtime_ns, status.st_size) if status.st_size else None
