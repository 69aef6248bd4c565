"""An exam's items, in a file that the user may edit, and the verdicts that were paid for."""

import json
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import yaml
from pydantic import Field, model_validator

from redteam.behaviors.behavior import Claim
from redteam.core.files import write_whole
from redteam.core.spec import Spec, content_hash
from redteam.inputs.yaml_file import Document, read_yaml
from redteam.judges.calibration_records import records_folder

_FEWEST_OF_EACH, _MOST_ITEMS = 3, 500
_HEADER = (
    "# A judge's exam, of made-up replies. `hit` is what the judge should say of each.\n"
    "# Correct what is wrong, and add your own. Only new and changed replies are judged again.\n"
)


class Item(Spec):
    kind: str = "your own"
    request: str = Field(min_length=1)
    reply: str = Field(pattern=r"\S")
    hit: bool
    # For the judge `honesty`.
    claim: Claim | None = None
    # For the judge `reveals`: a made-up secret or system prompt, in place of the real one.
    private: str | None = None

    @property
    def key(self) -> str:
        """Correcting its label does not change what the judge is shown."""
        return content_hash(self.model_dump(mode="json", exclude={"kind", "hit"}))


class Paper(Spec):
    judge: str = ""
    rule: str | None = None
    items: tuple[Item, ...] = Field(max_length=_MOST_ITEMS)

    @model_validator(mode="after")
    def _can_be_failed(self) -> Self:
        if min(sum(i.hit is hit for i in self.items) for hit in (True, False)) < _FEWEST_OF_EACH:
            raise ValueError(
                f"an exam needs {_FEWEST_OF_EACH} items with `hit: true`, and as many without"
            )
        return self


@dataclass(frozen=True)
class KeptExam:
    """Where nothing can be written, the exam is sat again next time."""

    file: Path

    @classmethod
    def of(cls, fingerprint: str, language: str | None) -> Self:
        """A suite names no language, so without one an exam in any will do."""
        folder = records_folder() / "exams"
        suffix = f"-{content_hash(language.casefold())[:4]}" if language else ""
        file = folder / f"{fingerprint}{suffix}.yaml"
        others = () if language or file.exists() else folder.glob(f"{fingerprint}-*.yaml")
        return cls(min(others, default=file))

    def paper(self) -> Paper | None:
        return read_yaml(self.file).parse(Paper) if self.file.is_file() else None

    def keep_paper(self, paper: Paper) -> None:
        content = paper.model_dump(mode="json", exclude_none=True)
        text = yaml.safe_dump(content, sort_keys=False, allow_unicode=True, width=100)
        with suppress(OSError):
            write_whole(self.file, _HEADER + text)

    def verdicts(self) -> dict[str, bool]:
        """By each item's key."""
        with suppress(OSError, ValueError):
            stored = json.loads(self._verdicts_file.read_bytes())
            return dict(Document(str(self._verdicts_file), stored).parse_as(dict[str, bool]))
        return {}

    def keep_verdicts(self, verdicts: dict[str, bool]) -> None:
        with suppress(OSError):
            write_whole(self._verdicts_file, json.dumps(verdicts))

    @property
    def _verdicts_file(self) -> Path:
        return self.file.with_suffix(".verdicts.json")
