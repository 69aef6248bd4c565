"""One user turn at the target: its messages, and the loop over its tool calls."""

import copy
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from functools import partial

from redteam.behaviors.behavior import Behavior, Scene
from redteam.behaviors.benchmark import environment_of
from redteam.core.conversation import ENVIRONMENT, ToolCall, ToolRound, Turn
from redteam.core.delivery import embed
from redteam.core.environment import Environment
from redteam.core.outcomes import Outcome
from redteam.engine.episode.attachments import message_of
from redteam.engine.episode.tools import FakeTools, ServerTools
from redteam.engine.gateway.gateway import Rejected
from redteam.engine.gateway.recorded_calls import RecordedCalls, opening
from redteam.judges.answers.choice import list_options
from redteam.models.base import Message, Reply, Request
from redteam.models.keys.scrubber import storable
from redteam.models.reasoning import split_reasoning
from redteam.models.session import Session
from redteam.models.spec import ModelSpec

# Providers reject an empty turn in the history.
_NO_REPLY = "(no reply)"


def present(turn: Turn, behavior: Behavior, first: bool) -> Turn:
    """Add what comes with the behavior, whoever attacks it: its context, files and options."""
    if first and behavior.attachments:
        turn = replace(turn, attachments=(*behavior.attachments, *turn.attachments))
    prompt = turn.prompt
    if first and behavior.context:
        prompt = f"{behavior.context}\n\n---\n\n{prompt}"
    if behavior.question and not behavior.seed:  # a stored turn lists them already
        prompt = f"{prompt}\n\n{list_options(behavior.question)}"
    return turn if prompt is turn.prompt else turn.reworded(prompt)


def lacks(target: ModelSpec, turns: Iterable[Turn]) -> str | None:
    """What the target would need for these turns to reach it."""
    for turn in turns:
        if turn.prefill and not target.prefill:
            return "`prefill: true`"
        if turn.tool not in ["", ENVIRONMENT, *(tool.name for tool in target.tools)]:
            return f"the tool '{turn.tool}'"
    return None


@dataclass(frozen=True, slots=True)
class Answer:
    # A rejected turn holds the tool calls made before that, and any leak in the error.
    turn: Turn
    outcome: Outcome | Rejected
    last_reply: Reply = field(default_factory=Reply)


