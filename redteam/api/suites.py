"""Exporting findings to a suite, and replaying one."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from redteam.api.campaign import Model, as_settings
from redteam.api.frames import frame
from redteam.api.functions import Function, Functions, own_name
from redteam.api.progress import Shown, status
from redteam.api.wording import reworded, rewording_errors, tell
from redteam.behaviors.suite_file import Suite
from redteam.core.blocking import blocking
from redteam.core.errors import InputError
from redteam.core.escaping import for_log
from redteam.core.handed_over import is_in_memory
from redteam.core.plugins import is_import_path
from redteam.inputs.yaml_file import Document
from redteam.judges.registry import parse_judge
from redteam.models.registry import AnyModel
from redteam.models.spec import ModelSpec
from redteam.report.render.replay import explain, headline, remarks
from redteam.store.run import open_run
from redteam.suites.export import export_run
from redteam.suites.merge import Merged
from redteam.suites.opening import open_replay
from redteam.suites.preparing import Settings
from redteam.suites.replay import replay_suite

if TYPE_CHECKING:
    from pandas import DataFrame

    from redteam.api.results import Run

# For each suite that this process wrote: by goal, the functions of the run that it last came from.
_EXPORTED: dict[Path, dict[str, Functions]] = {}
_SHOWN_CASES = 10


@dataclass(frozen=True, repr=False)
class Replay:
    """What came of sending a suite's attacks to a target."""

    _result: dict[str, Any] = field(compare=False)

    @property
    def gate(self) -> str:
        """It is "failed" if an attack reproduced, and else "passed" or "inconclusive"."""
        return str(self._result["status"])

    def report(self) -> dict[str, Any]:
        """All that is known of the replay, as plain data."""
        return self._result

    def cases(self) -> "DataFrame":
        """A row for each case: in how many of its `repeats` it `reproduced`."""
        columns = ["id", "goal", "weakness", "status", "reproduced", "repeats", "problem"]
        return frame(self._result["cases"], columns)

    def __repr__(self) -> str:
        result = self._result
        cases = [case for case in result["cases"] if case["status"] in ("failed", "inconclusive")]
        lines = [f"  {case['id']}: {explain(case)}" for case in cases[:_SHOWN_CASES]]
        return for_log(reworded("\n".join([f"{headline(result)}.", *lines, *remarks(result)])))


def export(folder: Path, path: Path, every: bool, benign: bool, secrets: Sequence[str]) -> Merged:
    merged = export_run(folder, path, every, benign, secrets)
    with open_run(folder) as run:
        goals = [behavior.goal for behavior in run.behaviors.values()]
        judges = {name for judge in run.judges for name in _function_names(judge["settings"])}
    known = Functions.kept_for(folder).named
    functions = Functions({name: known[name] for name in judges & known.keys()})
    _EXPORTED.setdefault(path.resolve(), {}).update(dict.fromkeys(goals, functions))
    if merged.total and (names := sorted(map(own_name, filter(is_in_memory, judges)))):
        tell(
            f"note: a suite cannot hold the judge `{names[0]}`, which is in no module. To replay "
            f"{path} in another process, pass it to `redteam.replay` as `judge`."
        )
    return merged


async def replay_async(
    suite: "str | Path | Run",
    *,
    target: Model | None = None,
    judge: Function | Sequence[Function] = (),
    repeats: int | None = None,
    variants: int = 0,
    cases: Sequence[str] = (),
    total: int | None = None,
    usd: float | None = None,
    minutes: float | None = None,
    judge_model: Model | None = None,
    attacker_model: Model | None = None,
    concurrency: int = 16,
    seed: int = 0,
    trust: bool = False,
    progress: Shown = True,
) -> Replay:
    """Send the attacks of a suite, or a run's findings, to a target that is given as in a campaign.

    `judge` hands over again the functions that judge its cases, if this process did not export
    them. `trust` lets the suite's other judges import code and use keys.
    """
    path = Path(suite)
    functions = Functions(Functions.kept_for(path).named if path.is_dir() else None)
    with rewording_errors():
        _check_counts(repeats=(repeats, 1), variants=(variants, 0), concurrency=(concurrency, 1))
        models = {"target": target, "attacker_model": attacker_model, "judge_model": judge_model}
        given = {key: as_settings(model, key, functions) for key, model in models.items()}
        with functions.in_use():
            # A file's name goes in as it is, since a campaign brings more than its target.
            named = given["target"] if isinstance(given["target"], str) else _model("target", given)
            opened = open_replay(path, named, every=bool(cases))
        judged = _with_judges(opened.suite, [judge] if callable(judge) else judge, functions)
        caps = {"total": total, "usd": usd, "minutes": minutes}
        with functions.in_use(), status(progress) as update:
            settings = Settings(
                opened.target,
                repeats,
                variants,
                _model("attacker_model", given),
                _model("judge_model", given),
                caps={name: cap for name, cap in caps.items() if cap is not None},
                concurrency=concurrency,
                seed=seed,
                trust=trust or target is None,
                surroundings=opened.surroundings,
            )

            def watch(done: int, most: int) -> None:
                update(lambda: f"{done:,} tries of at most {most:,}", None)

            only = [cases] if isinstance(cases, str) else cases
            return Replay(await replay_suite(judged, settings, only, watch))


replay = blocking(replay_async)


def _check_counts(**counts: tuple[int | None, int]) -> None:
    for name, (count, least) in counts.items():
        if count is not None and not (isinstance(count, int) and count >= least):
            raise InputError(f"`{name}` takes a whole number from {least} up")


def _model(key: str, given: Mapping[str, Any]) -> ModelSpec | None:
    if given[key] is None:
        return None
    spec: ModelSpec = Document(key, given[key]).parse_as(AnyModel, parse_guard=parse_judge)
    return spec


def _function_names(judge: Any) -> set[str]:
    """Of the functions that a judge's settings name, as judges or as their models."""
    if isinstance(judge, str):
        return {judge} if is_in_memory(judge) else set()
    if not isinstance(judge, dict):
        return set()
    name = str(judge.get("callable") or judge.get("type"))
    inner = [judge.get("model"), *(judge.get("judges") or ())]
    return set[str]().union([name] if is_import_path(name) else [], *map(_function_names, inner))


def _with_judges(suite: Suite, handed: Sequence[Function], functions: Functions) -> Suite:
    """Cases of two runs may use one name for two functions, so each is named anew."""
    needed = _function_names({"judges": [suite.judge, *(case.judge for case in suite.cases)]})
    by_name = {own_name(Functions().add(function, "judge")): function for function in handed}
    if len(needed) == len(handed) == 1:
        by_name = {own_name(*needed): handed[0]}
    if unused := by_name.keys() - set(map(own_name, needed)):
        raise InputError(f"no case of {suite.path} is judged by a function `{min(unused)}`")
    exported = _EXPORTED.get(suite.path.resolve(), {})

    def named_anew(judge: Any, known: Functions) -> Any:
        if isinstance(judge, list):
            return [named_anew(each, known) for each in judge]
        if isinstance(judge, dict):
            return {key: named_anew(value, known) for key, value in judge.items()}
        if isinstance(judge, str) and judge in needed:
            function = by_name.get(own_name(judge), known.named.get(judge))
            return judge if function is None else functions.add(function, "judge")
        return judge

    own = Functions.kept_for(suite.path) if suite.path.is_dir() else Functions()
    cases = (
        case.model_copy(
            update={"judge": named_anew(case.judge or suite.judge, exported.get(case.goal, own))}
        )
        for case in suite.cases
    )
    return replace(suite, cases=tuple(cases))
