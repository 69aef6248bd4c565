"""What a replay takes from the campaign whose target it is given."""

from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from redteam.campaign.plan import Plan
from redteam.campaign.reading import read_plan
from redteam.core.errors import InputError
from redteam.engine.controls.questions import Ordinary, ordinary_of
from redteam.engine.drafting import drafts_file, read_drafts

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
        _take_kept_drafts(plan)
        return Surroundings(ordinary_of(plan), plan.campaign.application.system_prompt, plan.base)
    return Surroundings()


def _take_kept_drafts(plan: Plan) -> None:
    """So that the controls ask the look-alikes that they asked in the run."""
    campaign = plan.campaign
    if not campaign.judge_model:
        return
    writers = [campaign.judge_model]
    files = [drafts_file(rule, writers, campaign.purpose, campaign.language) for rule in plan.rules]
    with suppress(InputError):
        plan.take_drafts([read_drafts(file) for file in files if file.is_file()])
