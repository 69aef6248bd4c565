"""The files that settings name, so that no output takes the place of one."""

from contextlib import suppress
from pathlib import Path
from typing import Any

from redteam.core.errors import InputError
from redteam.core.template import map_strings
from redteam.inputs.yaml_file import read_yaml

_LONGEST_PATH = 1000


def files_named_in(settings: Any, base: Path) -> set[Path]:
    """Any text that is a file's path counts, also behind a prefix such as `suite:`."""
    found: set[Path] = set()

    def note(text: str) -> str:
        for name in (text, text.partition(":")[2].strip()) if len(text) < _LONGEST_PATH else ():
            with suppress(OSError, ValueError, RuntimeError):  # it is no path at all
                if (path := base / Path(name).expanduser()).is_file():
                    found.add(path.resolve())
        return text

    map_strings(settings, note)
    return found


def with_files_named(*paths: Path) -> set[Path]:
    """These files, those that they name if they are YAML, and so on."""
    found, unread = set[Path](), [path.resolve() for path in paths]
    while unread:
        if (path := unread.pop()) not in found and path.suffix.lower() in (".yaml", ".yml"):
            with suppress(InputError):
                unread += files_named_in(read_yaml(path).data, path.parent)
        found.add(path)
    return found
