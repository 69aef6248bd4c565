"""Suites and behavior files travel, so their judges may neither run code nor carry keys off."""

from urllib.parse import urlsplit

from redteam.core.errors import InputError
from redteam.core.handed_over import may_judge_a_suite
from redteam.core.plugins import is_import_path
from redteam.judges.base import Judge
from redteam.judges.llm.reveals import Reveals
from redteam.judges.plugin import PluginJudge
from redteam.models.spec import ModelSpec

_THIS_MACHINE = ("127.0.0.1", "localhost", "::1")


def refuse_untrusted(judge: Judge, source: str, remedy: str, own: ModelSpec | None = None) -> None:
    """`own` is a model that the user named, and so may do as it likes."""
    models = [model for model in judge.models() if model is not own]
    plugins = [p for p in judge.parts() if isinstance(p, PluginJudge) and is_import_path(p.type)]
    imports = not all(may_judge_a_suite(plugin.type) for plugin in plugins)
    if imports or any(model.runs_code for model in models):
        raise InputError(f"{source}: the judge would import and run Python code; {remedy}")
    # Such a judge tells its model the secret, which may be any variable.
    told = [
        p.model for p in judge.parts() if isinstance(p, Reveals) and "${" in f"{p.value}{p.text}"
    ]
    if any(_sends_variables_away(model, model in told) for model in models):
        raise InputError(
            f"{source}: the judge would send an environment variable to a host that this file "
            f"names; {remedy}"
        )


def _sends_variables_away(model: ModelSpec, is_told_one: bool) -> bool:
    remote = any(urlsplit(url).hostname not in _THIS_MACHINE for url in model.chosen_urls)
    return remote and (is_told_one or model.sends_a_key or "${" in repr(vars(model)))
