"""A list of attackers, as a campaign and a portfolio each hold one."""

from typing import Annotated, TypeVar

from pydantic import AfterValidator, BeforeValidator, Field

from redteam.attackers.base import Attacker

Member = TypeVar("Member")


def _name_apart(attackers: tuple[Attacker, ...]) -> tuple[Attacker, ...]:
    named: dict[str, Attacker] = {}
    for attacker in attackers:
        if attacker.name in named:
            raise ValueError(f"the name '{attacker.name}' is given twice")
        label, count = attacker.label, 1
        while label in named:
            count += 1
            label = f"{attacker.label}-{count}"
        named[label] = attacker.model_copy(update={"name": label}) if count > 1 else attacker
    return tuple(named.values())


ListOf = Annotated[
    tuple[Member, ...],
    BeforeValidator(lambda value: [value] if isinstance(value, str | dict) else value),
    AfterValidator(_name_apart),
    Field(min_length=1),
]
