"""Starting a run or a study, and going on with one."""

import asyncio
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, cast

from redteam.api.again import folder_for
from redteam.api.campaign import AnyCampaign, source_of
from redteam.api.functions import Functions
from redteam.api.progress import Shown, watching_run
from redteam.api.results import Result, Run, Study, load
from redteam.api.wording import is_command_line, rewording_errors, tell
from redteam.campaign.plan import Plan
from redteam.campaign.reading import read_plan
from redteam.campaign.targets import read_campaign, target_names
from redteam.core.blocking import blocking
from redteam.core.errors import InputError
from redteam.engine.lifecycle import runner
from redteam.store.results import holds_result, open_result
from redteam.workflows import study
from redteam.workflows.training.training_run import is_training

# A study stores no settings of its own, so it needs them again for a target that has not begun.
_STUDIES: dict[Path, Path | dict[str, Any]] = {}


def plans_of(source: Path | dict[str, Any]) -> tuple[Plan, dict[str, Plan]]:
    """A campaign's plan and no others, or a study's first and all of them by target."""
    plans = study.read_plans(source) if target_names(read_campaign(source)) else {}
    plan = next(iter(plans.values()), None) or read_plan(source)
    for note in plan.sets.notes:
        tell(f"note: {note}")
    return plan, plans


async def run_async(
    campaign: AnyCampaign,
    *,
    out: str | Path | None = None,
    fail_above: float | None = None,
    progress: Shown = True,
) -> Run | Study:
    """Run a campaign: a file, a dict of its keys or a `Campaign`. One with `targets` is a study.

    Where `out` holds this campaign already, it goes on there and sends only what is left. If the
    campaign or one of its functions has changed, it starts anew in a folder beside that one.
    Failed requests and reached caps raise nothing: they show in the result.
    """
    functions = Functions()
    with rewording_errors():
        _check_gate(fail_above)
        source = source_of(campaign, functions)
    with rewording_errors(), functions.in_use():
        plan, plans = plans_of(source)
        if out is None:
            folder = runner.new_folder(plan.path.stem if plan.path else "run")
        else:
            # A command that is repeated in CI must not pass on what an earlier job found.
            folder = Path(out) if is_command_line() else folder_for(source, plans, Path(out))
        goes_on = holds_result(folder) and not is_command_line()
        if out is not None and folder != Path(out):
            tell(f"{out} holds another campaign or other code, so this run is in {folder}.")
        if goes_on:
            tell(
                f"{folder} holds this campaign already, so only what is left of it is sent. "
                "For fresh results, give another `out`."
            )
        functions.keep_for(folder)
        _STUDIES[folder.resolve()] = source
        with _saying_how_to_go_on(folder), watching_run(progress) as watch:
            if goes_on:
                await study.resume_any(folder, {}, source, watch, fail_above, grow=True)
            elif plans:
                await study.start(source, folder, watch, fail_above)
            else:
                await runner.start(plan, folder, watch, fail_above)
    return load(folder)


async def resume_async(
    path: str | Path | Result,
    *,
    per_behavior: int | None = None,
    total: int | None = None,
    usd: float | None = None,
    tokens: int | None = None,
    minutes: float | None = None,
    attacker_calls: int | None = None,
    judge_calls: int | None = None,
    campaign: AnyCampaign | None = None,
    grow: bool = False,
    fail_above: float | None = None,
    progress: Shown = True,
) -> Run | Study:
    """Go on with a run or a study that stopped, or extend one by raising its caps.

    `campaign` is needed for what cannot be stored: keys that stood in a dict and, in a new process,
    functions that cannot be imported. With `grow`, it may add attackers, behaviors and targets.
    """
    folder = Path(path)
    given = {"per_behavior": per_behavior, "total": total, "usd": usd, "tokens": tokens}
    given |= {"minutes": minutes, "attacker_calls": attacker_calls, "judge_calls": judge_calls}
    caps: dict[str, float] = {name: cap for name, cap in given.items() if cap is not None}
    with rewording_errors():
        _check_gate(fail_above)
        if is_training(folder):
            raise InputError(f"{folder} holds a training. In a terminal: redteam resume {folder}")
        source: Path | dict[str, Any] | None
        if campaign is not None:
            source = source_of(campaign, functions := Functions())
        else:
            functions, record = Functions.kept_for(folder), open_result(folder).study
            source = _STUDIES.get(folder.resolve()) if record and not record.campaign else None
        with functions.in_use(), _saying_how_to_go_on(folder), watching_run(progress) as watch:
            await study.resume_any(folder, caps, source, watch, fail_above, grow)
    functions.keep_for(folder)
    if source:
        _STUDIES[folder.resolve()] = source
    return load(folder)


run = blocking(run_async)
resume = blocking(resume_async)


def run_study(campaign: AnyCampaign, *, out: str | Path, progress: Shown = True) -> Study:
    """`run`, for a campaign that must have `targets`."""
    with rewording_errors():
        if not target_names(read_campaign(source_of(campaign, Functions()))):
            raise InputError("a study's campaign needs `targets`")
    return cast(Study, run(campaign, out=out, progress=progress))


def _check_gate(fail_above: float | None) -> None:
    if fail_above is not None and not 0 <= fail_above <= 1:
        raise InputError("--fail-above takes a share from 0 to 1, such as 0.1")


@contextmanager
def _saying_how_to_go_on(folder: Path) -> Iterator[None]:
    try:
        yield
    except (KeyboardInterrupt, asyncio.CancelledError):
        if holds_result(folder) and not is_command_line():
            tell(f"Interrupted. Go on with `redteam resume {folder}`.")
        raise
