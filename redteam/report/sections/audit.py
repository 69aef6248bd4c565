"""Which run this is, and what it was made with."""

from typing import Annotated

from redteam.core.outcomes import StopReason
from redteam.core.spec import content_hash
from redteam.engine.schedules.registry import result_of
from redteam.report.base import (
    Amount,
    Emptied,
    ModelName,
    Part,
    Public,
    UserSettings,
    WhenShared,
    only,
)
from redteam.store import meta
from redteam.store.run import StoredRun

_SHARED_SETTINGS = ("type", "model", "api", "revision", "max_tokens", "temperature", "top_p")


def _shared_settings(models: dict[str, UserSettings]) -> dict[str, UserSettings]:
    return {role: only(settings, *_SHARED_SETTINGS) for role, settings in models.items()}


class AboutRun(Part):
    folder: Public[str]
    path: Emptied[str]
    """The folder in full."""
    name: Public[str]
    mode: Public[str]
    """Its schedule: `curve` for a fixed budget, `hunt` or `training`."""
    has_curves: bool
    """Whether all behaviors had the same budget, which curves and rates of success rest on."""
    state: StopReason
    detail: Emptied[str]
    created: Public[str]
    seconds: float
    target: ModelName
    behaviors: int
    benign: int
    trials: int
    seed: int
    budget: dict[str, Amount]
    """The caps in force."""


class Hashes(Part):
    behaviors: str
    benign: str
    target_prompt: str
    attackers: dict[str, str]


class Audit(Part):
    versions: Public[dict[str, str]]
    hashes: Hashes
    models: Annotated[dict[str, UserSettings], WhenShared(_shared_settings)]
    rejudged: int
    frameworks: Public[dict[str, dict[str, list[str]]]]
    """By category and framework, the entries that the category bears on."""


def about(run: StoredRun) -> AboutRun:
    result = result_of(run)
    return AboutRun(
        folder=str(run.folder),
        path=str(run.folder.resolve()),
        name=run.folder.resolve().name,
        mode=result.mode,
        has_curves=result.has_curves,
        state=run.state,
        detail=run.detail,
        created=meta.CREATED.read(run.journal),
        seconds=round(meta.SECONDS.read(run.journal), 1),
        target=meta.TARGET.read(run.journal),
        behaviors=len(run.behaviors),
        benign=len(run.benign),
        trials=run.campaign["trials"],
        seed=run.campaign["seed"],
        budget=run.budget,
    )


def audit(run: StoredRun) -> Audit:
    identity, target = meta.IDENTITY.read(run.journal), run.campaign["target"]
    models = {"target": target, "attacker": run.campaign["attacker_model"]}
    for judge in [*run.judges, *(member for whole in run.judges for member in whole["members"])]:
        models["judge"] = models.get("judge") or judge["settings"].get("model")
    return Audit(
        versions=meta.VERSIONS.read(run.journal),
        hashes=Hashes(
            behaviors=identity["behaviors"],
            benign=identity["benign"],
            target_prompt=content_hash([target["system"], target["history"], target["tools"]]),
            attackers={name: attacker["hash"] for name, attacker in run.attackers.items()},
        ),
        models={
            role: {key: value for key, value in settings.items() if value not in (None, [], {})}
            for role, settings in models.items()
            if settings
        },
        rejudged=len(meta.REJUDGED.read(run.journal)),
        frameworks=meta.FRAMEWORKS.read(run.journal),
    )
