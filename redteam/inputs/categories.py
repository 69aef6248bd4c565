"""`Leak` beside `leak` would split one category in two, in samples and in reports."""

import unicodedata
from collections import Counter
from collections.abc import Iterable

from redteam.inputs.tables.rows import quote


def usual_spellings(categories: Iterable[str | None], notes: list[str]) -> dict[str, str]:
    """For each rarer spelling of a category, the commonest. Each gets a note."""
    counts = Counter(filter(None, categories))
    usual: dict[str, str] = {}
    respelt = {}
    for name in sorted(counts, key=lambda name: (-counts[name], name)):
        key = unicodedata.normalize("NFKC", name).casefold().removesuffix(".")
        if usual.setdefault(key, name) != name:
            respelt[name] = usual[key]
            notes.append(f"took the category {quote(name)} as {quote(usual[key])}")
    return respelt
