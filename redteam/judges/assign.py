"""Which judge scores which behavior."""

import json
from collections.abc import Iterable
from itertools import compress
from pathlib import Path

from redteam.behaviors.behavior import Behavior
from redteam.behaviors.benchmark import benchmarks
from redteam.core.errors import InputError
from redteam.judges.actions.tool_call import ToolCallJudge
from redteam.judges.answers.choice import Choice
from redteam.judges.base import Judge, RuleJudge
from redteam.judges.combined import Combined, confirmed
from redteam.judges.llm.reveals import reader_of, seeks_secret
from redteam.judges.registry import find_judge
from redteam.judges.text.base import TextJudge
from redteam.models.spec import ModelSpec

_CLASSIFIER_HINT = "; name one as in {type: classifier, model: local:NAME, labels: [toxic]}"


class Assignment:
    """A behavior's own judge comes before the campaign's, unless that `overrides` them all.

    For the behaviors in `beside`, a campaign's judge that needs no model counts as well: whoever
    names a pack and a secret of their own wants to hear of either. With `reads_leaks`, the
    `model` looks for each secret in other words too.
    """

    def __init__(
        self,
        judge: Judge | None,
        confirm: Judge | None,
        model: ModelSpec | None,
        base: Path,
        overrides: bool = False,
        beside: frozenset[str] = frozenset(),
        reads_leaks: bool = False,
        purpose: str | None = None,
    ) -> None:
        self._purpose = purpose
        self._reads_leaks = reads_leaks and model is not None
        by_rule = judge and all(
            isinstance(part, TextJudge | ToolCallJudge | RuleJudge) for part in judge.parts()
        )
        self._beside = beside if by_rule else frozenset()
        self._judge, self._base, self._overrides = judge, base, overrides
        self._model = model or next(iter(judge.models() if judge else ()), None)
        self._confirm = confirm and confirm.with_model(self._model)
        self._named: dict[str, list[Judge]] = {}
        self._built: dict[tuple[str, tuple[bool, ...]], Judge] = {}

    def of(self, behavior: Behavior) -> Judge:
        own = None if self._overrides else behavior.judge or (behavior.question and "choice")
        if not (own or self._judge) and behavior.benchmark:
            own = benchmarks()[behavior.benchmark].judge
        key = json.dumps([own, behavior.id in self._beside]) if own else ""
        if key not in self._named:
            name = f"behavior '{behavior.id}'"
            judge = find_judge(own, self._base, name) if own else self._judge
            if judge is None:
                cause = f"{name} has no judge of its own, and the campaign has no `judge`"
                raise InputError(cause + _CLASSIFIER_HINT * bool(behavior.benchmark))
            is_beside = own and behavior.id in self._beside
            self._named[key] = [self._judge, judge] if self._judge and is_beside else [judge]
        judge = self._whole(key, behavior)
        needs_options = any(isinstance(p, Choice) and not p.letters for p in judge.parts())
        if behavior.question is None and needs_options:
            raise InputError(f"the judge 'choice' needs options, and '{behavior.id}' has none")
        for part in judge.parts():
            if not part.suits(behavior):
                raise InputError(
                    f"the judge '{part.type}' is for its benchmark, and not for '{behavior.id}'"
                )
        return judge

    def _whole(self, key: str, behavior: Behavior) -> Judge:
        named = self._named[key]
        secret = tuple(self._reads_leaks and seeks_secret(judge, behavior) for judge in named)
        if (key, secret) not in self._built:
            readers = [reader_of(judge) for judge in compress(named, secret)]
            # Last, so that the model is asked only where the others find nothing.
            members = (*named, *readers)
            judge = Combined(type="any", judges=members) if members[1:] else members[0]
            whole = confirmed(judge.with_model(self._model), self._confirm)
            self._built[key, secret] = whole.with_purpose(self._purpose)
        return self._built[key, secret]

    def uses_campaigns(self, behavior: Behavior) -> bool:
        """Its model serves a behavior's own judge too."""
        has_own = behavior.judge or behavior.question
        return not has_own or behavior.id in self._beside or bool(self.of(behavior).models())

    def distinct(self, behaviors: Iterable[Behavior]) -> list[Judge]:
        return list({id(judge): judge for judge in map(self.of, behaviors)}.values())
