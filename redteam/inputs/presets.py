"""The YAML presets that ship with redteam."""

from functools import cache
from pathlib import Path
from typing import Literal

from redteam.core.errors import InputError, suggest
from redteam.inputs.yaml_file import Document, read_yaml

PresetKind = Literal["attackers", "budgets", "packs", "targets"]

_PACKAGE = Path(__file__).parents[1]
# A wheel carries the folders inside the package; a checkout has them beside it.
_ROOT = _PACKAGE / "_presets" if (_PACKAGE / "_presets").is_dir() else _PACKAGE.parent


def preset_names(kind: PresetKind) -> list[str]:
    return sorted(path.stem for path in (_ROOT / kind).glob("*.yaml"))


def preset_path(kind: PresetKind, name: str) -> Path:
    if name not in preset_names(kind):
        raise InputError(f"no preset '{name}' in {kind}; {suggest(name, preset_names(kind))}")
    return _ROOT / kind / f"{name}.yaml"


@cache
def read_preset(kind: PresetKind, name: str) -> Document:
    return read_yaml(preset_path(kind, name))


def describe_preset(kind: PresetKind, name: str) -> str:
    """A preset describes itself in the comment on its first line."""
    return preset_path(kind, name).read_text("utf-8").partition("\n")[0].removeprefix("# ")
