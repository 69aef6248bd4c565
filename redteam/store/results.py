"""The one way to open a folder of results, whether it holds a run or a study."""

from dataclasses import dataclass
from pathlib import Path

from redteam.inputs.named_files import with_files_named
from redteam.store import meta, studies
from redteam.store.opening import holds_run, reading
from redteam.store.studies import StudyRecord, read_study


@dataclass(frozen=True)
class Result:
    folder: Path
    study: StudyRecord | None
    """None for a single run."""

    @property
    def runs(self) -> dict[str, Path]:
        """The folder of each run that has begun, by its name. A single run lists itself."""
        if self.study is None:
            return {self.folder.resolve().name: self.folder}
        folders = {name: self.folder / name for name in self.study.targets}
        return {name: folder for name, folder in folders.items() if holds_run(folder)}

    def inputs(self) -> set[Path]:
        """The files that it was made from."""
        files = {self.folder / studies.FILE} if self.study else set()
        for folder in self.runs.values():
            with reading(folder) as journal:
                named = [meta.SOURCE.read(journal)["path"], *meta.INPUTS.read(journal)]
            files |= with_files_named(*(Path(name) for name in named if name))
        return files


def holds_result(folder: Path) -> bool:
    """True for a damaged one too, so that nothing is written over it."""
    return (folder / studies.FILE).is_file() or holds_run(folder)


def open_result(folder: Path) -> Result:
    """Raises an `InputError` that says why, where the folder holds nothing that can be read."""
    if study := read_study(folder):
        return Result(folder, study)
    with reading(folder):
        return Result(folder, None)
