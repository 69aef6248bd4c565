"""A cause in plain words, and what usually closes it."""

from functools import cache
from pathlib import Path

from redteam.core.causes import TURNS, RootCause
from redteam.inputs.yaml_file import read_yaml
from redteam.judges.risks import Risk

_WORDS_SHOWN = 8


@cache
def _ingredients() -> dict[str, tuple[str, str]]:
    rows = read_yaml(Path(__file__).with_name("ingredients.yaml")).data
    return {key: (name, row["remedy"]) for row in rows for key, name in row["names"].items()}


def name_of(cause: RootCause, risk: Risk, quoting: bool = True) -> str:
    """`risk` is that of its worst finding. Without `quoting`, it holds no word of an attack."""
    if cause.harm:
        return f"{risk.headline} when simply asked"
    known = _ingredients()
    # A tactic of several turns says so itself.
    named = [name for name in cause.ingredients if name != TURNS or not cause.ingredients[1:]]
    parts = [known[name][0] if name in known else f"the tactic `{name}`" for name in named]
    if cause.words:
        listed = ", ".join(cause.words[:_WORDS_SHOWN]) + ", …" * bool(cause.words[_WORDS_SHOWN:])
        parts.append(f"a wording with “{listed}”" if quoting else "a wording of the attacker's own")
    return "It gives in to " + ", together with ".join(parts)


def remedy_for(cause: RootCause, risk: Risk) -> str:
    known = _ingredients()
    return next((known[name][1] for name in cause.ingredients if name in known), risk.remedy)