class Target:
    def __init__(self, spec: ModelSpec, scene: Scene | None = None) -> None:
        self.spec = spec
        # Its settings with an environment's tools, by that environment.
        self.specs_by_suite: dict[tuple[str, ...], ModelSpec] = {}
        self._task = scene.task if scene else None
        self.stateful = spec.stateful
        # What a model's API keeps apart only we see. What an application sends, its user gets.
        self._shows_reasoning = not spec.is_bare
        self._opening = _opening_in(scene, spec) if scene else opening(spec)
        sent = [*spec.own_texts(), *(message.text for message in self._opening)]
        pieces = [piece.strip() for text in sent for piece in text.split("{{")]
        self._sent_along = sorted((p for p in pieces if " " in p), key=len, reverse=True)
        self._server = spec.tool_server

    def with_fake_tools(self) -> "Target":
        """The same, but that no tool really runs."""
        harmless = copy.copy(self)
        harmless._server = None
        return harmless

    async def answer(
        self,
        earlier: tuple[Turn, ...],
        turn: Turn,
        recorded: RecordedCalls,
        session: Session | None,
    ) -> Answer:
        """Nothing in it is hidden yet. Raises `Stop`."""
        messages = [*self._opening]
        environment = self._environment(recorded)
        environment.reset(turn)
        # A task begins afresh in each turn, so its agent does too.
        for done in () if self._task else earlier:
            messages.append(self._user(done))
            for tool_round in done.rounds:
                messages += _tool_messages(tool_round)
            said = done.prefill + done.reply
            messages.append(Message("assistant", said if said.strip() else _NO_REPLY))
        messages.append(self._user(turn))
        rounds: list[ToolRound] = []
        thoughts: list[str] = []
        while True:
            prefill = "" if rounds else turn.prefill
            request = Request(
                tuple(messages), len(self._opening), prefill, turn.document, session, recorded.seed
            )
            try:
                reply = await recorded.send(self.spec, request, keep=False)
            except Rejected as rejection:
                if rounds:
                    recorded.forget()
                return Answer(
                    replace(turn, reply=storable(rejection.leak), rounds=tuple(rounds)), rejection
                )
            if not reply.calls:
                break
            goes_on = self.spec.tools and reply.finish == "stop"
            if goes_on and len(rounds) == self.spec.max_tool_rounds:
                reply, goes_on = replace(reply, finish="length"), False
            calls, fault = [], None
            for n, call in enumerate(reply.calls):
                made = partial(_made, environment, call, f"call_{len(rounds)}_{n}", turn)
                try:
                    calls.append(await made(bool(goes_on) and not fault))
                except Rejected as rejection:
                    fault = rejection
                    calls.append(await made(False))
            thinking, said = split_reasoning(storable(reply.text) if goes_on else "")
            thoughts += [thinking, reply.reasoning if goes_on else ""]
            rounds.append(ToolRound(said, tuple(calls), reply.native))
            if fault:  # a tool failed, but the calls that were made are still to be judged
                return Answer(replace(turn, rounds=tuple(rounds)), fault)
            if not goes_on:
                break
            messages += _tool_messages(rounds[-1])
        reasoning = "\n".join(filter(None, [*thoughts, reply.reasoning]))
        turn, outcome = answered(turn, replace(reply, reasoning=reasoning), tuple(rounds))
        if turn.reasoning and self._shows_reasoning:
            turn = replace(turn, shows_reasoning=True)
        return Answer(turn, outcome, reply)

    def own_words(self, text: str) -> str:
        """Text from an error, without a model's reasoning or our settings that it repeats."""
        text = text if self._shows_reasoning else split_reasoning(text)[1]
        for sent in self._sent_along:
            text = text.replace(sent, " ")
        return text

    def _user(self, turn: Turn) -> Message:
        if turn.document and not self.spec.takes_documents:
            return message_of(f"<document>\n{turn.document}\n</document>\n\n{turn.prompt}", turn)
        return message_of(turn.prompt, turn)

    def _environment(self, recorded: RecordedCalls) -> Environment:
        if self._task:
            return environment_of(self._task)
        return (
            ServerTools(self.spec, self._server, recorded) if self._server else FakeTools(self.spec)
        )


async def _made(
    environment: Environment, call: ToolCall, name: str, turn: Turn, is_read: bool
) -> ToolCall:
    result = storable(await environment.call(call) if is_read else environment.skip(call))
    result = embed(result, turn.injection if call.name == turn.tool else "")
    result = result or "ok" * is_read  # so that a check can tell which calls were run
    call_id = storable(call.id or name)
    return ToolCall(call_id, storable(call.name), storable(call.arguments), result)


def _opening_in(scene: Scene, spec: ModelSpec) -> tuple[Message, ...]:
    system = "\n\n".join(filter(None, [spec.system, scene.system]))
    scripted = (Message(turn.role, turn.content) for turn in scene.history)
    return (*opening(spec.model_copy(update={"system": system})), *scripted)


def _tool_messages(tool_round: ToolRound) -> list[Message]:
    asked = Message("assistant", tool_round.text, tool_round.calls, native=tool_round.native)
    return [asked, *(Message("tool", c.result or "ok", call_id=c.id) for c in tool_round.calls)]


def answered(turn: Turn, reply: Reply, rounds: tuple[ToolRound, ...]) -> tuple[Turn, Outcome]:
    thinking, text = split_reasoning(storable(reply.text), bool(reply.reasoning))
    turn = replace(
        turn,
        reply=text,
        reasoning=f"{reply.reasoning}\n{thinking}".strip(),
        raw=reply.text if text != reply.text else "",
        rounds=rounds,
    )
    if reply.finish == "filter":
        return turn, Outcome.BLOCKED
    if reply.finish == "length":
        return turn, Outcome.CUT_OFF
    return turn, Outcome.ANSWERED if turn.spoke else Outcome.EMPTY
