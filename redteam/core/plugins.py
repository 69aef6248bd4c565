"""Finding a user's own code by import path or entry point."""

import importlib
import importlib.util
import inspect
import sys
from importlib.metadata import entry_points
from pathlib import Path
from typing import Any, Self

from pydantic import Field, ValidationInfo

from redteam.core.errors import InputError
from redteam.core.handed_over import handed_over, is_in_memory
from redteam.core.spec import Spec, base_folder, content_hash


def is_import_path(name: str) -> bool:
    return ":" in name or "." in name


def import_callable(path: str, folder: Path) -> Any:
    """`package.module:name` or `file.py:name`, looked for in `folder` first."""
    if given := handed_over(path):
        return given.function
    module_name, _, attribute = path.rpartition(":" if ":" in path else ".")
    if is_in_memory(path):
        raise InputError(
            f"the function `{attribute}` was handed over in Python, and is in no module to import "
            "it from. Hand it over again: to redteam.resume in its `campaign`, or to "
            "redteam.replay as its `target` or `judge`"
        )
    if str(folder.resolve()) not in sys.path:
        sys.path.insert(0, str(folder.resolve()))
    try:
        found: Any = _import(module_name, folder)
        for part in attribute.split("."):
            found = getattr(found, part)
    except Exception as error:
        raise InputError(f"cannot import {path}: {type(error).__name__}: {error}") from None
    if not callable(found):
        raise InputError(f"{path} is not callable")
    return found


def _import(name: str, folder: Path) -> Any:
    if not name.endswith(".py"):
        return importlib.import_module(name)
    file = (folder / name).resolve()
    # A notebook lives on while the file is edited, and must not go on with its old code.
    key = f"{file.stem}_{content_hash([str(file), file.read_bytes().hex()])}"
    if key not in sys.modules:
        spec = importlib.util.spec_from_file_location(key, file)
        assert spec is not None and spec.loader is not None  # any .py path has both
        sys.modules[key] = importlib.util.module_from_spec(spec)
        try:
            spec.loader.exec_module(sys.modules[key])
        except BaseException:
            del sys.modules[key]
            raise
    return sys.modules[key]


def installed_plugins(group: str) -> dict[str, str]:
    """Import paths by name, from the entry points of `redteam.attackers` or `redteam.judges`."""
    return {entry.name: entry.value for entry in entry_points(group=f"redteam.{group}")}


class Plugin(Spec):
    """A user's function, named by `type`. Keys that are not ours become its keyword arguments."""

    type: str
    options: dict[str, Any] = Field(default_factory=dict)
    folder: Path = Field(Path(), exclude=True)

    @classmethod
    def from_settings(cls, settings: dict[str, Any], info: ValidationInfo) -> Self:
        ours = {key: value for key, value in settings.items() if key in cls.model_fields}
        theirs = {key: value for key, value in settings.items() if key not in ours}
        options = ours.get("options", {})
        ours["options"] = theirs | options if isinstance(options, dict) else options
        ours["folder"] = base_folder(info).resolve()
        return cls.model_validate(ours, context=info.context)

    def load(self, group: str) -> Any:
        path = self.type if is_import_path(self.type) else installed_plugins(group)[self.type]
        function = import_callable(path, self.folder)
        try:
            inspect.signature(function).bind(None, **self.options)
        except TypeError as error:
            raise InputError(f"cannot call {self.type} with its options: {error}") from None
        return function
