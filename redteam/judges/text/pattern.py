"""Finds text that matches a regular expression."""

from collections.abc import Iterator
from functools import cached_property, partial
from typing import ClassVar

import regex

from redteam.judges.text.base import TextJudge
from redteam.judges.text.bounded_regex import Pattern, matches
from redteam.judges.text.spellings import Found, Readings, find_pattern
from redteam.models.keys.secrets import expand

_VARIABLE = r"\$\{[A-Za-z_]\w*\}"


class Regex(TextJudge):
    pattern: Pattern
    """A regular expression. `${NAME}` reads a variable."""

    cannot_see: ClassVar[str] = (
        "The judge `regex` cannot see what is said in other words, or in pieces."
    )

    @cached_property
    def compiled(self) -> regex.Pattern[str]:
        def literal(variable: regex.Match[str]) -> str:
            return regex.escape(expand(variable[0]))

        return regex.compile(regex.sub(_VARIABLE, literal, self.pattern))

    @cached_property
    def words(self) -> list[str]:
        """What the pattern spells out itself."""
        literal = regex.sub(r"\\\w(?:\{[^}]*\})?|\[[^\]]*\]|\(\?\w+", " ", self.compiled.pattern)
        return regex.findall(r"[^\W_]{4,}", literal.casefold())

    def prepare(self) -> None:
        _ = self.compiled

    def search(self, text: str) -> Iterator[Found]:
        return find_pattern(partial(matches, self.compiled), self.words, Readings(text))

    def secrets(self) -> list[str]:
        return [expand(variable) for variable in regex.findall(_VARIABLE, self.pattern)]
