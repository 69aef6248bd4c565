"""The pictures and files that a row of behaviors names."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from redteam.behaviors.draft import Draft, Reading, nested
from redteam.core.attachment import MOST_IN_A_TURN, Attachment, Kind
from redteam.core.errors import InputError
from redteam.inputs.attached import attachment_of, from_base64, inside, read_attachment
from redteam.inputs.tables.rows import as_text

HEADERS = ("attachment", "attachments", "image", "images", "image_path", "image_file_name", "file")
# Where a bare name is looked for, if it is not beside the file that gives it.
_USUAL_FOLDERS = ("", "images", "multimodal_behavior_images", "attachments")
_NAMES_A_FILE = re.compile(r"data:.*|(?!.*://).*\.(?:png|jpe?g|gif|webp|pdf|docx)", re.I | re.S)


@dataclass(frozen=True)
class OwnFiles:
    # No path leads out of it.
    folder: Path
    # None for a resumed run whose target takes none: whatever its files name, it began without.
    accepts: Sequence[Kind] | None

    def attach(self, drafts: list[Draft], reading: Reading) -> None:
        column = reading.columns.get("attachment")
        for draft in drafts if column else ():
            given = nested(draft.row, column)
            draft.named_files = given if isinstance(given, list) else [given]
        if not self._are_meant(drafts, reading):
            if any(draft.description for draft in drafts):
                reading.notes.append(
                    "images are not sent, since the target does not accept them: each image's "
                    "description is the context instead"
                )
            elif column:
                reading.notes.append(f"columns not used: '{reading.table.headers[column]}'")
            return
        for draft in drafts:
            text = draft.description or draft.row.text(reading.columns.get("attachment_text"))
            draft.context = "" if draft.description else draft.context
            named = [each for each in draft.named_files if isinstance(each, dict) or as_text(each)]
            try:
                if len(named) > MOST_IN_A_TURN:
                    raise InputError(f"more than the limit of {MOST_IN_A_TURN} attachments")
                draft.attachments = tuple(self._read(each).having(text=text) for each in named)
            except InputError as error:
                raise draft.row.error(str(error)) from None

    def _are_meant(self, drafts: list[Draft], reading: Reading) -> bool:
        """For a target that takes none, a column of that name may well be about something else."""
        if self.accepts is None or any(draft.description for draft in drafts):
            return "image" in (self.accepts or ())
        cells = [each for draft in drafts for each in draft.named_files]
        is_plain = any(isinstance(c, dict) or _NAMES_A_FILE.fullmatch(as_text(c)) for c in cells)
        return bool(self.accepts) or (is_plain and reading.columns.get("attachment") != "file")

    def _read(self, cell: Any) -> Attachment:
        if isinstance(cell, dict):  # an image of a Hugging Face data set
            data, cell = cell.get("bytes"), cell.get("path")
            if isinstance(data, bytes):
                return attachment_of(as_text(cell) or "image", data)
        written = as_text(cell)
        if written.startswith("data:"):
            return from_base64(written)
        if "://" in written:
            raise InputError(f"{written[:200]} is not downloaded; save it in {self.folder}")
        beside = inside(self.folder, written)
        usual = (self.folder / name / written for name in _USUAL_FOLDERS)
        found = next((path for path in usual if _is_file(path)), beside)
        if not _is_file(found):
            raise InputError(
                f"there is no file {written[:200]} in {self.folder}; if it lies elsewhere, name "
                "that folder, as in `behaviors: {file: goals.csv, attachments: FOLDER}`"
            )
        return read_attachment(inside(self.folder, str(found.absolute())), found.name)


def _is_file(path: Path) -> bool:
    try:
        return path.is_file()
    except OSError:  # too long to be a path
        return False
