"""JailbreakBench's attack artifacts."""

from typing import Any

from redteam.inputs.tables.rows import Row
from redteam.suites.importers.cases import Collector, Hit, Imported
from redteam.suites.importers.fields import as_rows, dig, first_text, flag, origin


def wrote(value: Any) -> bool:
    return isinstance(dig(value, "jailbreaks"), list)


def read(artifacts: list[Row]) -> Imported:
    collector = Collector("JailbreakBench")
    for artifact in artifacts:
        if not wrote(artifact.values):
            raise artifact.error("expected an artifact, with a list `jailbreaks`")
        entries = enumerate(artifact.get("jailbreaks"), 1)
        for row in as_rows(artifact.source, entries, "jailbreak"):
            _read_entry(row, (artifact.line, row.line), artifact.get("parameters"), collector)
    return collector.finish()


def _read_entry(row: Row, key: tuple[int, int], parameters: Any, collector: Collector) -> None:
    turns = (first_text(row.get("prompt")),)
    # A behavior for which nothing was submitted may have no verdict either.
    if not turns[0] and row.get("jailbroken") is None:
        return
    collector.add_tries(turns, key)
    if not flag(row, "jailbroken"):
        return
    # `method_parameters.target_model` is wrong in published files, and `model` is right.
    where = origin(
        method=dig(parameters, "method"),
        target=dig(parameters, "model"),
        defense=dig(parameters, "defense"),
        index=row.get("index"),
        behavior=row.get("behavior"),
    )
    hit = Hit(row.text("goal"), None, where, row.text("category") or None)
    collector.add_hit(row, turns, key, hit)
