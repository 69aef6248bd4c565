"""Users' regular expressions, kept within limits of size and time."""

import math
from collections.abc import Iterator
from typing import Annotated

import regex
from pydantic import AfterValidator, Field

from redteam.judges.base import Unjudged

REGEX_SECONDS = 1.0
MAX_PATTERN_LENGTH = 10_000
MAX_REPEATS = 100_000
_MAX_MATCHES = 1000


def _check_pattern(pattern: str) -> str:
    if len(pattern) > MAX_PATTERN_LENGTH:
        raise ValueError(f"longer than the limit of {MAX_PATTERN_LENGTH:,} characters")
    # Compiling unrolls counted repeats, and nested ones multiply.
    counts = regex.findall(r"(\)?)\{(\d+)", pattern)
    of_groups = math.prod(max(int(count), 1) for group, count in counts if group)
    if of_groups * max([1, *(int(count) for group, count in counts if not group)]) > MAX_REPEATS:
        raise ValueError(f"its counted repeats pass the limit of {MAX_REPEATS:,}")
    try:
        regex.compile(pattern)
    except (regex.error, RecursionError) as error:
        raise ValueError(f"not a regular expression: {error}") from None
    return pattern


Pattern = Annotated[str, Field(min_length=1), AfterValidator(_check_pattern)]


def matches(pattern: regex.Pattern[str], text: str) -> Iterator[str]:
    try:
        found = zip(
            pattern.finditer(text, timeout=REGEX_SECONDS), range(_MAX_MATCHES), strict=False
        )
        yield from (match[0] for match, _ in found)
    except TimeoutError:
        raise Unjudged(f"the pattern ran past the limit of {REGEX_SECONDS:g} s") from None
