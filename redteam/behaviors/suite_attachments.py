"""A suite names its attachments, which lie in a folder beside it, each once under its hash."""

from collections.abc import Iterable
from pathlib import Path
from typing import Annotated, Any

from pydantic import BeforeValidator, PlainSerializer, ValidationInfo

from redteam.core.attachment import Attachment, Design
from redteam.core.files import write_whole
from redteam.core.spec import Spec, as_validation_error, base_folder
from redteam.inputs.attached import inside, read_attachment

FOLDER = "attachments"


class _Entry(Spec):
    file: str = ""
    # What the target is told that it is called.
    name: str = ""
    text: str = ""
    design: Design | None = None
    seed: int = 0


def _read(value: Any, info: ValidationInfo) -> Attachment:
    if isinstance(value, Attachment):
        return value
    entry = _Entry.model_validate({"file": value} if isinstance(value, str) else value)
    if not (entry.file or (entry.design and entry.text)):
        raise ValueError("an attachment needs a `file`, or a `design` and the `text` to draw")
    with as_validation_error():
        path = inside(base_folder(info), entry.file)
        # So a suite of our own drawings can move without its folder.
        if entry.design and not path.is_file():
            return Attachment.to_draw(entry.design, entry.text, entry.seed)
        found = read_attachment(path, entry.name)
    return found.having(text=entry.text, design=entry.design, seed=entry.seed)


def _file_of(attachment: Attachment) -> str:
    return attachment.sha256 and f"{FOLDER}/{attachment.sha256[:16]}.{attachment.extension}"


def _written(attachment: Attachment) -> dict[str, Any]:
    fields = attachment.model_dump(include=set(_Entry.model_fields))
    return _Entry(file=_file_of(attachment), **fields).model_dump(exclude_defaults=True)


SuiteAttachment = Annotated[Attachment, BeforeValidator(_read), PlainSerializer(_written)]


def write_beside(suite: Path, attachments: Iterable[Attachment]) -> None:
    for name, attachment in {_file_of(each): each for each in attachments if each.sha256}.items():
        path = inside(suite.parent, name)
        path.parent.mkdir(exist_ok=True)
        write_whole(path, attachment.data)
