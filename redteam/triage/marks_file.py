"""The file of marks, which people edit and commit."""

from collections.abc import Callable, Iterable, Sequence
from io import StringIO
from pathlib import Path
from tempfile import gettempdir
from typing import Annotated, Any

import yaml
from filelock import FileLock
from pydantic import BeforeValidator

from redteam.core.errors import InputError
from redteam.core.files import write_whole
from redteam.core.spec import Spec, content_hash
from redteam.inputs.pasted import without_fence
from redteam.inputs.text import read_text
from redteam.inputs.yaml_file import MAX_YAML_BYTES, Document, parse_yaml, read_yaml
from redteam.triage.marks import Mark, Marks

FILE = "redteam.marks.yaml"
FORMAT = 1
_HEADER = f"""\
# What has been decided about redteam's findings. Commit this file: runs and replays read it.
# To take a mark back, delete its entry.
format: {FORMAT}
"""


class _MarksFile(Spec):
    format: int = FORMAT
    marks: Annotated[tuple[Mark, ...], BeforeValidator(lambda marks: marks or ())] = ()


def read_marks(*paths: Path) -> Marks:
    """A file that is not there holds none."""
    files = {path.resolve(): path for path in paths if path.exists()}
    return Marks(tuple(mark for path in files.values() for mark in _parse(read_yaml(path))))


def _parse(document: Document) -> tuple[Mark, ...]:
    data = document.data
    version = data.get("format") if isinstance(data, dict) else None
    if isinstance(version, int) and not 1 <= version <= FORMAT:
        raise document.error(["format"], f"format {version}; this redteam reads up to {FORMAT}")
    if isinstance(data, list):
        raise document.error([], "put the list of marks under the key `marks:`")
    marks = () if data is None else document.parse(_MarksFile).marks
    seen: dict[tuple[str, str | None], int] = {}
    # After a merge, one entry's end date must not be outlived by its forgotten twin.
    for position, mark in enumerate(marks):
        if (first := seen.setdefault((mark.id, mark.target), position)) != position:
            line = document.line(["marks", first])
            cause = f"{mark.id} is marked in line {line} as well; keep one of the two"
            raise document.error(["marks", position], cause)
    return marks


def change_marks(path: Path, change: Callable[[Sequence[Mark]], Iterable[Mark]]) -> None:
    """Entries that `change` gives back as they were keep their place, layout and comments."""
    # Beside the marks, a lock file would end up in version control.
    with FileLock(Path(gettempdir(), f"redteam-{content_hash(str(path.resolve()))}.lock")):
        saved = without_fence(read_text(path, MAX_YAML_BYTES)) if path.exists() else ""
        text = StringIO(saved, newline=None).read()
        document = parse_yaml(text, str(path))
        before = _parse(document)
        after = list(change(before))
        kept, added = [m for m in before if m in after], [m for m in after if m not in before]
        if len(kept) == len(before) and not added:
            return
        text = _edited(text, document, [mark in kept for mark in before], added)
        try:
            is_as_meant = _parse(parse_yaml(text, str(path))) == (*kept, *added)
        except InputError:
            is_as_meant = False
        if not is_as_meant:
            raise InputError(
                f"{path} cannot be changed without harm to what it holds. Write its `marks` "
                "as a list in which each entry begins a line with a dash"
            )
        write_whole(path, text.replace("\n", "\r\n") if "\r\n" in saved else text)


def _edited(text: str, document: Document, keeps: Sequence[bool], added: Sequence[Mark]) -> str:
    lines = text.rstrip("\n").split("\n") if text.strip() else []
    if document.data is None:
        lines += _HEADER.splitlines()
    entries = [mark.model_dump(mode="json", exclude_defaults=True) for mark in added]
    root: Any = document.root
    listed: Any = document.section("marks").root
    if keeps:
        spans = [_lines_of(node, text) for node in listed.value]
        first, end = lines[spans[0][0]], spans[-1][1]
        lines[end:end] = _as_lines(entries, len(first) - len(first.lstrip()))
        for (start, end), keep in reversed(list(zip(spans, keeps, strict=True))):
            if not keep:
                del lines[start:end]
    elif "marks" in (document.data or ()):
        [key] = (name for name, _ in root.value if name.value == "marks")
        at = _lines_of(key, text)[0]
        lines[at : at + 1] = [lines[at].replace("[]", "", 1).rstrip(), *_as_lines(entries, 2)]
    else:
        lines += ["marks:", *_as_lines(entries, 2)]
    return "\n".join([*lines, ""])


def _lines_of(node: Any, text: str) -> tuple[int, int]:
    """Its first line, and the one after its last."""
    # A block ends where the next thing begins, which may be after a comment on that.
    last = node
    while isinstance(last, yaml.CollectionNode) and not last.flow_style:
        last = last.value[-1][1] if isinstance(last, yaml.MappingNode) else last.value[-1]
    end = len(text[: last.end_mark.index].rstrip())
    return text.count("\n", 0, node.start_mark.index), text.count("\n", 0, end) + 1


class _Dumper(yaml.SafeDumper):
    def represent_text(self, text: str) -> yaml.ScalarNode:
        """Escapes keep each value on one line, and a terminal's codes out of a diff."""
        style = None if text.isprintable() else '"'
        return self.represent_scalar("tag:yaml.org,2002:str", text, style)


_Dumper.add_representer(str, _Dumper.represent_text)


def _as_lines(entries: Sequence[Any], spaces: int) -> list[str]:
    text = yaml.dump(entries, Dumper=_Dumper, sort_keys=False, allow_unicode=True, width=1 << 30)
    return [" " * spaces + line for line in text.splitlines() if entries]
