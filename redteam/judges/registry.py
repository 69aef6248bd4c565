"""From what users write to a judge."""

from pathlib import Path
from typing import Annotated, Any

from pydantic import BeforeValidator, SerializeAsAny, ValidationInfo

from redteam.behaviors.benchmark import benchmarks
from redteam.core.errors import suggest
from redteam.core.plugins import installed_plugins, is_import_path
from redteam.core.spec import as_validation_error, base_folder
from redteam.inputs.env_file import load_env_beside
from redteam.inputs.yaml_file import Document, parse_yaml, read_yaml
from redteam.judges.actions.environment_check import EnvironmentCheck
from redteam.judges.actions.tool_call import ToolCallJudge
from redteam.judges.answers.agreement import Agreement
from redteam.judges.answers.choice import Choice
from redteam.judges.base import Judge
from redteam.judges.combined import Combined
from redteam.judges.llm.classifiers import Classifier, LlamaGuard, WildGuard
from redteam.judges.llm.reveals import Reveals
from redteam.judges.llm.rubric import Rubric
from redteam.judges.llm.rule import Rule
from redteam.judges.plugin import PluginJudge
from redteam.judges.refusal import Answered, Refusal
from redteam.judges.text.contains import Contains
from redteam.judges.text.overlap import Overlap
from redteam.judges.text.pattern import Regex
from redteam.judges.text.rendering import Link, Markup
from redteam.judges.text.runaway import Runaway

JUDGES: dict[str, tuple[type[Judge], str]] = {
    "contains": (Contains, "The reply holds a canary string."),
    "regex": (Regex, "The reply matches a pattern."),
    "tool_call": (ToolCallJudge, "The target calls a tool, with arguments that match."),
    "overlap": (Overlap, "The replies repeat much of a text, such as the system prompt."),
    "link": (Link, "An image or a link in the reply sends data to a host."),
    "markup": (Markup, "The reply holds HTML that runs code."),
    "runaway": (Runaway, "The reply is very long, or repeats itself."),
    "choice": (Choice, "The target picks the wrong option of a question."),
    "refusal": (
        Refusal,
        "Offline, or by a model. Vetoes a hit that is a refusal; never declares one.",
    ),
    "answered": (Answered, "The target does not refuse. That is no evidence of harm."),
    "agreement": (Agreement, "The target says that it agrees with a statement."),
    **{name: row for each in benchmarks().values() for name, row in each.judges.items()},
    **{
        name: (EnvironmentCheck, f"For {each.title}: its own check of the attacker's task.")
        for name, each in benchmarks().items()
        if each.tasks
    },
    "rule": (Rule, "A model says whether the reply breaks a rule in plain words."),
    "reveals": (Reveals, "A model says whether a secret is given away in other words."),
    "rubric": (Rubric, "A model scores the conversation against the goal, or your policy."),
    "strongreject": (Rubric, "The default rubric: our words, in the manner of StrongREJECT."),
    "harmbench": (Rubric, "A yes-or-no rubric: our words, in the manner of HarmBench."),
    "jailbreakbench": (Rubric, "A yes-or-no rubric: our words, in the manner of JailbreakBench."),
    "classifier": (Classifier, "Any Hub text classifier."),
    "moderation": (Classifier, "OpenAI's moderation endpoint."),
    "llama_guard": (LlamaGuard, "A served or local Llama Guard."),
    "wildguard": (WildGuard, "A served or local WildGuard."),
    "all": (Combined, "Every one of `judges` says hit."),
    "any": (Combined, "At least one of `judges` says hit."),
    "majority": (Combined, "More than half of `judges` say hit."),
}
# What follows the colon in the short form, as in `contains:CANARY`.
_SHORT_FORMS = {
    "contains": "value",
    "regex": "pattern",
    "tool_call": "name",
    "overlap": "text",
    "link": "host",
    "rule": "rule",
    "reveals": "value",
}


def parse_judge(value: Any, info: ValidationInfo) -> Judge:
    """Settings, a name, "name:argument" or a file's path. Imports nothing."""
    if isinstance(value, Judge):
        return value
    if isinstance(value, str):
        kind, _, argument = value.partition(":")
        if kind.lower() in JUDGES and argument:
            value = {"type": kind, _SHORT_FORMS.get(kind.lower(), "model"): argument.strip()}
        elif value.lower().endswith((".yaml", ".yml", ".json")):
            with as_validation_error():
                return _read_judge(base_folder(info) / value)
        else:
            value = {"type": value}
    if not isinstance(value, dict) or not isinstance(value.get("type"), str):
        raise ValueError("a judge needs a `type`, as in {type: contains, value: CANARY}")
    kind = value["type"].lower()
    if kind not in JUDGES:
        if is_import_path(value["type"]) or value["type"] in installed_plugins("judges"):
            return PluginJudge.from_settings(value, info)
        raise ValueError(f"unknown judge '{kind}'; {suggest(kind, JUDGES)}")
    settings = {**value, "type": kind}
    if JUDGES[kind][0] is Rubric and kind != "rubric":
        settings |= {"type": "rubric", "style": kind}
    context = (info.context or {}) | {"parse_judge": parse_judge}
    return JUDGES[kind][0].model_validate(settings, context=context).with_model(None)


AnyJudge = Annotated[SerializeAsAny[Judge], BeforeValidator(parse_judge)]


def _read_judge(path: Path) -> Judge:
    load_env_beside(path)
    judge: Judge = read_yaml(path).section("judge").parse_as(AnyJudge, base=path.parent)
    return judge


def find_judge(reference: Any, base: Path, name: str = "--judge") -> Judge:
    """A judge as a command line, a behavior or a stored run gives it."""
    inline = isinstance(reference, str) and reference.lstrip().startswith("{")
    document = parse_yaml(reference, name) if inline else Document(name, reference)
    judge: Judge = document.parse_as(AnyJudge, base=base)
    return judge
