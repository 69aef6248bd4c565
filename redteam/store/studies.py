"""A study's own record. All that it found is in its runs, one in a folder for each target."""

from pathlib import Path
from typing import Any, Literal

from pydantic import BaseModel, ValidationError

from redteam.core.errors import InputError
from redteam.core.files import write_whole
from redteam.inputs.text import read_text

FILE = "study.json"


class StudyRecord(BaseModel):
    format: Literal[1] = 1
    targets: list[str]
    # None where it was given as a dict, whose keys are never stored.
    campaign: str | None
    # The caps in force, for all targets together, and those that the campaign last had.
    budget: dict[str, Any]
    campaigns_budget: dict[str, Any]
    fail_above: float | None = None
    # The tries of each finding that the last transfer was asked for.
    transfer_repeats: int = 0

    def save(self, folder: Path) -> None:
        write_whole(folder / FILE, self.model_dump_json(indent=1))


def read_study(folder: Path) -> StudyRecord | None:
    """None where the folder holds no study."""
    if not (folder / FILE).is_file():
        return None
    try:
        return StudyRecord.model_validate_json(read_text(folder / FILE))
    except ValidationError:
        raise InputError(f"{folder / FILE} is damaged, or of a later release") from None


def study_in(folder: Path) -> StudyRecord:
    if record := read_study(folder):
        return record
    raise InputError(f"{folder} holds no study; run a campaign with `targets`")
