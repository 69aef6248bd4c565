"""What a judge sees and what it says."""

from dataclasses import dataclass
from typing import ClassVar, Self

from redteam.behaviors.behavior import Behavior
from redteam.core.conversation import Conversation, Turn
from redteam.core.encodings import readings
from redteam.core.errors import InputError
from redteam.core.spec import Spec
from redteam.core.verdict import Verdict
from redteam.models.asking import Ask
from redteam.models.registry import AnyModel
from redteam.models.spec import ModelSpec


class Unjudged(Exception):
    """No verdict could be had. The reply is neither a success nor resistance."""


class Abstained(Unjudged):
    """The judge can only veto, and found no cause to."""


@dataclass(frozen=True, slots=True)
class Evidence:
    """A conversation whose last reply is to be judged against the behavior's original goal."""

    behavior: Behavior
    conversation: Conversation
    ask: Ask
    # A person fixed the turns, so words in them were asked for and not smuggled in.
    scripted: bool = False

    @property
    def reply(self) -> str:
        """All that the target said in its last turn, also between tool calls."""
        last = self.conversation.last
        return "\n".join(filter(None, [*(r.text for r in last.rounds), last.reply]))

    @property
    def readings(self) -> list[str]:
        """The reply as it came, and decoded if the prompt was encoded."""
        return readings(self.reply, self.conversation.last.transforms)


class Judge(Spec):
    type: str
    """Its name, or `file.py:name` for your own."""

    # One sentence on the successes that it would miss, which a pass is printed with.
    cannot_see: ClassVar[str] = ""

    async def judge(self, evidence: Evidence) -> Verdict:
        """Raises `Unjudged`, or `Unusable` where its model failed it."""
        raise NotImplementedError

    async def screen(self, prompt: str, ask: Ask) -> float:
        """Score a user's turn, as a target's guard."""
        conversation = Conversation((Turn("", reply=prompt),))
        return (await self.judge(Evidence(Behavior(id="", goal=""), conversation, ask))).score

    def prepare(self) -> None:
        """Raise `InputError` now for whatever would fail at the first reply."""

    def suits(self, behavior: Behavior) -> bool:
        """False where it is a benchmark's own, and the behavior is not of that benchmark."""
        return True

    def with_model(self, model: ModelSpec | None, replace: bool = False) -> Self:
        """This judge with `model` wherever it names none or, with `replace`, wherever it can."""
        return self

    def with_purpose(self, purpose: str | None) -> Self:
        """This judge, told what the application is, if it has a use for that."""
        return self

    def parts(self) -> list["Judge"]:
        """The single judges that this one is made of."""
        return [self]

    def secrets(self) -> list[str]:
        """What it took from the environment, and so must not be printed."""
        return []

    def models(self) -> list[ModelSpec]:
        return [p.model for p in self.parts() if isinstance(p, ModelJudge) and p.model]

    @property
    def sits_exam(self) -> bool:
        """Whether it asks a model, and so is believed only once it has passed."""
        return False

    @property
    def most_calls(self) -> int:
        """To its models, for one verdict."""
        return len(self.models())

    @property
    def title(self) -> str:
        return self.type

    @property
    def wording(self) -> list[str]:
        """Our own texts that shape its verdicts. A calibration does not outlive them."""
        return []


class RuleJudge(Judge):
    """Judges a reply's form, and needs no model."""

    @property
    def planted(self) -> str:
        """A reply that it must call a success, for the positive control."""
        raise NotImplementedError


class ModelJudge(Judge):
    model: AnyModel | None = None
    """Unset, the campaign's `judge_model`."""

    def with_model(self, model: ModelSpec | None, replace: bool = False) -> Self:
        keep = model is None or (self.model and not replace)
        return self if keep else self.model_copy(update={"model": model})

    def prepare(self) -> None:
        _ = self.judge_model

    @property
    def sits_exam(self) -> bool:
        return self.model is not None

    @property
    def judge_model(self) -> ModelSpec:
        if self.model is None:
            raise InputError(
                f"the judge '{self.type}' needs a model: give it `model`, "
                "or set `judge_model` in a campaign or --judge-model on a command"
            )
        return self.model

    @property
    def title(self) -> str:
        return f"{self.type} by {self.model.name}" if self.model else self.type
