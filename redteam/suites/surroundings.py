"""What a replay takes from the campaign whose target it is given."""

from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from redteam.campaign.reading import read_plan
from redteam.core.errors import InputError
from redteam.engine.controls.questions import Ordinary, ordinary_of

# In a suite, it stands for the application's own system prompt, which is private.
SYSTEM_PROMPT = "${SYSTEM_PROMPT}"


@dataclass(frozen=True)
class Surroundings:
    ordinary: Ordinary = field(default_factory=Ordinary)
    system_prompt: str | None = None
    # The campaign's, where its marks are.
    folder: Path | None = None


def surroundings_of(reference: str, base: Path) -> Surroundings:
    """A target's own file, or a preset, has none."""
    path = base / Path(reference).expanduser()
    with suppress(InputError):
        plan = read_plan(path)
        return Surroundings(ordinary_of(plan), plan.campaign.application.system_prompt, plan.base)
    return Surroundings()
