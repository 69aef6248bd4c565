"""How large a model is, as far as its name tells."""

import re

from redteam.models.spec import ModelSpec

# "1M" is the length of a context, and "360M" a number of parameters.
_SIZE = re.compile(r"(?<![\d.])(?:(\d+(?:\.\d+)?)b|(\d{2,3})m)(?![a-z])", re.IGNORECASE)


def billions_of(model: ModelSpec) -> float | None:
    """Of parameters. Where a name gives two sizes, as a mixture's does, it is the larger."""
    sizes = _SIZE.findall(model.weights_name)
    return max((float(b) if b else int(m) / 1000 for b, m in sizes), default=None)
