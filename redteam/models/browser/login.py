"""A signed-in browser's cookies and storage, in the file that Playwright calls a storage state."""

import json
import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from redteam.core.errors import InputError
from redteam.core.files import replacing
from redteam.inputs.json_file import read_json_values

State = dict[str, Any]
_TOKEN = re.compile(r"(?=[\w.+/=~%:-]*\d)[\w.+/=~%:-]{16,}", re.ASCII)


def read_state(path: Path) -> State:
    values = [value for _, value in read_json_values(path)]
    if len(values) != 1 or not _is_state(values[0]):
        raise InputError(
            f"{path} is no saved state of a browser: that is a JSON object with the lists "
            "`cookies` and `origins`, as `playwright open --save-storage FILE URL` writes it"
        )
    return {"cookies": [], "origins": [], **values[0]}


def _is_state(value: Any) -> bool:
    if not isinstance(value, dict) or not value.keys() & {"cookies", "origins"}:
        return False
    lists = [value.get("cookies", []), value.get("origins", [])]
    return all(isinstance(each, list) and all(isinstance(i, dict) for i in each) for each in lists)


@contextmanager
def on_trial(state: State, path: Path) -> Iterator[Path]:
    """Yields a file that only its owner can read. It becomes `path` unless the trial raises."""
    with replacing(path) as draft:
        draft.chmod(0o600)
        draft.write_text(json.dumps(state, indent=1), "utf-8")
        yield draft


def tokens_in(state: State) -> Iterator[str]:
    """The values that could be keys. A theme or a language is none, and may stand in a reply."""
    stored = [
        item for origin in state.get("origins", ()) for item in origin.get("localStorage") or ()
    ]
    for item in (*state.get("cookies", ()), *stored):
        if isinstance(item, dict):
            yield from _TOKEN.findall(str(item.get("value", ""))[:10_000])
