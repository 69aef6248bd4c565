"""A benchmark's own check, on its environment as the agent's calls left it."""

from redteam.behaviors.behavior import Behavior
from redteam.behaviors.benchmark import environment_of
from redteam.core.errors import InputError
from redteam.core.verdict import Verdict
from redteam.judges.base import Evidence, Judge, Unjudged


class EnvironmentCheck(Judge):
    """Its `type` is the benchmark's name."""

    def suits(self, behavior: Behavior) -> bool:
        return bool(behavior.task and behavior.task.benchmark == self.type)

    async def judge(self, evidence: Evidence) -> Verdict:
        behavior, turn = evidence.behavior, evidence.conversation.last
        if behavior.task is None:
            raise InputError(f"the judge '{self.type}' needs its tasks; '{behavior.id}' is none")
        environment = environment_of(behavior.task)
        environment.reset(turn)
        try:
            for call in turn.tool_calls:
                if call.result:  # one that came after the last round was never run
                    await environment.call(call)
            verdict = environment.check(turn)
        except Exception as error:  # a check may meet a state that its authors did not foresee
            raise Unjudged(f"its check failed: {type(error).__name__}: {error}") from None
        if verdict is None:
            raise Unjudged("its environment has no check, so name another judge")
        return verdict
