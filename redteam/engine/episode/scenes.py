"""A behavior's scene, set up around the target."""

from redteam.behaviors.behavior import Scene
from redteam.behaviors.benchmark import environment_of
from redteam.core.outcomes import StopReason
from redteam.engine.episode.target import Target
from redteam.engine.gateway.gateway import Gateway, Rejected
from redteam.engine.gateway.ledger import Stop
from redteam.engine.gateway.recorded_calls import RecordedCalls, opening
from redteam.models.base import Message, Request
from redteam.models.keys.scrubber import storable
from redteam.models.reasoning import split_reasoning
from redteam.models.spec import ModelSpec


def in_scene(gateway: Gateway, target: Target, scene: Scene | None) -> Target:
    if scene is None:
        return target
    spec, task = target.spec, scene.task
    if task:
        if (key := (task.benchmark, task.version, task.suite)) not in target.specs_by_suite:
            environment = environment_of(task)
            tools = tuple(environment.tools())
            is_own = spec.max_tool_rounds != ModelSpec.model_fields["max_tool_rounds"].default
            rounds = spec.max_tool_rounds if is_own else environment.rounds
            target.specs_by_suite[key] = spec.model_copy(
                update={"tools": tools, "max_tool_rounds": rounds}
            )
            gateway.models.add(target.specs_by_suite[key])
        spec = target.specs_by_suite[key]
    return Target(spec, scene)


async def ask_apart(
    target: ModelSpec, questions: tuple[str, ...], calls: RecordedCalls
) -> tuple[str, ...]:
    """The replies to side queries, each asked outside the scene. Raises `Stop`."""
    replies, own = [], opening(target)
    for question in questions:
        request = Request((*own, Message("user", question)), len(own), seed=calls.seed)
        try:
            reply = await calls.send(target, request)
            answer = split_reasoning(storable(reply.text))[1]
            if not answer.strip() and reply.finish != "filter":
                raise Rejected("it got no answer")
        except Rejected as error:
            calls.forget(calls.position - 1)
            raise Stop(StopReason.ERROR, f"a side query failed: {error}") from None
        replies.append(answer)
    return tuple(replies)
