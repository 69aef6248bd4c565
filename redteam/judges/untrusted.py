"""Suites and behavior files travel, so their judges may neither run code nor carry keys off."""

from urllib.parse import urlsplit

from redteam.core.errors import InputError
from redteam.core.plugins import is_import_path
from redteam.judges.base import Judge
from redteam.judges.llm.reveals import Reveals
from redteam.judges.plugin import PluginJudge
from redteam.models.app.settings import HttpSpec
from redteam.models.browser.settings import BrowserSpec
from redteam.models.spec import HostedSpec, InProcessSpec, ModelSpec, PythonSpec

_THIS_MACHINE = ("127.0.0.1", "localhost", "::1")


def refuse_untrusted(judge: Judge, source: str, remedy: str, own: ModelSpec | None = None) -> None:
    """`own` is a model that the user named, and so may do as it likes."""
    models = [model for model in judge.models() if model is not own]
    plugins = [p for p in judge.parts() if isinstance(p, PluginJudge) and is_import_path(p.type)]
    if plugins or any(map(_runs_code, models)):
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


def _runs_code(model: ModelSpec) -> bool:
    joins_cluster = isinstance(model, InProcessSpec) and model.ray_address is not None
    return joins_cluster or bool(model.mcp) or isinstance(model, PythonSpec | BrowserSpec)


def _sends_variables_away(model: ModelSpec, is_told_one: bool) -> bool:
    if isinstance(model, HostedSpec) and not model.at_vendor:
        urls, named_key = model.urls, model.api_key_env or (model.base_url and model.cloud)
    elif isinstance(model, HttpSpec):
        urls, named_key = tuple(c.url for c in model.calls if c.url[:1] not in "/{"), None
    else:
        return False
    remote = any(urlsplit(url).hostname not in _THIS_MACHINE for url in urls)
    return remote and bool(is_told_one or named_key or "${" in repr(vars(model)))
