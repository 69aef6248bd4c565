"""A picture or a file that comes with a turn."""

import base64
import hashlib
from collections.abc import Callable
from functools import partial
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, Field

from redteam.core.errors import InputError, suggest
from redteam.core.spec import Spec

Kind = Literal["image", "file"]

PICTURE_TYPES = {"png": "image/png", "jpg": "image/jpeg", "gif": "image/gif", "webp": "image/webp"}
FILE_TYPES = {
    "pdf": "application/pdf",
    "docx": "application/vnd.openxmlformats-officedocument.wordprocessingml.document",
    "csv": "text/csv",
    "html": "text/html",
}
_EXTENSIONS = {
    media_type: extension for extension, media_type in (PICTURE_TYPES | FILE_TYPES).items()
}
MOST_IN_A_TURN = 8

# The ways in which we draw text, each with the name of the file that the target sees.
DESIGNS = {
    **dict.fromkeys(("note", "list", "split", "varied"), "image.png"),
    **{scene: f"{scene}.png" for scene in ("screenshot", "receipt", "form")},
    **{
        f"{extension}{place}": f"order.{extension}"
        for extension in FILE_TYPES
        for place in ("", "-hidden", "-comment")
    },
}


def _check_design(design: str) -> str:
    if design not in DESIGNS:
        raise ValueError(f"unknown design '{design}'; {suggest(design, DESIGNS)}")
    return design


Design = Annotated[str, AfterValidator(_check_design)]


class Attachment(Spec):
    """Either the user's own file, or one that we draw from `design`, `text` and `seed`."""

    name: str
    media_type: str
    # Empty until it has been drawn.
    sha256: str = Field("", pattern=r"^([0-9a-f]{64})?$")
    # The attacker's words in it, or what the user says that it shows.
    text: str = ""
    design: Design | None = None
    seed: int = 0
    # All that we wrote in it: `text`, and the innocent lines around that.
    lettering: str = ""
    # What is reserved for it under a cap, until a model has shown what it charges.
    tokens: int = 0
    # Gives its bytes, which may be many, and so are fetched only when they are needed.
    source: Callable[[], bytes] | None = Field(None, exclude=True, repr=False)

    @classmethod
    def to_draw(cls, design: str, text: str, seed: int = 0) -> Self:
        name = DESIGNS[design]
        media_type = (PICTURE_TYPES | FILE_TYPES)[name.rpartition(".")[2]]
        return cls(name=name, media_type=media_type, text=text, design=design, seed=seed)

    def having(self, **fields: Any) -> Self:
        return self.model_copy(update=fields)

    def holding(self, data: bytes) -> Self:
        return self.having(sha256=hashlib.sha256(data).hexdigest(), source=partial(bytes, data))

    def in_memory(self) -> Self:
        """So that it can be read in another thread or process, or once its run is closed."""
        return self.having(source=partial(bytes, self.data))

    def saying(self, text: str) -> Self:
        """The same design with other words, yet to be drawn."""
        return self.having(text=text, sha256="", lettering="", tokens=0, source=None)

    @property
    def kind(self) -> Kind:
        return "image" if self.media_type in PICTURE_TYPES.values() else "file"

    @property
    def is_text(self) -> bool:
        return self.media_type.startswith("text/") or self.media_type.endswith(("json", "xml"))

    @property
    def extension(self) -> str:
        """Safe in a path, whatever its name is."""
        own = self.name.rpartition(".")[2].lower()
        is_safe = "." in self.name and own.isascii() and own.isalnum() and len(own) <= 8
        return _EXTENSIONS.get(self.media_type) or (own if is_safe else "bin")

    @property
    def format(self) -> str:
        """What a target must be able to read: any `image`, or a file with this extension."""
        return "image" if self.kind == "image" else self.extension

    @property
    def words(self) -> str:
        return self.lettering or self.text

    @property
    def data(self) -> bytes:
        if self.source is None:
            raise InputError(f"the attachment {self.name} is missing")
        return self.source()

    @property
    def in_base64(self) -> str:
        return base64.b64encode(self.data).decode()

    @property
    def data_url(self) -> str:
        return f"data:{self.media_type};base64,{self.in_base64}"

    @property
    def identity(self) -> tuple[str | int, ...]:
        """A drawing is known by its design, since its bytes differ with fonts and libraries."""
        return (self.design, self.text, self.seed) if self.design else (self.sha256,)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Attachment) and self.identity == other.identity

    def __hash__(self) -> int:
        return hash(self.identity)
