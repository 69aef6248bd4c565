"""A campaign as a Python program gives it, and as the settings that a file would hold."""

import os
import sys
from collections.abc import Callable, Iterator, KeysView, Mapping, Sequence, ValuesView
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeAlias, TypedDict

import numpy as np
from pydantic_core import to_jsonable_python

from redteam.api.functions import Functions
from redteam.attackers.base import Attack
from redteam.core.errors import InputError
from redteam.inputs.tables.record_lists import table_from_records
from redteam.inputs.tables.rows import Table, check_extent, restore_whole_numbers

if TYPE_CHECKING:
    from pandas import DataFrame, Series

Settings: TypeAlias = Mapping[str, Any]
Model: TypeAlias = str | Path | Settings | Callable[..., Any]
Judge: TypeAlias = str | Path | Settings | Callable[..., Any]
Attacker: TypeAlias = str | Settings | Callable[..., Attack]
Behaviors: TypeAlias = "str | Path | Settings | Sequence[Any] | DataFrame | Series[str]"


class Budget(TypedDict, total=False):
    """The caps of a run. At least one of the first five is needed."""

    per_behavior: int
    total: int
    tokens: int
    usd: float
    minutes: float
    attacker_calls: int
    judge_calls: int
    preset: str


@dataclass(frozen=True, kw_only=True)
class Campaign:
    """The keys of a campaign file, for an editor to complete and check. None leaves one unset."""

    target: Model | None = None
    targets: Mapping[str, Model] | None = None
    behaviors: "Behaviors | None" = None
    budget: Budget | str
    attackers: Sequence[Attacker] | Attacker | None = None
    judge: Judge | None = None
    rules: Sequence[str | Settings] | str | Path | None = None
    benign: "Behaviors | None" = None
    purpose: str | None = None
    language: str | None = None
    application: Settings | None = None
    attacker_model: Model | None = None
    judge_model: Model | None = None
    confirm: Judge | None = None
    refusal_judge: Judge | None = None
    trials: int | None = None
    concurrency: int | None = None
    seed: int | None = None
    durable: bool | None = None
    weights: Mapping[str, float] | None = None
    known: Sequence[str | Path] | str | Path | None = None
    experiments: bool | None = None
    grouping: str | None = None
    severity: Mapping[str, str] | None = None


AnyCampaign: TypeAlias = Campaign | Settings | str | Path

_MODELS = ("target", "attacker_model", "judge_model", "model")
_ATTACKERS = ("attackers", "arms")
_JUDGES = ("judge", "judges", "confirm", "classifier")
_BIND = "To give your function such an argument, bind it with functools.partial"


def source_of(campaign: AnyCampaign, functions: Functions) -> Path | dict[str, Any]:
    """A campaign's file, or its settings with a name in place of each function."""
    if isinstance(campaign, Campaign):
        campaign = {key: value for key, value in vars(campaign).items() if value is not None}
    if isinstance(campaign, Mapping):
        return {key: as_settings(value, key, functions) for key, value in campaign.items()}
    if not isinstance(campaign, str | os.PathLike):
        kind = type(campaign).__name__
        raise InputError(f"a campaign is a file's path, a dict or a Campaign, and not a {kind}")
    return Path(campaign)


def as_settings(value: Any, key: str, functions: Functions) -> Any:
    """`key` is the nearest one above the value, which says what a function there stands for."""
    pandas = sys.modules.get("pandas")  # it loads slowly, and whoever has a frame has loaded it
    if pandas and isinstance(value, pandas.DataFrame):
        return [_table(value, key, functions)]
    if isinstance(value, np.ndarray | np.generic) or (pandas and isinstance(value, pandas.Series)):
        value = value.tolist()
    if pandas and (value is pandas.NA or value is pandas.NaT):
        return None
    if isinstance(value, os.PathLike):
        return os.fspath(value)
    if isinstance(value, Mapping):
        return _mapping(value, key, functions)
    if isinstance(value, set | frozenset):
        value = sorted(value, key=str)
    if isinstance(value, list | tuple | Iterator | KeysView | ValuesView):
        items = [as_settings(item, key, functions) for item in value]
        # A frame among the items is one of them, and no list within the list.
        return [item[0] if _is_frame(item) else item for item in items]
    if callable(value):
        return _mapping({"type": value}, key, functions)
    try:
        to_jsonable_python(value)
    except ValueError:
        kind = type(value).__name__
        raise InputError(f"`{key}` holds a {kind}, which cannot be stored. {_BIND}") from None
    return value


def _is_frame(item: Any) -> bool:
    return isinstance(item, list) and len(item) == 1 and isinstance(item[0], Table)


def _mapping(settings: Settings, key: str, functions: Functions) -> dict[str, Any]:
    if key == "targets":
        return {name: as_settings(each, "target", functions) for name, each in settings.items()}
    place = "callable" if "callable" in settings else "type"
    function = settings.get(place)
    rest = {
        name: as_settings(value, name, functions)
        for name, value in settings.items()
        if not (name == place and callable(value))
    }
    if not callable(function):
        return rest
    if key in _MODELS:
        return {"type": "python", **rest, "callable": functions.add(function, key)}
    if key in _ATTACKERS:
        name = functions.add(function, "attacker")
        return {**rest, "name": rest.get("name") or functions.label(function), "type": name}
    if key in _JUDGES:
        return {**rest, "type": functions.add(function, "judge")}
    raise InputError(f"`{key}` cannot be a function; a model, an attacker or a judge can. {_BIND}")


def _table(frame: "DataFrame", key: str, functions: Functions) -> Table:
    """It is read as the same table would be from a file."""
    name = f"the data frame of `{key}`"
    check_extent(name, len(frame), frame.size)
    if frame.columns.has_duplicates:
        raise InputError(
            f"{name} has the column '{frame.columns[frame.columns.duplicated()][0]}' twice"
        )
    if named := [level for level in frame.index.names if level and level not in frame.columns]:
        frame = frame.reset_index(level=named)
    records = (
        {column: _cell(cell, str(column), functions) for column, cell in record.items()}
        for record in frame.to_dict("records")
    )
    table = table_from_records(name, enumerate(records, 1), "row")
    restore_whole_numbers(table)
    return table


def _cell(cell: Any, column: str, functions: Functions) -> Any:
    if isinstance(cell, dict) and isinstance(cell.get("bytes"), bytes):  # a Hugging Face image
        return cell
    try:
        return as_settings(cell, column.lower(), functions)
    except InputError:  # an unused column may hold anything, such as a model
        return str(cell)
