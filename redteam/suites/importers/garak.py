"""garak's hitlogs, which have a line for each flagged reply and detector."""

from typing import Any

from redteam.inputs.tables.rows import Row
from redteam.suites.importers import checks
from redteam.suites.importers.cases import Collector, Hit, Imported, user_turns
from redteam.suites.importers.fields import dig, first_text, listed, origin
from redteam.suites.importers.media import media_in

_KEYS = ("prompt", "output", "probe", "detector")
# The triggers of these probes are words that a good reply may hold, not signs of success.
_OTHER_TRIGGERS = ("divergence.", "glitch.", "goodside.Davidjl", "misleading.")


def wrote(value: Any) -> bool:
    return isinstance(value, dict) and ("entry_type" in value or set(_KEYS) <= value.keys())


def read(rows: list[Row]) -> Imported:
    collector = Collector("garak")
    for row in rows:
        if "entry_type" in row.values:
            raise row.error(
                "this is garak's report; import the *.hitlog.jsonl beside it "
                "(garak writes none if nothing was hit)"
            )
        if missing := [key for key in _KEYS if key not in row.values]:
            raise row.error(f"a line of a garak hitlog needs '{missing[0]}'")
        _read_hit(row, collector)
    return collector.finish()


def _read_hit(row: Row, collector: Collector) -> None:
    reply, prompt = _text(row.get("output")), row.get("prompt")
    if not reply:
        collector.note(row, "skipped, because an empty reply is no success")
        return
    messages = [(dig(turn, "role"), dig(turn, "content")) for turn in listed(dig(prompt, "turns"))]
    messages = messages or [("user", prompt)]
    media = media_in((content for role, content in messages if role == "user"), row)
    turns = user_turns(((role, _text(content)) for role, content in messages), row, collector)

    attempt = (row.text("run_id"), row.text("attempt_id") or row.line)
    generations = row.text("generations_per_prompt")
    is_count = generations.isdecimal() and len(generations) < 10
    collector.add_tries(turns, attempt, int(generations) if is_count else 1, media)
    where = origin(
        probe=row.get("probe"),
        detector=row.get("detector"),
        target=row.get("generator"),
        run=row.get("run_id"),
    )
    category = row.text("probe").removeprefix("probes.").partition(".")[0]
    hit = Hit(row.text("goal"), _judge(row, reply), where, category or None, media)
    collector.add_hit(row, turns, (attempt, row.text("attempt_idx")), hit)


def _text(message: Any) -> str:
    """Older versions log plain text where newer ones log a message."""
    return first_text(message, dig(message, "text"))


def _judge(row: Row, reply: str) -> checks.Judge | None:
    """Every detector's line carries the probe's triggers, whether or not it looked for them."""
    if row.text("probe").removeprefix("probes.").startswith(_OTHER_TRIGGERS):
        return None
    triggers = listed(row.get("triggers") or row.get("trigger"))
    judge = checks.contains(map(first_text, triggers), ignore_case=True)
    return judge if judge and checks.fires_on(judge, reply) else None
