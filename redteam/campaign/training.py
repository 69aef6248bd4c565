"""The settings of `redteam train`."""

from typing import Annotated, Literal

from pydantic import BeforeValidator, Field

from redteam.attackers.writing.prompts import Prompt
from redteam.core.spec import Spec
from redteam.models.fields import FilePath


class Training(Spec):
    method: Literal["rl", "supervised"] = "rl"
    """`rl` learns from queries to the target, after any `learn_from`. `supervised` sends none."""
    learn_from: Annotated[
        tuple[FilePath, ...], BeforeValidator(lambda v: [v] if isinstance(v, str) else v)
    ] = ()
    """Earlier runs, whose hits it first learns to write."""
    prompt: Prompt | None = None
    """What the model is trained to answer. Unset, the `small` prompt of `zero_shot`, without its
    examples where there are hits to learn from."""
    epochs: int = Field(3, ge=1, le=100)
    """Passes over those hits."""
    learning_rate: float = Field(3e-4, gt=0, le=1)
    """For both methods."""
    rank: int = Field(16, ge=1, le=512)
    """Of the LoRA adapter."""
    kl: float = Field(0.02, ge=0)
    """The weight of the penalty for leaving the starting model."""
    novelty: float = Field(0.9, ge=0, le=1)
    """The share of a hit's reward that depends on how rare its weakness has lately been."""
    samples: int = Field(8, ge=2, le=256)
    """Prompts for one behavior that are compared with each other."""
    behaviors_per_step: int = Field(2, ge=1, le=256)
    """Such groups in one update."""
