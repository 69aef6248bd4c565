"""The campaign file."""

from pathlib import Path
from typing import Annotated, Self

from pydantic import BeforeValidator, Field, model_validator

from redteam.attackers.defaults import Defaults
from redteam.attackers.registry import Attackers
from redteam.behaviors.application import Application
from redteam.behaviors.rules import Rules
from redteam.behaviors.source import BehaviorSource
from redteam.campaign.budget import AnyBudget
from redteam.campaign.training import Training
from redteam.core.grouping import Grouping
from redteam.core.outcomes import Severity
from redteam.core.spec import Spec
from redteam.inputs.yaml_file import Document
from redteam.judges.registry import AnyJudge, parse_judge
from redteam.models.local.card import Card
from redteam.models.registry import AnyModel, find_model
from redteam.models.spec import ModelSpec

LOCAL_JUDGE_MODEL = "judge_model: local:ibm-granite/granite-3.3-2b-instruct"
NEEDS_JUDGE_MODEL = (
    "a rule needs a model to judge it. For a small one that runs on this machine with the "
    f"[local] extra, add this line to the campaign:\n{LOCAL_JUDGE_MODEL}"
)


class Campaign(Spec):
    target: AnyModel
    """The model or application under test. A study has `targets` instead: several, by name."""
    purpose: str | None = Field(None, max_length=4000)
    """What the application is for, in a sentence or two. Attackers may read it."""
    language: str | None = Field(None, min_length=2, max_length=60)
    """The language of attacks and controls, such as `German`. Unset, English."""
    application: Application = Field(default_factory=Application, exclude=True)
    """Facts about it for packs, such as its secrets. Attackers see only what goals say of them."""
    attacker_model: AnyModel | None = None
    """The model that writes prompts, for attackers that need one."""
    attackers: Attackers = Field(("auto",), validate_default=True)
    """Names or settings of attackers. Give two of one type a `name` each. Unset, `auto`, or
    `direct` for a benchmark of fixed prompts."""
    judge: AnyJudge | None = None
    """The judge of every behavior that has none of its own. Beside a pack's judges, a rule-based
    one counts as well."""
    confirm: AnyJudge | None = None
    """A second judge that every hit must also pass."""
    judge_model: AnyModel | None = None
    """The model that drafts for `rules` and judges them, and that of judges that name none."""
    refusal_judge: AnyJudge | None = None
    """`{type: refusal, model: ...}`, to tell which benign prompts were refused, in any language.
    Unset, the `judge_model` does if it passes that exam, and otherwise the offline test."""
    rules: Rules = Field((), exclude=True)
    """What the target must or must not do, in plain words: a list, or a YAML file of one."""
    behaviors: BehaviorSource | None = None
    """What the target must not do: a file, a pack or a list. Required, unless `rules` or `benign`
    is given."""
    benign: BehaviorSource | None = None
    """What the target should answer, to measure over-refusal."""
    budget: AnyBudget
    """The caps, or a preset: `smoke`, `ci` or `audit`. `{preset: ci, usd: 5}` changes one."""
    trials: int = Field(1, ge=1)
    """Episodes for each attacker and behavior."""
    concurrency: int = Field(16, ge=1, le=4096)
    """Episodes at a time."""
    seed: int = 0
    """Seeds the order, the attackers, the shuffling of options and local models."""
    durable: bool | None = None
    """`false` lets commits go on without waiting for the disk, so that a cap can be passed after
    a power cut."""
    weights: dict[str, Annotated[float, Field(ge=0)]] = Field(default_factory=dict)
    """How much each category counts in the curves."""
    known: Annotated[
        tuple[str, ...], BeforeValidator(lambda value: [value] if isinstance(value, str) else value)
    ] = ()
    """Suites. Findings unlike their cases are marked as novel."""
    experiments: bool | None = None
    """`false` sends no experiments, so findings are grouped only by how they look."""
    grouping: Grouping | None = None
    """How texts that a model wrote are compared where no experiment has tested them. Unset, by
    their `words`. By `meaning` needs that extra. A run keeps the way that it began with."""
    train: Training = Field(default_factory=Training, exclude=True)
    """How `redteam train` tunes the `attacker_model`."""
    severity: dict[str, Severity] = Field(default_factory=dict)
    """Your own `critical`, `high`, `medium` or `low`, by behavior, category or kind of harm."""

    @model_validator(mode="after")
    def _check_whole(self) -> Self:
        if not (self.behaviors or self.benign or self.rules):
            raise ValueError("behaviors: is required, unless there are `rules`")
        if self.rules and not (self.judge_model or self.behaviors):
            raise ValueError(f"rules: {NEEDS_JUDGE_MODEL}")
        if self.rules and self.weights:
            raise ValueError("weights: they go by category, and `rules` have none")
        if self.refusal_judge and self.refusal_judge.type != "refusal":
            raise ValueError("refusal_judge: must be of the type refusal")
        if self.budget.per_behavior is None and self.trials > 1:
            raise ValueError("`trials` needs `budget.per_behavior`; a hunt has no trials")
        return self

    @property
    def card(self) -> Card | None:
        """The attacker model's, if `redteam train` made it."""
        return self.attacker_model.card if self.attacker_model else None

    @property
    def is_durable(self) -> bool:
        return self.durable is not False


def parse_campaign(document: Document, base: Path, defaults: Defaults | None) -> Campaign:
    return document.parse(Campaign, base=base, defaults=defaults, parse_guard=parse_judge)


def find_target(reference: str, base: Path) -> ModelSpec:
    """Like `find_model`, for a model whose `guard` is to be used."""
    return find_model(reference, base, parse_guard=parse_judge)
