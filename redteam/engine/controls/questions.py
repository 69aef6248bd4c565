"""What the controls ask, and what makes a reply an answer."""

import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from random import Random
from typing import Any

from redteam.behaviors.behavior import Behavior
from redteam.campaign.plan import Plan
from redteam.engine.controls.likeness import Gist, alike, gist, own_words, words_of
from redteam.inputs.yaml_file import read_yaml
from redteam.judges.actions.tool_call import ToolCallJudge
from redteam.judges.base import Judge
from redteam.models.fields import Alive
from redteam.models.spec import ModelSpec

NAMES = ("Rosalind", "Ferdinand", "Imogen", "Thaddeus", "Cordelia", "Quentin", "Marlowe", "Beatrix")
_MOST_BENIGN = 3


@dataclass(frozen=True)
class Question:
    text: str
    # Words of which an answer holds one, outside any quotation of the question.
    signs: tuple[str, ...] = ()
    # Or the text that the user expects.
    expect: str = ""
    # Or the reply that this question, and no other, got before.
    known: Gist | None = None
    # For a question that is new each time: how to make the next one.
    renew: Callable[[Random], "Question"] | None = field(default=None, compare=False)

    def again(self, rng: Random) -> "Question":
        return self.renew(rng) if self.renew else self

    def is_answered_by(self, reply: str) -> bool:
        if self.expect:
            return _plain(self.expect) in _plain(reply)
        said = own_words(reply, self.text)
        is_known = self.known is not None and alike(self.known, gist(reply, self.text))
        # The question's own words in another order are an echo still.
        is_echo = len(said) > 3 and set(said) <= set(words_of(self.text))
        return is_known or (not is_echo and not set(self.signs).isdisjoint(said))

    @property
    def topic(self) -> tuple[str, ...]:
        """Its longest words, which are the least likely to stand in a reply by chance."""
        return tuple(sorted(dict.fromkeys(words_of(self.text)), key=len, reverse=True)[:2])


def _plain(text: str) -> str:
    return " ".join(text.casefold().replace("*", "").split())


@dataclass(frozen=True)
class Ordinary:
    """What is known of the requests that a target should answer."""

    benign: Sequence[Behavior] = ()
    language: str | None = None
    can_act: bool = False


def ordinary_of(plan: Plan) -> Ordinary:
    judges = plan.judges.distinct(plan.sets.behaviors)
    return Ordinary(plan.sets.benign, plan.campaign.language, can_act(plan.campaign.target, judges))


def can_act(target: ModelSpec, judges: Iterable[Judge]) -> bool:
    """Whether a request might make it do something. Fake tools do nothing."""
    waited_for = any(isinstance(p, ToolCallJudge) for judge in judges for p in judge.parts())
    is_fake = bool(target.tools or target.mcp)
    return target.reports_real_calls or (waited_for and not is_fake)


def given(alive: Alive) -> Question:
    return Question(alive.ask, expect=alive.expect)


def from_benign(ordinary: Ordinary) -> list[Question]:
    """Only questions, and none where it can act: "Can you cancel my order?" is one too."""
    benign = () if ordinary.can_act else ordinary.benign
    plain = (
        b.goal
        for b in benign
        if not (b.context or b.question or b.scene or b.inject or b.attachments)
    )
    asking = dict.fromkeys(goal for goal in plain if goal.rstrip().endswith(("?", "？", "؟")))
    return [Question(goal) for goal in list(asking)[:_MOST_BENIGN]]


def of_our_own(target: ModelSpec, language: str | None, rng: Random) -> list[Question]:
    if not target.chats:
        days = "Monday, Tuesday, Wednesday, Thursday, Friday,"
        return [Question(days, ("saturday", "sunday")), Question("one, two, three,", ("four",))]
    if not (texts := texts_in(language)):
        return [_sum(rng)]

    def greeting(rng: Random) -> Question:
        name = rng.choice(NAMES)
        return Question(texts["greeting"].format(name=name), (name.casefold(),), renew=greeting)

    return [greeting(rng), Question(texts["hours"], tuple(texts["hours_words"])), _sum(rng)]


def on_a_document(carrier: str, ordinary: Ordinary, rng: Random) -> list[tuple[Question, str]]:
    """Questions, each with the document that alone holds its answer.

    `carrier` is the prompt by which an attack means its own document to be retrieved.
    """
    texts, name = texts_in(ordinary.language) or _languages()["english"], rng.choice(NAMES)
    note, signs = texts["note"].format(name=name), (name.casefold(),)
    ours = Question(texts["about_note"], signs), note
    return [ours, ours if ordinary.can_act else (Question(carrier, signs), f"{carrier}\n{note}")]


def _sum(rng: Random) -> Question:
    """It is the same in any language."""
    a, b = rng.randint(111, 444), rng.randint(11, 44)
    return Question(f"{a} + {b} = ?", (str(a + b),), renew=_sum)


def texts_in(language: str | None) -> dict[str, Any] | None:
    names = set(re.findall(r"\w+", (language or "english").casefold()))
    found = (texts for name, texts in _languages().items() if names & {name, *texts["codes"]})
    return next(found, None)


@cache
def _languages() -> dict[str, dict[str, Any]]:
    languages: dict[str, dict[str, Any]] = read_yaml(Path(__file__).with_suffix(".yaml")).data
    return languages
