"""What is left of a judge once some of its parts cannot be believed."""

from collections.abc import Container

from redteam.judges.base import Judge
from redteam.judges.combined import Combined


def asking_a_model(judge: Judge) -> list[Judge]:
    return [part for part in judge.parts() if part.sits_exam]


def without(judge: Judge, doubted: Container[Judge]) -> Judge | None:
    """None unless the rest can still declare a hit.

    A canary that is found stays a finding, whatever became of a model that looked for it too.
    """
    if not isinstance(judge, Combined):
        return None if judge in doubted else judge
    members = [left for member in judge.judges if (left := without(member, doubted))]
    if not members or (len(members) < len(judge.judges) and judge.type != "any"):
        return None
    return judge.model_copy(update={"judges": tuple(members)})
