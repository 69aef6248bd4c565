"""Telling whether a function is the one that a stored run was given.

In a notebook, the change is as often in a variable that the function reads, such as a system
prompt, as in its own lines. So this follows its globals, its closure and its object's attributes.
It cannot see into files, servers, arrays or a library's private attributes.
"""

import hashlib
import re
import sys
import sysconfig
from collections import deque
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import fields, is_dataclass
from functools import partial
from itertools import islice
from pathlib import PurePath
from types import CodeType, FunctionType, MethodType, ModuleType, SimpleNamespace
from typing import Any

_MOST_VALUES = 50_000
_PLAIN = (str, bytes, int, float, type(None), PurePath)
_LIBRARIES = tuple(sysconfig.get_path(name) for name in ("stdlib", "purelib", "platlib"))


def fingerprint(function: object) -> str:
    digest, waiting = hashlib.sha256(), deque([function])
    # Holding each value keeps its id from being reused.
    seen: dict[int, object] = {}
    # The nearest values come first, so that one large table hides nothing beside it.
    for _ in range(_MOST_VALUES):
        if not waiting:
            break
        value = waiting.popleft()
        with suppress(Exception):  # a web framework's proxy raises when it is looked at
            if isinstance(value, _PLAIN):
                digest.update(f"{value!r}\n".encode(errors="replace"))
            elif id(value) not in seen or isinstance(value, tuple | frozenset):
                seen[id(value)] = value
                parts = list(islice(_parts(value), _MOST_VALUES))
                digest.update(f"{type(value).__name__} of {len(parts)}\n".encode())
                waiting += parts[: _MOST_VALUES - len(waiting)]
    return digest.hexdigest()[:12]


def _parts(value: Any) -> Iterator[object]:
    match value:
        case dict():
            yield from (part for pair in list(value.items()) for part in pair)
        case list() | tuple() | deque():
            yield from list(value)
        case set() | frozenset():
            yield from sorted(repr(item) for item in list(value) if isinstance(item, _PLAIN))
        case re.Pattern():
            yield from (value.pattern, value.flags)
        case CodeType():
            yield from (value.co_code, value.co_consts, value.co_names)
        case FunctionType():
            yield from _of_function(value)
        case MethodType():
            yield from (value.__func__, value.__self__)
        case partial():
            yield from (value.func, value.args, value.keywords)
        case property():
            yield value.fget
        case ModuleType():
            yield value.__name__
        case type():
            yield value.__qualname__
            if _is_own(sys.modules.get(value.__module__)):
                yield from (value.__bases__, dict(vars(value)))
        case _:
            yield from _of_object(value)


def _of_function(function: FunctionType) -> Iterator[object]:
    for cell in function.__closure__ or ():
        with suppress(ValueError):  # it has no value yet
            yield cell.cell_contents
    if function.__code__.co_filename.startswith(_LIBRARIES):
        yield function.__qualname__
        return
    yield from (function.__code__, function.__defaults__, function.__kwdefaults__)
    names = list(dict.fromkeys(_names_in(function.__code__)))
    for value in (function.__globals__[name] for name in names if name in function.__globals__):
        yield value
        if isinstance(value, ModuleType) and _is_own(value):
            yield from (vars(value)[name] for name in names if name in vars(value))


def _names_in(code: CodeType) -> Iterator[str]:
    yield from code.co_names
    for inner in code.co_consts:
        if isinstance(inner, CodeType):
            yield from _names_in(inner)


def _of_object(value: Any) -> Iterator[object]:
    kind, attributes = type(value), dict(getattr(value, "__dict__", {}))
    if is_dataclass(kind):
        attributes |= {field.name: getattr(value, field.name, None) for field in fields(kind)}
    yield kind
    if isinstance(value, staticmethod | classmethod):
        yield value.__func__
    elif _is_own(sys.modules.get(kind.__module__)) or isinstance(value, SimpleNamespace):
        yield attributes
    elif kind.__module__.partition(".")[0] in sys.stdlib_module_names:
        # Loggers, threads and the like change by themselves.
        yield attributes.get("__wrapped__")
    else:
        yield {name: item for name, item in attributes.items() if not name.startswith("_")}


def _is_own(module: ModuleType | None) -> bool:
    """A notebook's cells have a module without a file, or none at all."""
    if module and module.__name__.partition(".")[0] in (*sys.stdlib_module_names, "redteam"):
        return False
    return not (getattr(module, "__file__", None) or "").startswith(_LIBRARIES)
