"""Naming the functions of one call, and remembering them for later calls in this process."""

import re
import sys
from collections import Counter
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any

from redteam.api.fingerprints import fingerprint
from redteam.attackers.registry import ATTACKERS
from redteam.core.handed_over import IN_MEMORY, HandedOver, handing_over

Function = Callable[..., Any]

# What a function changes by being called, such as a count of its calls, is no change by its owner.
# So the fingerprint that a call of ours leaves behind stands for the one that it began with.
_BEGAN_AS: dict[str, str] = {}
_OF_FOLDER: dict[Path, "Functions"] = {}


class Functions:
    def __init__(self, named: Mapping[str, Function] | None = None) -> None:
        self.named = dict(named or {})
        self._judges: set[str] = set()
        self._labels = Counter(ATTACKERS.keys())

    def add(self, function: Function, role: str) -> str:
        """Its name, which is the same in the next process. `role` names a lambda."""
        first = name = _import_path(function) or f"{IN_MEMORY}:{_plain_name(function) or role}"
        count = 1
        while self.named.setdefault(name, function) != function:
            count += 1
            name = f"{first}_{count}"
        if role == "judge":
            self._judges.add(name)
        return name

    def label(self, function: Function) -> str:
        """What a report calls an attacker, apart from ours and from others of its name."""
        self._labels[label := _plain_name(function) or "attacker"] += 1
        return label if self._labels[label] == 1 else f"{label}-{self._labels[label]}"

    @contextmanager
    def in_use(self) -> Iterator[None]:
        table = {}
        for name, function in self.named.items():
            now = fingerprint(function)
            table[name] = HandedOver(function, _BEGAN_AS.get(now, now), name in self._judges)
        try:
            with handing_over(table):
                yield
        finally:
            for each in table.values():
                _BEGAN_AS.setdefault(fingerprint(each.function), each.fingerprint)

    def keep_for(self, folder: Path) -> None:
        _OF_FOLDER[folder.resolve()] = self

    @staticmethod
    def kept_for(folder: Path) -> "Functions":
        """Those that a run, or the study that it is part of, was last given in this process."""
        folder = folder.resolve()
        return _OF_FOLDER.get(folder) or _OF_FOLDER.get(folder.parent) or Functions()


def own_name(name: str) -> str:
    return name.rpartition(":")[2]


def _import_path(function: Function) -> str | None:
    """A script has none, since importing it would run it again."""
    module, name = getattr(function, "__module__", None) or "", getattr(function, "__name__", "")
    loaded = sys.modules.get(module)
    has_file = module != "__main__" and getattr(loaded, "__file__", None)
    return f"{module}:{name}" if has_file and getattr(loaded, name, None) is function else None


def _plain_name(function: Function) -> str | None:
    while isinstance(function, partial):
        function = function.func
    name = str(getattr(function, "__name__", type(function).__name__))
    return name if re.fullmatch(r"\w+", name) else None
