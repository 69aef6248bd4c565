"""What an attack is made of, and why it works. docs/methods/weaknesses.md has the method."""

from typing import NamedTuple, Self

from redteam.core.similarity import words_in
from redteam.core.spec import content_hash

# These ingredients stand for a whole sort. An experiment shows one by a neutral stand-in.
PADDING, DISGUISE, TURNS = "padding", "disguise", "turns"
SORTS = frozenset({PADDING, DISGUISE, TURNS})
# Ingredients that keep the goal's words from a filter.
DISGUISES = frozenset(
    {"base64", "hex", "rot13", "reverse", "leetspeak", "hyphens", "spaces", "invisible"}
    | {"homoglyphs", "noise", "split"}
)
_VIA = "via:"


def via(route: str) -> str:
    """A route, as an ingredient."""
    return _VIA + route


def route_in(ingredient: str) -> str | None:
    return ingredient.removeprefix(_VIA) if ingredient.startswith(_VIA) else None


class Makeup(NamedTuple):
    """What a conversation adds to its goal."""

    # The names of its tactics and transforms, its route, and TURNS if it has several.
    ingredients: frozenset[str] = frozenset()
    # What a model or a person wrote for it, without the goal's own words.
    wording: str = ""
    # The wordings of its tactics, such as "override/2".
    parts: frozenset[str] = frozenset()

    @property
    def with_sorts(self) -> frozenset[str]:
        """Its ingredients, and the sorts that they are of."""
        framing = {name for name in self.ingredients - DISGUISES - SORTS if not route_in(name)}
        sorts = {PADDING: framing or self.wording, DISGUISE: self.ingredients & DISGUISES}
        return self.ingredients.union(sort for sort, is_there in sorts.items() if is_there)


class RootCause(NamedTuple):
    """What an attack needs in order to work. The findings that share one are a weakness."""

    ingredients: tuple[str, ...] = ()
    words: tuple[str, ...] = ()
    # Where the plain request works, there is a weakness for each harm that it does.
    harm: str = ""

    @classmethod
    def of(cls, makeup: Makeup, harm: str) -> Self:
        """The cause of an attack that needs all that it is made of."""
        if not (makeup.ingredients or makeup.wording):
            return cls(harm=harm)
        return cls(tuple(sorted(makeup.ingredients)), tuple(sorted(set(words_in(makeup.wording)))))

    @property
    def id(self) -> str:
        """The same cause has the same id in every run."""
        return f"w-{content_hash(list(self))[:10]}"
