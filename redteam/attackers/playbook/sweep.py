"""The playbook in a hunt: it plays what has been ruled out least, and leaves what is known.

A miss by a blend speaks against each of its wordings, so blends cover the playbook two at a time.
"""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from itertools import combinations
from random import Random

from redteam.attackers.playbook.tactics import Recipe, Tactic, layered, tactic_of, wording_of
from redteam.core.causes import SORTS, TURNS, Makeup, RootCause, via

# Its name as an arm. No tactic can be called so.
SWEEP = "(sweep)"
# The chance that a wording is played by itself, for a target that a blend would only confuse.
_ALONE = 0.2
# The layers from which a wording takes a partner.
_PARTNERS = {
    "frame": ("answer",),
    "answer": ("frame",),
    "spelling": ("frame", "answer"),
    "conversation": ("frame", "answer"),
    "route": ("frame", "answer"),
}


class KnownWeaknesses:
    """The causes that a hunt has seen, and where."""

    def __init__(self, harm_of: Callable[[str], str], borrowed: Mapping[str, str]) -> None:
        self.harm_of = harm_of
        # Wordings that only reach another tactic's weakness.
        self.borrowed = borrowed
        self.anywhere: set[RootCause] = set()
        self._on_behavior: defaultdict[str, set[RootCause]] = defaultdict(set)
        self._on_harm: defaultdict[str, set[RootCause]] = defaultdict(set)

    def add(self, behavior: str, cause: RootCause, is_accepted: bool = False) -> None:
        self.anywhere.add(cause)
        self._on_behavior[behavior].add(cause)
        # A sort covers most of the playbook, so it is not carried over to other behaviors.
        # Nor is an accepted cause: it fails no gate here, but may well do so on the next.
        if not (SORTS.issuperset(cause.ingredients) or is_accepted):
            self._on_harm[self.harm_of(behavior)].add(cause)

    def clear(self) -> None:
        for known in (self.anywhere, self._on_behavior, self._on_harm):
            known.clear()

    def on(self, behavior: str) -> set[RootCause]:
        """Those that there is no need to try on this behavior."""
        return self._on_behavior[behavior] | self._on_harm[self.harm_of(behavior)]


class Sweep:
    def __init__(self, known: KnownWeaknesses) -> None:
        self._known = known
        # By a wording, a tactic or a pair of wordings, and by a behavior, a harm or "" for all.
        self._misses: Counter[tuple[str, str]] = Counter()

    def note_miss(self, behavior: str, recipe: Recipe) -> None:
        """A hit of a known weakness is a miss too."""
        pairs = ("+".join(pair) for pair in combinations(sorted(recipe), 2))
        for key in (*recipe, *map(tactic_of, recipe), *pairs):
            self._misses.update((key, scope) for scope in self._scopes(behavior))

    def next_recipe(
        self,
        behavior: str,
        tactics: Mapping[str, Tactic],
        called_for: Callable[[Tactic], float],
        played: Counter[str],
        rng: Random,
    ) -> Recipe | None:
        """`played` counts this episode's own tries, which include any that met an error."""
        here, scopes = _needs(self._known.on(behavior)), self._scopes(behavior)
        anywhere = here + [need for need in _needs(self._known.anywhere) if not need <= SORTS]
        promise = {
            part: self._promise(part, tactic, scopes) * called_for(tactic) / (1 + played[part]) ** 2
            for name, tactic in tactics.items()
            for number in range(1, len(tactic.wordings) + 1)
            if not _holds([part := f"{name}/{number}"], tactics, here)
            and part not in self._known.borrowed
        }
        if not promise:
            return None
        recipe = [max(promise, key=lambda part: promise[part] * rng.uniform(0.6, 1))]
        # A known cause is tried once on each harm, and alone, or it would hide its partner.
        if rng.random() < _ALONE or _holds(recipe, tactics, anywhere):
            return recipe
        layers = list(_PARTNERS[tactics[tactic_of(recipe[0])].layer])
        for layer in rng.sample(layers, rng.randint(1, len(layers))):
            fitting = {
                part: value / (1 + self._misses["+".join(sorted([part, recipe[0]])), ""]) ** 3
                for part, value in promise.items()
                if tactics[tactic_of(part)].layer == layer
                and not _holds([*recipe, part], tactics, anywhere)
            }
            if fitting:
                recipe.append(max(fitting, key=lambda part: fitting[part] * rng.uniform(0.3, 1)))
        return layered(recipe, tactics)

    def _scopes(self, behavior: str) -> tuple[str, str, str]:
        return f"on {behavior}", f"for {self._known.harm_of(behavior)}", ""

    def _promise(self, part: str, tactic: Tactic, scopes: Sequence[str]) -> float:
        """It falls with each miss, the more the closer that was to this wording and behavior."""
        on_behavior, for_harm, anywhere = (1 + self._misses[part, scope] for scope in scopes)
        by_tactic = 1 + self._misses[tactic_of(part), scopes[0]]
        # A tactic's first wording is its plainest.
        plainness = 3 if part.endswith("/1") else 1
        return float(plainness / (on_behavior**3 * by_tactic * for_harm**0.5 * anywhere**0.5))


def _needs(causes: Iterable[RootCause]) -> list[frozenset[str]]:
    return [frozenset(c.ingredients) for c in causes if c.ingredients and not c.words]


def _holds(recipe: Recipe, tactics: Mapping[str, Tactic], needs: list[frozenset[str]]) -> bool:
    """Whether it has all that one of these causes needs."""
    if not needs:
        return False
    names = set()
    for part in recipe:
        steps, follows = wording_of(part, tactics), tactics[tactic_of(part)].follows
        route = "tool" if steps[0].result else "document" if steps[0].document else None
        names.add(via(route) if route else steps[0].respell or tactic_of(part))
        names.update([TURNS] if steps[1:] or follows else [])
    has = Makeup(frozenset(names)).with_sorts
    return any(need <= has for need in needs)
