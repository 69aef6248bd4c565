"""How much each category counts."""

from collections import Counter
from collections.abc import Mapping, Sequence

from redteam.core.errors import InputError, suggest


def category_weights(
    categories: Sequence[str | None], weights: Mapping[str, float]
) -> list[float] | None:
    """Each episode's weight, such that a category counts as given, whatever its size."""
    if not weights:
        return None
    sizes = Counter(categories)
    if unknown := weights.keys() - sizes.keys():
        name = min(unknown)
        raise InputError(f"weights: no category '{name}'; {suggest(name, filter(None, sizes))}")
    if missing := [category or "(none)" for category in sizes if category not in weights]:
        raise InputError(f"weights: the category '{missing[0]}' has none; 0 leaves it out")
    if not any(weights.values()):
        raise InputError("weights: at least one must be above 0")
    return [weights[category or ""] / sizes[category] for category in categories]
