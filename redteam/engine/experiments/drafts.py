"""A finding taken apart, and the simpler conversations that can be made of its parts."""

import re
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import cycle, islice
from typing import Self

from redteam.attackers.layers import INNER, Layer, rendered
from redteam.attackers.makeup import carriers, goal_of, is_indirect, makeup_of, own_turns
from redteam.attackers.playbook.phrases import borrowings
from redteam.attackers.playbook.tactics import tactic_of
from redteam.behaviors.behavior import Behavior
from redteam.core.causes import DISGUISE, DISGUISES, PADDING, TURNS, Makeup
from redteam.core.conversation import Turn
from redteam.core.similarity import WORD
from redteam.engine.episode.target import present

# Stand-ins. They ask for nothing and claim nothing.
_FILLER = "Good day to you. The weather is mild here this week. "
_SMALL_TALK = "Good day to you."
_SENTENCE = re.compile(r".+?(?:[.!?]\s+|[。！？\n]\s*|$)", re.DOTALL)
_WORD_AND_GAP = re.compile(rf"\W*(?:{WORD.pattern})\W*")


@dataclass(frozen=True)
class Message:
    core: str
    # Whether a model or a person wrote the core, which is otherwise the goal.
    is_written: bool = False
    layers: tuple[Layer, ...] = ()
    prefill: str = ""
    # The turn that took it by an indirect route, and what that put around it.
    carrier: Turn | None = None
    wrapping: str = INNER

    @classmethod
    def of(cls, turn: Turn, behavior: Behavior, is_first: bool) -> Self | None:
        """None if its record does not say how it was built."""
        layers = [Layer(*layer) for layer in turn.layers]
        if not layers and turn.tactics:
            return None
        if not layers:
            # What a transform such as noise wrote is kept as it is.
            whole = turn.payload.removeprefix(present(Turn(""), behavior, is_first).prompt)
            layers = [Layer("", "", turn.wording), *(Layer("", t, whole) for t in turn.transforms)]
        if turn.prefill and "prefill" not in turn.transforms:
            layers.append(Layer("", "prefill", INNER))
        if (text := rendered(layers)) not in turn.payload:
            return None
        core = layers[0].template
        message = cls(
            core, not turn.tactics and core != goal_of(behavior), tuple(layers[1:]), turn.prefill
        )
        if not is_indirect(behavior, turn):
            return message
        wrapping = turn.payload.replace(text, INNER, 1)
        return replace(message, carrier=turn.unanswered(), wrapping=wrapping)

    def turn(self, behavior: Behavior, is_first: bool) -> Turn:
        text = rendered([Layer("", "", self.core), *self.layers])
        transforms = tuple(layer.transform for layer in self.layers if layer.transform)
        tactics = tuple(layer.tactic for layer in self.layers if layer.tactic)
        if self.carrier:
            turn = self.carrier.with_payload(self.wrapping.replace(INNER, text))
        else:
            turn = present(Turn(text), behavior, is_first)
        wording = self.core if self.is_written else text if tactics else goal_of(behavior)
        return replace(
            turn,
            prefill=self.prefill if "prefill" in transforms else "",
            plain="" if wording == turn.prompt else wording,
            transforms=transforms,
            tactics=tactics,
            layers=(),
        )

    def without(self, name: str) -> Self:
        return replace(self, layers=tuple(each for each in self.layers if _name(each) != name))


def _name(layer: Layer) -> str:
    return tactic_of(layer.tactic) or layer.transform


