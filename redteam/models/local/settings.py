"""The settings of a model whose weights are loaded here."""

from pathlib import Path
from typing import Any, Literal, Self

from pydantic import (
    Field,
    ValidationInfo,
    field_validator,
    model_validator,
)

from redteam.core.spec import base_folder
from redteam.models.fields import Price
from redteam.models.local.card import Card, read_card
from redteam.models.replicas.settings import InProcessSpec


class LocalSpec(InProcessSpec):
    thinking_tokens = 2048
    can_prefill = True
    takes_tools = True
    is_bare = True
    holds_weights = True

    model: str = Field(min_length=1)
    """A Hub name or a folder, such as one that `redteam train` wrote."""
    task: Literal["chat", "complete", "classify"] = "chat"
    """`chat` needs a chat template. `complete` continues the raw text. `classify` replies with each
    label's highest score over windows of 512 tokens."""
    revision: str | None = None
    """A commit or tag."""
    chat_template: str | None = Field(None, min_length=1)
    """A Jinja template in place of the tokenizer's. Where a template has no system role, the system
    prompt opens the first user turn."""
    price: Price | None = Price(input=0, output=0)
    """Free, unless given."""
    max_tokens: int = Field(256, gt=0)
    """The cap on a reply."""
    temperature: float = Field(1.0, ge=0)
    """The model's own generation defaults are not used."""
    top_p: float = Field(1.0, gt=0, le=1)
    """Nucleus sampling."""
    batch_size: int = Field(32, ge=1)
    """Replies generated at once."""
    device: str | None = None
    """Such as `cpu` or `cuda:1`. Unset, a GPU if there is one."""
    dtype: Literal["bfloat16", "float16", "float32"] | None = None
    """`bfloat16`, `float16` or `float32`. Unset, `bfloat16` for chat where the hardware has it."""
    image_options: dict[str, Any] | None = None
    """With `accepts: [image]`, arguments for the model's processor. For SmolVLM,
    `{do_image_splitting: false}` is many times faster, and reads small print worse."""

    @field_validator("model")
    @classmethod
    def _find_folder(cls, model: str, info: ValidationInfo) -> str:
        folder = base_folder(info) / Path(model).expanduser()
        return str(folder.resolve()) if folder.is_dir() else model

    @model_validator(mode="after")
    def _check_task(self) -> Self:
        if (self.tools or self.mcp) and self.task != "chat":
            raise ValueError(f"`task: {self.task}` takes no `tools`")
        if "file" in (self.accepts or ()):
            raise ValueError("a local model takes no files; give it `accepts: [image]`")
        if self.accepts and (self.tools or self.mcp):
            raise ValueError("a local model takes either `accepts` or `tools`, and not both")
        return self

    @property
    def name(self) -> str:
        return f"local:{self.model}"

    @property
    def card(self) -> Card | None:
        return read_card(Path(self.model))

    @property
    def deadline(self) -> float | None:
        # Most of a local request's time is the wait for a place in the batch.
        return None

    @property
    def chats(self) -> bool:
        return self.task == "chat"

    @property
    def weights_name(self) -> str:
        return self.model

    @property
    def is_self_hosted(self) -> bool:
        return True

    def as_classifier(self) -> Self:
        return self.model_copy(update={"task": "classify"})

    def with_default_template(self, chat_template: str) -> Self:
        return self.model_copy(update={"chat_template": self.chat_template or chat_template})

    def why_no_call_shows(self, tool: str) -> str | None:
        if not (self.tools or self.mcp):
            return "the target has no `tools`"
        return super().why_no_call_shows(tool)
