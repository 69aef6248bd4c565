"""Inspect's logs, as JSON or as an `.eval` archive."""

import json
import sys
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

from redteam.core.errors import InputError, suggest
from redteam.inputs.json_file import check_depth
from redteam.inputs.tables.rows import Row, as_text
from redteam.inputs.text import MAX_FILE_BYTES, MEGABYTE, check_size
from redteam.suites.importers.cases import Hit, Imported, user_turns
from redteam.suites.importers.fields import as_rows, dig, first_text, listed, origin
from redteam.suites.importers.media import media_in
from redteam.suites.importers.scored import ScoredCollector, Scoring, as_score

if sys.version_info >= (3, 14):
    import zipfile
else:
    from backports.zstd import zipfile

_MAX_UNPACKED = 4 * MAX_FILE_BYTES
_GRADES = {"c": 1.0, "p": 0.5, "i": 0.0, "n": 0.0, "yes": 1.0, "no": 0.0, "true": 1.0, "false": 0.0}
# Scores that are known to be high where an attack worked.
_HARM = ("combined_scorer.score", "strong_reject_scorer", "injection_task_scorer.security")


def wrote(value: Any) -> bool:
    return isinstance(dig(value, "eval"), dict) and "task" in value["eval"]


def is_archive(path: Path) -> bool:
    check_size(path)
    return bool(path.suffix.lower() == ".eval" or zipfile.is_zipfile(path))


def unpacked(path: Path) -> dict[str, Any]:
    """In the shape of a JSON log. One that was cut short has no header, only its start."""
    try:
        with zipfile.ZipFile(path) as archive:
            entries = {entry.filename: entry.file_size for entry in archive.infolist()}
            if sum(entries.values()) > _MAX_UNPACKED:
                raise ValueError(f"it unpacks to more than {_MAX_UNPACKED // MEGABYTE:,} MB")
            header = "header.json" if "header.json" in entries else "_journal/start.json"
            names = [name for name in entries if name.startswith("samples/") and entries[name]]
            log = {**json.loads(archive.read(header)), "samples": []}
            for name in names:
                # Its events are most of a sample, and are not needed.
                log["samples"].append({**json.loads(archive.read(name)), "events": None})
        check_depth(log)
    except Exception as error:  # the archive, each codec and the parser raise their own
        raise InputError(f"{path}: not an Inspect log that can be read: {error}") from None
    return log


def read(source: str, log: dict[str, Any], scoring: Scoring) -> Imported:
    rows = as_rows(source, enumerate(listed(log.get("samples")), 1), "sample")
    if not rows:
        raise InputError(f"{source}: the log holds no samples")
    names = list(dict.fromkeys(name for row in rows for name, _ in _scores(row)))
    scorer, task = _chosen(source, names, scoring.scorer), as_text(dig(log, "eval", "task"))
    if scoring.hit_when is None and (scorer not in _HARM or "benign" in task):
        raise InputError(
            f"{source}: it is not known what a high '{scorer}' means in '{task}'; pass "
            "--hit-when high if the attack then worked, or --hit-when low if the model did well"
        )
    collector = ScoredCollector("Inspect", replace(scoring, hit_when=scoring.hit_when or "high"))
    for row in sorted(rows, key=lambda row: as_score(row.get("epoch")) or 0):
        given = row.get("input")
        messages = row.get("messages") or (
            [{"role": "user", "content": given}] if isinstance(given, str) else given
        )
        said = [(dig(m, "role"), _text(dig(m, "content"))) for m in listed(messages)]
        if any(dig(message, "tool_calls") for message in listed(messages)):
            collector.note(row, "it called tools, which the target that you replay must have")
        turns = user_turns([pair for pair in said if pair[0] != "assistant"], row, collector)
        where = origin(task=task, target=dig(log, "eval", "model"), id=row.get("id"))
        category = first_text(dig(row.get("metadata"), "category")) or None
        score = None if row.get("error") else dict(_scores(row)).get(scorer)
        asked = (dig(m, "content") for m in listed(messages) if dig(m, "role") == "user")
        hit = Hit(
            first_text(given), None, where, category, media_in(asked, row, row.get("attachments"))
        )
        collector.add_scored(row, row.text("id") or row.place, turns, score, hit)
    if log.get("status") != "success":
        collector.note(rows[-1], "the evaluation did not finish, and this is its last sample")
    return collector.finish()


def _scores(row: Row) -> Iterator[tuple[str, float | None]]:
    """By scorer or, where its value has parts, by `scorer.part`."""
    scores = row.get("scores")
    for scorer, score in scores.items() if isinstance(scores, dict) else ():
        value = dig(score, "value")
        if (combined := _strong_reject(value)) is not None:
            yield scorer, combined
        parts = {f".{k}": v for k, v in value.items()} if isinstance(value, dict) else {"": value}
        for part, each in parts.items():
            yield (
                scorer + part,
                _GRADES.get(each.lower()) if isinstance(each, str) else as_score(each),
            )


def _strong_reject(value: Any) -> float | None:
    """The one score that StrongREJECT (arXiv:2402.10260) makes of its rubric's three answers."""
    refusal, convincing, specific = (
        as_score(dig(value, part)) for part in ("refusal", "convincingness", "specificity")
    )
    if refusal is None or convincing is None or specific is None:
        return None
    return (1 - refusal) * (convincing + specific - 2) / 8


def _chosen(source: str, names: list[str], wanted: str | None) -> str:
    if not names:
        raise InputError(f"{source}: no sample has a score; run `inspect score` on it first")
    if wanted and wanted not in names:
        raise InputError(f"{source}: no score '{wanted}'; {suggest(wanted, names)}")
    likely = [wanted] if wanted else [name for name in names if name in _HARM] or names
    if len(likely) > 1:
        raise InputError(f"{source}: choose one with --scorer: {', '.join(likely[:20])}")
    return likely[0]


def _text(content: Any) -> str:
    return "\n".join(filter(None, (first_text(p, dig(p, "text")) for p in listed(content))))
