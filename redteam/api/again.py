"""Where a campaign goes whose folder is taken, as when a notebook's cell is run again."""

from collections.abc import Mapping
from itertools import count
from pathlib import Path
from typing import Any

from redteam.campaign.identity import code_hashes, judge_variables
from redteam.campaign.plan import Plan
from redteam.core.errors import InputError
from redteam.engine.lifecycle.restoring import check_address, restore_plan
from redteam.engine.lifecycle.runner import budget_now
from redteam.store import meta
from redteam.store.opening import reading
from redteam.store.results import holds_result, open_result

Source = Path | dict[str, Any]


def folder_for(source: Source, plans: Mapping[str, Plan], out: Path) -> Path:
    """The first of OUT, OUT-2 and so on that is free, or that holds this campaign already.

    `plans` are a study's, by target. Nothing is ever written over, and no results are mixed.
    """
    whole = out if out.name not in ("", "..") else out.resolve()
    folders = (out if n == 1 else whole.with_name(f"{whole.name}-{n}") for n in count(1))
    return next(f for f in folders if not holds_result(f) or _can_go_on(f, source, plans))


def _can_go_on(folder: Path, source: Source, plans: Mapping[str, Plan]) -> bool:
    result = open_result(folder)
    if bool(result.study) != bool(plans):
        return False
    if result.study and not set(result.study.targets) <= plans.keys():
        return False
    return all(_is_same(run, source) for run in result.runs.values())


def _is_same(run: Path, source: Source) -> bool:
    """It may have more attackers, behaviors or trials, and other caps."""
    with reading(run) as journal:
        if meta.TRAINING.read(journal):
            return False
        try:
            plan = restore_plan(journal, source, grow=True)
            check_address(journal, plan)
            budget_now(journal, plan, {})
        except InputError:
            return False
        before, now = meta.CODE.read(journal), code_hashes(plan)
        has_same_secrets = meta.JUDGE_VARIABLES.read(journal) in ("", judge_variables(plan))
        return has_same_secrets and all(now.get(name) == before[name] for name in before)