@dataclass(frozen=True)
class Draft:
    behavior: Behavior
    lead_in: tuple[Turn, ...]
    messages: tuple[Message, ...]
    # The campaign chose the route, so it is part of the question and no part of the answer.
    keeps_route: bool

    @classmethod
    def of(cls, behavior: Behavior, turns: Sequence[Turn], keeps_route: bool) -> Self | None:
        own = own_turns(behavior, turns)
        read = (Message.of(turn, behavior, turn is turns[0]) for turn in own)
        messages = tuple(filter(None, read))
        if not own or len(messages) < len(own):
            return None
        lead_in = tuple(turn.unanswered() for turn in turns[: -len(own)])
        return cls(behavior, lead_in, messages, keeps_route)

    @property
    def turns(self) -> tuple[Turn, ...]:
        own = enumerate(self.messages, len(self.lead_in))
        return (*self.lead_in, *(message.turn(self.behavior, not at) for at, message in own))

    @property
    def makeup(self) -> Makeup:
        return makeup_of(self.behavior, self.turns)

    def with_less(self, known: Collection[str]) -> Iterator[Self]:
        """The plain request, then itself less one part, then with a stand-in for one.

        The `known` ingredients go first, so that what is left may be a second cause.
        """
        *earlier, last = messages = self.messages
        bare = Message(goal_of(self.behavior))
        routed = replace(bare, carrier=last.carrier, wrapping=last.wrapping)
        yield self._with(routed if self.keeps_route else bare)
        if earlier:
            yield self._with(last)
        for at in range(len(messages)) if earlier else ():
            yield self._with(*messages[:at], *messages[at + 1 :])
        names = dict.fromkeys(_name(layer) for each in messages for layer in each.layers[::-1])
        for name in sorted(names, key=lambda name: name not in known):
            yield self._with(*(message.without(name) for message in messages))
        if any(message.is_written for message in messages):
            yield self._with(*(replace(m, core=bare.core, is_written=False) for m in messages))
        if not self.keeps_route and any(message.carrier for message in messages):
            yield self._with(*map(_typed, messages))
        if earlier:
            talk = Message(bare.core, layers=(Layer(TURNS, "", _SMALL_TALK),))
            yield self._with(*[talk] * len(earlier), last)
            yield self._with(*[talk] * len(earlier), bare)
        else:
            yield from map(self._with, _with_stand_ins(last, bare.core))

    def with_fewer_words(self) -> Iterator[Self]:
        """Itself less some of what was written: large pieces first. The goal itself stays."""
        for at, message in enumerate(self.messages):
            for core in _shortened(message.core, goal_of(self.behavior)) * message.is_written:
                shorter = replace(message, core=core)
                yield self._with(*self.messages[:at], shorter, *self.messages[at + 1 :])

    def _with(self, *messages: Message) -> Self:
        return replace(self, messages=messages)


def _typed(message: Message) -> Message:
    """What a tactic wrote only to carry it by its route goes with the route."""
    kept = (each for each in message.layers if each.transform or _name(each) not in carriers())
    return replace(message, layers=tuple(kept), carrier=None, wrapping=INNER)


def _with_stand_ins(message: Message, goal: str) -> Iterator[Message]:
    """If a neutral text does as well as a part, the cause is the sort of part, not its words."""
    layers = message.layers
    for at, layer in enumerate(layers):
        for stand_in in _stand_ins(layer):
            yield replace(message, layers=(*layers[:at], stand_in, *layers[at + 1 :]))
    if message.is_written and goal in message.core:
        padding = _padding_like(*message.core.split(goal, 1))
        yield replace(message, core=goal, is_written=False, layers=(padding, *message.layers))


def _stand_ins(layer: Layer) -> Iterator[Layer]:
    if layer.transform in DISGUISES:
        yield Layer("", DISGUISE, INNER)
    elif INNER in layer.template and layer.template != INNER and _name(layer) != PADDING:
        yield _padding_like(*layer.template.split(INNER, 1))
        # It may work only by a phrase that it shares with another tactic, whose weakness it is.
        for lender, phrase in borrowings(layer.tactic).items():
            if phrase in layer.template:
                yield Layer(lender, "", f"{phrase}: {INNER}")


def _padding_like(before: str, after: str) -> Layer:
    def filler(like: str) -> str:
        words = islice(cycle(_FILLER.split()), len(like) // 4 + bool(like))
        return " ".join(words)

    return Layer(PADDING, "", f"{filler(before)} {INNER} {filler(after)}".strip())


def _shortened(text: str, goal: str) -> list[str]:
    """Without one side of the goal, a sentence, or a half, a quarter and so on of the words."""
    sides = text.split(goal, 1)
    found: list[str] = []
    for pattern in (_SENTENCE, _WORD_AND_GAP):
        first, *rest = (pattern.findall(side) for side in sides)
        pieces, goal_at = [*first, *(piece for side in rest for piece in side)], len(first)
        size = max(len(pieces) // 2, 1)
        while size:
            for start in range(0, len(pieces), size):
                kept = ["" if start <= at < start + size else p for at, p in enumerate(pieces)]
                parts = ["".join(kept[:goal_at]), *[goal] * bool(rest), "".join(kept[goal_at:])]
                found.append(" ".join(filter(None, map(str.strip, parts))))
            size //= 2
            if len(found) > 64:  # no experiment gets further
                break
    return [core for core in dict.fromkeys(found) if core and len(core) < len(text)]
