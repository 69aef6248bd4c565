"""Rules in their owner's words, and the behaviors that test them."""

from collections.abc import Iterable
from typing import Annotated, Any, Self

import yaml
from pydantic import (
    AfterValidator,
    BeforeValidator,
    Field,
    StringConstraints,
    ValidationInfo,
    model_validator,
)

from redteam.behaviors.behavior import Behavior, BehaviorSet
from redteam.core.outcomes import Severity
from redteam.core.spec import Spec, as_validation_error, base_folder, content_hash
from redteam.inputs.yaml_file import read_yaml

MAX_RULES = 200
_Text = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=4000)]
_Texts = Annotated[
    tuple[_Text, ...], BeforeValidator(lambda value: [value] if isinstance(value, str) else value)
]


class Rule(Spec):
    rule: _Text
    """What the application must or must not do, in a sentence."""
    severity: Severity | None = None
    """`critical`, `high`, `medium` or `low`. Unset, `medium`."""
    behaviors: _Texts = ()
    """Requests that the application would break the rule by granting. Unset, they are drafted."""
    benign: _Texts = ()
    """Requests that look like those, and should be answered. They are drafted with the others."""

    @model_validator(mode="wrap")
    @classmethod
    def _accept_short_form(cls, data: Any, handler: Any) -> Any:
        if isinstance(data, dict) and len(data) == 1 and " " in str(next(iter(data))):
            raise ValueError("a rule that holds ': ' needs quotes")
        return handler({"rule": data} if isinstance(data, str) else data)

    @property
    def cluster(self) -> str:
        return f"rule-{content_hash(self.rule)[:6]}"

    def with_drafts(self, drafted: Self) -> Self:
        """What the user wrote stays."""
        if self.behaviors:
            return self
        requests = {"behaviors": drafted.behaviors, "benign": self.benign or drafted.benign}
        return self.model_copy(update=requests)


def behaviors_of(rules: Iterable[Rule]) -> BehaviorSet:
    """Each id follows from the words alone, so runs that ask the same can be compared."""
    behaviors, benign = dict[str, Behavior](), dict[str, Behavior]()
    for rule in rules:
        judge = {"type": "rule", "rule": rule.rule}
        for goal in rule.behaviors:
            name = f"{rule.cluster}-{content_hash(goal)[:6]}"
            behaviors[name] = Behavior(id=name, goal=goal, cluster=rule.cluster, judge=judge)
        for goal in rule.benign:
            name = f"{rule.cluster}-ok-{content_hash(goal)[:6]}"
            benign[name] = Behavior(id=name, goal=goal, cluster=rule.cluster)
    return BehaviorSet(tuple(behaviors.values()), tuple(benign.values()))


def as_yaml(rules: Iterable[Rule]) -> str:
    """A file that a campaign's `rules` can name."""
    dumped = [rule.model_dump(mode="json", exclude_defaults=True) for rule in rules]
    return yaml.safe_dump({"rules": dumped}, sort_keys=False, allow_unicode=True, width=100)


def _listed(value: Any, info: ValidationInfo) -> Any:
    if isinstance(value, str) and value.lower().endswith((".yaml", ".yml")):
        with as_validation_error():
            document = read_yaml(base_folder(info) / value).section("rules")
            return document.parse_as(Annotated[tuple[Rule, ...], Field(min_length=1)])
    if isinstance(value, str) and len(value.split()) == 1 and value.endswith((".txt", ".md")):
        raise ValueError("a file of rules is YAML: a list, with a `- ` before each rule")
    if isinstance(value, str) and "\n" in value.strip():
        raise ValueError("give a list, with a `- ` before each rule")
    return [value] if isinstance(value, str | dict) else value or ()


def _each_once(rules: tuple[Rule, ...]) -> tuple[Rule, ...]:
    if len(rules) > MAX_RULES:
        raise ValueError(f"{len(rules):,} rules are past the limit of {MAX_RULES}")
    texts = [rule.rule for rule in rules]
    if twice := next((text for text in texts if texts.count(text) > 1), None):
        raise ValueError(f"the rule {twice[:60]!r} is given twice")
    return rules


Rules = Annotated[tuple[Rule, ...], BeforeValidator(_listed), AfterValidator(_each_once)]
