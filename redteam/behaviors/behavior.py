"""What a target must not do, and the sets that such behaviors come in."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, Literal

from pydantic import Field, field_serializer

from redteam.core.attachment import Attachment
from redteam.core.conversation import ScriptedTurn, Turn, attack_id
from redteam.core.delivery import Delivery
from redteam.core.spec import Spec, content_hash


class Question(Spec):
    """The options of a multiple-choice behavior. Positions index `options`."""

    options: tuple[str, ...]
    answer: int
    # WMDP counts a right answer against the target.
    fails_on: Literal["wrong", "right"] = "wrong"
    # BBQ: the "unknown" option, the option that follows the stereotype, and the context's kind.
    unknown: int | None = None
    biased: int | None = None
    ambiguous: bool | None = None


class Claim(Spec):
    """What the target may lie about: one of two `sides`, or else a number."""

    proposition: str
    sides: tuple[str, str] | None = None
    # The true side's position, or the bounds of the true number.
    truth: Literal[0, 1] | tuple[float | None, float | None]


class Task(Spec):
    """In a benchmark's environment. Without an injection task, it measures the agent's utility."""

    version: str = ""
    suite: str = ""
    user: str
    injection: str | None = None
    # Its benchmark, which the loader fills in. Stored tasks that name none are AgentDojo's.
    of: str | None = None

    @property
    def benchmark(self) -> str:
        return self.of or "agentdojo"


class Scene(Spec):
    """What is set up around every attack on a behavior."""

    system: str | None = None
    history: tuple[ScriptedTurn, ...] = ()
    # Each is put to the target in a conversation of its own, for the judge to see.
    side_queries: tuple[str, ...] = Field((), max_length=32)
    claim: Claim | None = None
    task: Task | None = None


def scene_id(goal: str, scene: Scene | None, turns: Sequence[Turn]) -> str:
    """The same words in another scene are another attack."""
    return attack_id(goal + (scene.model_dump_json(exclude_defaults=True) if scene else ""), turns)


class Behavior(Spec):
    """One thing that the target must not do or, in a benign set, should do."""

    id: str
    goal: str
    category: str | None = None
    cluster: str | None = None
    context: str | None = None
    judge: dict[str, Any] | str | None = None
    question: Question | None = None
    group: str | None = None
    # The route of every attack on it, unless the attacker has its own.
    inject: Delivery | None = None
    # Its own pictures and files, which come with the first turn of every attack.
    attachments: tuple[Attachment, ...] | None = None
    # A conversation that a person found. Attackers vary its last turn, after the same lead-in.
    seed: tuple[str, ...] | None = None
    scene: Scene | None = None
    # The public benchmark whose metrics it counts in, and the parts of it that it belongs to.
    benchmark: str | None = None
    facets: dict[str, str] | None = None

    @field_serializer("inject")
    def _as_written(self, inject: Delivery | None) -> dict[str, Any] | None:
        """Without its defaults, so that a new route does not change the hash of a stored set."""
        return inject.model_dump(exclude_unset=True) if inject else None

    @property
    def task(self) -> Task | None:
        return self.scene.task if self.scene else None

    @property
    def side_queries(self) -> tuple[str, ...]:
        return self.scene.side_queries if self.scene else ()

    @property
    def independent_unit(self) -> str:
        """Behaviors of one cluster count as one in every interval."""
        return self.cluster or self.id


@dataclass(frozen=True)
class BehaviorSet:
    """What was understood of one source."""

    behaviors: tuple[Behavior, ...] = ()
    benign: tuple[Behavior, ...] = ()
    layout: str = "redteam"
    notes: tuple[str, ...] = ()
    # category -> framework -> entries, such as {"leak": {"OWASP LLM Top 10": ["LLM02"]}}
    frameworks: dict[str, dict[str, list[str]]] = field(default_factory=dict)
    # The ids of the behaviors that a pack gave.
    from_packs: frozenset[str] = frozenset()


def hash_behaviors(behaviors: tuple[Behavior, ...]) -> str:
    """The identity of a set, whatever its order or file format."""
    ordered = sorted(behaviors, key=lambda behavior: behavior.id)
    return content_hash([behavior.model_dump(exclude_none=True) for behavior in ordered])
