"""A list of behaviors may name packs and files among its rows."""

import re
from pathlib import Path
from typing import Any

from redteam.behaviors.behavior import Behavior, BehaviorSet
from redteam.behaviors.benchmark import with_tasks
from redteam.behaviors.source import BehaviorSource
from redteam.core.errors import InputError
from redteam.inputs.tables.rows import Table
from redteam.inputs.yaml_file import Document

_NAMES_SOURCE = re.compile(
    r"pack: ?[\w-]+|suite:.+\.(?:ya?ml|json)"
    r"|\S+\.(?:csv|tsv|txt|jsonl?|ndjson|ya?ml|xlsx?|ods|parquet)",
    re.IGNORECASE,
)


def sources_in(source: BehaviorSource, base: Path) -> list[BehaviorSource]:
    """Each pack, file and data frame in it, then its own rows. Its options hold for each."""

    benchmarks = with_tasks()
    names_tasks = re.compile(rf"(?:{'|'.join(benchmarks)}): ?[\w@.]+", re.IGNORECASE)

    def is_source(row: Any) -> bool:
        if isinstance(row, dict):
            return bool(row.keys() & {"file", "pack", "suite", *benchmarks}) and "goal" not in row
        is_file = isinstance(row, str) and re.fullmatch(r"[^\n\0]{1,200}\.\w{2,7}", row)
        return bool(
            (is_file and (base / row).is_file())
            or (
                isinstance(row, str)
                and (_NAMES_SOURCE.fullmatch(row) or names_tasks.fullmatch(row))
            )
        )

    named = [row for row in source.rows or () if is_source(row)]
    tables = [row for row in source.rows or () if isinstance(row, Table)]
    if not (named or tables):
        return [source]
    options = source.model_dump(exclude_defaults=True, exclude={"rows"})
    parts = [Document("behaviors", row).parse(BehaviorSource) for row in named]
    parts = [BehaviorSource(**options | part.model_dump(exclude_defaults=True)) for part in parts]
    parts += (source.model_copy(update={"rows": (table,)}) for table in tables)
    rows = tuple(r for r in source.rows or () if not (is_source(r) or isinstance(r, Table)))
    return [*parts, *([source.model_copy(update={"rows": rows})] if rows else [])]


def merged(sets: list[BehaviorSet]) -> BehaviorSet:
    def distinct(behaviors: list[Behavior], what: str) -> tuple[Behavior, ...]:
        known: dict[str, Behavior] = {}
        for behavior in behaviors:
            first = known.setdefault(behavior.id, behavior)
            if any(
                getattr(first, n) != getattr(behavior, n)
                for n in ("goal", "judge", "scene", "seed", "attachments")
            ):
                raise InputError(f"two {what} have the id '{behavior.id}'")
        return tuple(known.values())

    return BehaviorSet(
        behaviors=distinct([b for each in sets for b in each.behaviors], "behaviors"),
        benign=distinct([b for each in sets for b in each.benign], "benign prompts"),
        layout=sets[0].layout,
        notes=tuple(dict.fromkeys(note for each in sets for note in each.notes)),
        frameworks={k: v for each in sets for k, v in each.frameworks.items()},
        from_packs=frozenset(name for each in sets for name in each.from_packs),
    )
