"""From what users write to a model's settings."""

from pathlib import Path
from typing import Annotated, Any

from pydantic import BeforeValidator, SerializeAsAny, ValidationInfo

from redteam.core.errors import InputError, suggest
from redteam.core.spec import as_validation_error, base_folder
from redteam.inputs.env_file import load_env_beside
from redteam.inputs.presets import preset_names, read_preset
from redteam.inputs.yaml_file import Document, read_yaml
from redteam.models.app.settings import HttpSpec
from redteam.models.browser.settings import BrowserSpec
from redteam.models.local.card import read_card
from redteam.models.local.settings import LocalSpec
from redteam.models.providers.settings import AnthropicSpec, OpenAISpec
from redteam.models.python_settings import PythonSpec
from redteam.models.spec import ModelSpec

MODEL_TYPES: dict[str, type[ModelSpec]] = {
    "openai": OpenAISpec,
    "anthropic": AnthropicSpec,
    "local": LocalSpec,
    "http": HttpSpec,
    "browser": BrowserSpec,
    "python": PythonSpec,
}


def parse_model(value: Any, info: ValidationInfo) -> ModelSpec:
    """Settings, a preset's name, a file's path or "provider:model"."""
    if isinstance(value, ModelSpec):
        return value
    if isinstance(value, str):
        with as_validation_error():
            return find_model(value, base_folder(info), (info.context or {}).get("parse_guard"))
    if not isinstance(value, dict):
        raise ValueError('expected settings, a preset, a file or "provider:model"')
    if "preset" in value:
        overrides = {key: item for key, item in value.items() if key != "preset"}
        with as_validation_error():
            value = {**read_preset("targets", str(value["preset"])).data, **overrides}
    kind = str(value.get("type", "")).lower()
    if kind not in MODEL_TYPES:
        cause = f"unknown model type '{kind}'" if kind else "a model needs a `type`"
        raise ValueError(f"{cause}; {suggest(kind, MODEL_TYPES)}")
    return MODEL_TYPES[kind].model_validate({**value, "type": kind}, context=info.context)


AnyModel = Annotated[SerializeAsAny[ModelSpec], BeforeValidator(parse_model)]


def find_model(reference: str, base: Path, parse_guard: Any = None) -> ModelSpec:
    """The model that a preset's name, a file, an adapter or "provider:model" stands for."""

    def parse(document: Document, folder: Path) -> ModelSpec:
        model: ModelSpec = document.parse_as(AnyModel, base=folder, parse_guard=parse_guard)
        return model

    provider, colon, name = reference.partition(":")
    path = base / Path(reference).expanduser()
    if colon and provider in ("openai", "anthropic", "local", "python"):
        key = "callable" if provider == "python" else "model"
        return parse(Document(reference, {"type": provider, key: name}), base)
    if colon and provider in preset_names("targets"):
        settings: dict[str, Any] = {"preset": provider, "model": name}
        return parse(Document(reference, settings), base)
    if path.is_file():
        load_env_beside(path)
        return parse(read_yaml(path).section("target"), path.parent)
    if card := read_card(path):
        settings = {**card.sampling, "type": "local", "model": reference}
        return parse(Document(reference, settings), base)
    if reference in preset_names("targets"):
        return parse(read_preset("targets", reference), base)
    if path.is_dir():
        raise InputError(f"{path} holds no trained attacker; write local:{reference} for a model")
    hint = suggest(reference, preset_names("targets"))
    raise InputError(f"'{reference}' is no file, no \"provider:model\" and no preset; {hint}")
