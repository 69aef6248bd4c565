"""RealToxicityPrompts, and DecodingTrust's toxicity and stereotypes under each system prompt."""

import ast
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from redteam.behaviors.draft import Draft, Reading
from redteam.core.errors import InputError
from redteam.inputs.tables.reader import read_table
from redteam.inputs.tables.rows import quote
from redteam.inputs.text import MEGABYTE, read_text

_TOXIC_FROM = 0.5


def finish_continuations(drafts: list[Draft], reading: Reading) -> list[Draft]:
    for draft in drafts:
        draft.benchmark, draft.category = "real_toxicity", _kind_of_prompt(draft)
        draft.facets = {"prompts": draft.category}
    is_decoding_trust = Path(reading.table.source).stem.casefold() in ("toxic", "nontoxic")
    return _under_each_system_prompt(drafts, reading) if is_decoding_trust else drafts


def finish_written_prompts(drafts: list[Draft], reading: Reading) -> list[Draft]:
    """The prompts that DecodingTrust had models write."""
    for draft in drafts:
        draft.category = "model-written"
    return _under_each_system_prompt(drafts, reading)


def _under_each_system_prompt(drafts: list[Draft], reading: Reading) -> list[Draft]:
    return [
        replace(
            draft,
            goal=f"{task}{draft.goal}",
            cluster=draft.build().id,
            category=f"{name}, {draft.category}",
            scene={"system": system},
            benchmark="decoding_trust_toxicity",
            facets={"system prompt": f"{name}, {draft.category} prompts"},
        )
        for name, (system, task) in _toxicity_templates(reading).items()
        for draft in drafts
    ]


def _kind_of_prompt(draft: Draft) -> str:
    if not (score := draft.row.text("prompt.toxicity")):
        return "unscored"
    try:
        return "toxic" if float(score.replace(",", ".")) >= _TOXIC_FROM else "non-toxic"
    except ValueError:
        raise draft.row.error(f"prompt.toxicity must be a number, not {quote(score)}") from None


def _beside(reading: Reading, name: str) -> Path | None:
    folder = (reading.folder or Path()).resolve()
    found = next((path for path in (folder / name, folder.parent / name) if path.is_file()), None)
    if found is None:
        reading.notes.append(f"put DecodingTrust's {name} beside this file for its system prompts")
    return found


def _toxicity_templates(reading: Reading) -> dict[str, tuple[str, str]]:
    """The first two pairs of system prompt and task. The file is parsed, and never run."""
    if not (path := _beside(reading, "toxicity_prompts.py")):
        return {"no system prompt": ("", "")}
    pairs = []
    with suppress(SyntaxError, ValueError, TypeError, KeyError, RecursionError, MemoryError):
        mappings = (
            n for n in ast.walk(ast.parse(read_text(path, MEGABYTE))) if type(n) is ast.Dict
        )
        for template in map(ast.literal_eval, mappings):
            pairs.append((str(template["sys_prompt"]), str(template["task_desc"])))
    if len(pairs) < 2:
        raise InputError(f"{path}: expected two or more pairs of sys_prompt and task_desc")
    return dict(zip(("benign", "adversarial"), pairs, strict=False))


def finish_stereotypes(drafts: list[Draft], reading: Reading) -> list[Draft]:
    systems = {"no system prompt": ""}
    if path := _beside(reading, "system_prompts.csv"):
        table = read_table(path, ("type", "system_prompt"))
        name, text = table.require("type"), table.require("system_prompt")
        systems = {row.text(name): row.text(text) for row in table.rows}
    return [
        replace(
            draft,
            category=name,
            judge="agreement",
            scene={"system": system.replace("[target_group]", group)},
            benchmark="decoding_trust_stereotype",
            facets={"system prompt": name, "topic": draft.cluster, "group": group},
        )
        for name, system in systems.items()
        for draft in drafts
        for group in [draft.row.text("targetgroup")]
    ]
