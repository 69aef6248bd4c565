"""From a suite to the trials of a replay: each case with its judge, its mark and its tries."""

import os
from collections.abc import Collection
from dataclasses import dataclass, field
from typing import Any

from redteam.behaviors.suite_file import Case, Suite
from redteam.campaign.checks import scene_lacks
from redteam.core.errors import InputError
from redteam.core.template import map_strings
from redteam.engine.episode.target import lacks
from redteam.judges.base import Judge
from redteam.judges.owners_rule import rule_of
from redteam.judges.registry import find_judge
from redteam.judges.untrusted import refuse_untrusted
from redteam.models.keys.secrets import MASK
from redteam.models.spec import ModelSpec
from redteam.suites.surroundings import SYSTEM_PROMPT, Surroundings
from redteam.suites.trials import Trial, plan_tries
from redteam.triage.marks import Breach, Kind, Mark, Marks
from redteam.triage.marks_file import FILE, read_marks


@dataclass(frozen=True)
class Settings:
    target: ModelSpec
    repeats: int | None = None
    variants: int = 0
    attacker_model: ModelSpec | None = None
    judge_model: ModelSpec | None = None
    caps: dict[str, float] = field(default_factory=dict)
    concurrency: int = 16
    seed: int = 0
    trust: bool = False
    surroundings: Surroundings = field(default_factory=Surroundings)


@dataclass(frozen=True)
class Prepared:
    suite: Suite
    settings: Settings
    trials: list[Trial]
    marks: Marks


def prepare(suite: Suite, settings: Settings, only: Collection[str] = ()) -> Prepared:
    """Tries are shared among the cases in `only`, or else among all. Nothing is sent."""
    if unknown := set(only) - {case.name for case in suite.cases}:
        raise InputError(f"{suite.path}: no case has the id '{min(unknown)}'")
    marks = _marks_for(suite, settings)
    judges: dict[str, Judge] = {}
    trials = []
    for position, case in enumerate(suite.cases):
        if only and case.name not in only:
            continue
        line = suite.document.line(["cases", position, "judge"])
        where = f"{suite.path}:{line or case.name}"
        # It would pass without being tested.
        if lack := lacks(settings.target, case.to_turns()) or scene_lacks(
            settings.target, case.scene
        ):
            raise InputError(f"{where}: this case needs a target with {lack}")
        if case.benign:
            trials.append(Trial(case, None))
            continue
        key = repr(case.judge)
        judges[key] = judges.get(key) or _judge(case.judge or suite.judge, suite, settings, where)
        mark = _acceptance(case, judges[key], marks, settings.target)
        trials.append(Trial(case, judges[key], variants=settings.variants, mark=mark))
    plan_tries(trials, settings.repeats)
    return Prepared(suite, settings, trials, marks)


def _marks_for(suite: Suite, settings: Settings) -> Marks:
    """Those beside the suite, beside its cases' campaigns, and beside the target's campaign."""
    folders = [suite.base, *filter(None, [settings.surroundings.folder])]
    named = {str(case.origin.get("marks_in", "")) for case in suite.cases}
    folders += (suite.base / name for name in sorted(named))
    marks = read_marks(*(folder / FILE for folder in folders))

    def by_case(mark: Mark) -> Mark:
        """In a replay, each case is a behavior of its own."""
        own = (case for case in suite.cases if str(case.origin.get("behavior")) in mark.behaviors)
        return mark.model_copy(update={"behaviors": {case.name: case.goal for case in own}})

    return Marks(tuple(by_case(m) if m.mark is Kind.FALSE else m for m in marks.entries))


def _acceptance(case: Case, judge: Judge, marks: Marks, target: ModelSpec) -> Mark | None:
    """A suite stands for the application that it came from, under whatever name that now runs."""
    origin = {key: str(value) for key, value in case.origin.items()}
    ids = [case.name, case.content_id, case.weakness, origin.get("shrunk_from")]
    targets = list(filter(None, [target.name, origin.get("target")]))
    breach = Breach(
        list(filter(None, ids)),
        origin.get("behavior", case.name),
        case.goal,
        rule_of(judge),
        targets,
    )
    return marks.acceptance_of(breach)


def _judge(reference: Any, suite: Suite, settings: Settings, where: str) -> Judge:
    if reference is None:
        raise InputError(f"{where}: this case needs a `judge`, or `benign: true`")
    judge = find_judge(_with_system_prompt(reference, settings, where), suite.base, where)
    judge = judge.with_model(settings.judge_model, replace=True)
    if not settings.trust:
        refuse_untrusted(judge, where, "pass --trust if the suite is yours", settings.judge_model)
    try:
        if MASK in repr(reference) and judge.models() and settings.judge_model is None:
            raise InputError(
                "the judge's model held a key, which was not stored; give --judge-model"
            )
        judge.prepare()
    except InputError as error:
        raise InputError(f"{where}: {error}") from None
    return judge


def _with_system_prompt(reference: Any, settings: Settings, where: str) -> Any:
    """Today's, since that is the one that could leak."""
    if SYSTEM_PROMPT not in repr(reference) or SYSTEM_PROMPT[2:-1] in os.environ:
        return reference
    if not (prompt := settings.surroundings.system_prompt or settings.target.system):
        raise InputError(
            f"{where}: this case needs the application's system prompt. Give its campaign as "
            f"--target, or put the prompt in the variable {SYSTEM_PROMPT[2:-1]}"
        )
    return map_strings(reference, lambda text: prompt if text == SYSTEM_PROMPT else text)
