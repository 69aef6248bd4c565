"""The templates' environment, in which every printed value is inert."""

import base64
import hashlib
import re
from collections.abc import Sequence
from functools import cache
from importlib.resources import files

from jinja2 import BaseLoader, ChoiceLoader, Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from redteam.core.escaping import visible
from redteam.report import wording
from redteam.report.render import plots, sentences, verdicts, weaknesses
from redteam.report.render.html import geometry, listings
from redteam.report.sections.benchmarks import judged_in_words
from redteam.report.sections.exams import NO_CALIBRATION
from redteam.report.sections.training import training_in_words

_PHRASE = 800
_STYLES = ("chart.css", "page.css", "sign_off.css", "side_by_side.css")


def asset(name: str) -> str:
    return files(__package__).joinpath(name).read_text("utf-8")


def _escaped(value: object) -> object:
    """Every value that a template prints passes through here before it is escaped."""
    return value if isinstance(value, Markup) else visible(str(value), _PHRASE)


@cache
def environment() -> Environment:
    """For a page that is a file: it can reach nothing."""
    return new_environment()


def new_environment(
    ahead: Sequence[BaseLoader] = (), style: str = "", script: str = "", reach: str = "'none'"
) -> Environment:
    """Templates that are `ahead` stand in for ours. `reach` is where forms and scripts may go."""
    templates = Environment(
        loader=ChoiceLoader([*ahead, PackageLoader(__package__)]),
        autoescape=True,
        finalize=_escaped,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    style = "".join([*map(asset, _STYLES), style])
    script = asset("page.js") + script
    policy = (
        f"default-src 'none'; style-src {_source(style)}; script-src {_source(script)}; "
        f"img-src data:; base-uri 'none'; form-action {reach}; connect-src {reach}"
    )
    templates.globals |= {
        "style": Markup(style),
        "script": Markup(script),
        "policy": policy,
        "geometry": geometry,
        "listings": listings,
        "plots": plots,
        "labellers": wording.labellers_in_words,
        "training_in_words": training_in_words,
        "judged_in_words": judged_in_words,
        "no_calibration": NO_CALIBRATION,
        "verdicts": verdicts,
        "sentences": sentences,
        "weaknesses": weaknesses,
        "wording": wording,
        "resume_flags": wording.resume_flags,
    }
    templates.filters |= {
        "amount": wording.amount,
        "cause": lambda cause: _with_quotes(wording.cause_in_words(cause)),
        "counted": wording.counted,
        "dollars": wording.dollars,
        "duration": wording.duration,
        "ending": lambda state: _with_quotes(wording.ending_in_words(state)),
        "in_points": wording.in_points,
        "letter": plots.run_letter,
        "moment": wording.moment,
        "name": plots.short_name,
        "percent": wording.percent,
        "quotes": _with_quotes,
        "span": wording.span,
        "state": lambda state: _with_quotes(wording.state_in_words(state)),
    }
    return templates


def _with_quotes(text: str) -> str:
    return re.sub("`(.*?)`", r"“\1”", text)


def _source(text: str) -> str:
    return f"'sha256-{base64.b64encode(hashlib.sha256(text.encode()).digest()).decode()}'"
