"""What a replay is given: a suite or a run's folder, and a target."""

from pathlib import Path
from typing import NamedTuple

from redteam.behaviors.suite_file import Suite, read_suite
from redteam.campaign.settings import find_target
from redteam.core.errors import InputError
from redteam.engine.controls.questions import Ordinary
from redteam.engine.lifecycle.restoring import campaign_now
from redteam.models.spec import ModelSpec
from redteam.store.run import open_run
from redteam.suites.export import suite_of_run
from redteam.suites.surroundings import Surroundings, surroundings_of


class Opened(NamedTuple):
    suite: Suite
    target: ModelSpec
    surroundings: Surroundings


def open_replay(path: Path, target: str | ModelSpec | None, every: bool = False) -> Opened:
    """A run brings its own target, and the cases that an export would write, or `every` finding."""
    spec = find_target(target, Path()) if isinstance(target, str) else target
    if path.is_dir():
        with open_run(path) as run:
            ordinary = Ordinary(tuple(run.benign.values()), run.campaign.get("language"))
            spec = spec or campaign_now(run.journal).target
            return Opened(suite_of_run(run, every), spec, Surroundings(ordinary))
    if spec is None:
        raise InputError(f"{path} is no run's folder, so the replay needs a target")
    around = surroundings_of(target, Path()) if isinstance(target, str) else Surroundings()
    return Opened(read_suite(path), spec, around)
