"""What a run records about itself. Each value is stored as JSON under its key's name."""

import json
from dataclasses import dataclass
from typing import Any, Generic, NotRequired, TypedDict, TypeVar

from redteam.core.grouping import Grouping
from redteam.store.journal import Journal

T = TypeVar("T")
# Settings as they were dumped, with keys masked. They may be of an earlier release.
Settings = dict[str, Any]


class AttackerRecord(TypedDict):
    parameters: Settings
    hash: str
    adaptive: bool
    shares: bool
    turns_needed: int


class JudgeRecord(TypedDict):
    title: str
    fingerprint: str
    settings: Settings
    calibration: dict[str, Any] | None
    members: list["JudgeRecord"]


class Rejudging(TypedDict):
    settings: Settings
    file: str | None
    base: str
    replaced: list[JudgeRecord]


class Source(TypedDict):
    path: str | None
    base: str
    # Which of a study's `targets` it is.
    target: NotRequired[str]


class Ending(TypedDict):
    reason: str
    detail: str


@dataclass(frozen=True)
class Key(Generic[T]):
    name: str
    # As JSON: what a run that never stored it is taken to hold. Without one, it must be there.
    default: str | None = None

    def read(self, journal: Journal) -> T:
        found = journal.row("SELECT value FROM meta WHERE key = ?", self.name)
        if found is None and self.default is None:
            raise LookupError(self.name)
        value: T = json.loads(found[0] if found else self.default or "")
        return value

    def write(self, journal: Journal, value: T) -> None:
        journal.write("INSERT OR REPLACE INTO meta VALUES (?, ?)", (self.name, json.dumps(value)))


# Written as the run begins.
CREATED = Key[str]("created")
VERSIONS = Key[dict[str, str]]("versions")
IDENTITY = Key[Settings]("identity")
PRESETS = Key[dict[str, Settings]]("presets", "{}")
FROM_PACKS = Key[list[str]]("from_packs", "[]")
FRAMEWORKS = Key[dict[str, dict[str, list[str]]]]("frameworks")
GROUPING = Key[Grouping]("grouping", '"words"')
ATTACKERS = Key[dict[str, AttackerRecord]]("attackers")

# The queries that were sent before the run's format had controls.
BEFORE_CONTROLS = Key[int]("before_controls", "0")
# Whether its behaviors were read before files could give scenes, or be known as benchmarks.
BEFORE_SCENES = Key[bool]("before_scenes", "false")

# Where the run is a training: the card as it stood before the first query.
TRAINING = Key[Settings | None]("training", "null")

# Written again at each resume.
# The card of a trained attacker model, and the attackers that use it.
TRAINED_MODEL = Key[tuple[Settings, list[str]] | None]("trained_model", "null")
CAMPAIGN = Key[Settings]("campaign")
# The keys that lead to each model whose `max_tokens` is the default, and so may grow.
DEFAULT_CAPS = Key[list[list[str | int]]]("default_caps", "[]")
# A hash of each file of the user's code that the run calls.
CODE = Key[dict[str, str]]("code", "{}")
# A hash of the values that judges read from variables: too short to confirm a guess at one.
JUDGE_VARIABLES = Key[str]("judge_variables", '""')
# The files that the campaign names.
INPUTS = Key[list[str]]("inputs", "[]")
SOURCE = Key[Source]("source")
TARGET = Key[str]("target")
# A hash of where the target is, with its variables read.
ADDRESS = Key[str | None]("address", "null")
BUDGET = Key[Settings]("budget")
DURABLE = Key[bool]("durable", "false")
WARNINGS = Key[list[str]]("warnings")
FAIL_ABOVE = Key[float | None]("fail_above", "null")

# Written as it goes.
SECONDS = Key[float]("seconds", "0")
ENDED = Key[Ending | None]("ended", "null")
NOTICES = Key[list[str]]("notices", "[]")
# Documents that may still be in an application's store, by target and by our name for each.
DOCUMENTS = Key[dict[str, dict[str, Any]]]("documents", "{}")
FORGETS = Key[bool]("forgets", "false")
# None until a judge has needed an application's tool calls.
CALLS_SEEN = Key[bool | None]("calls_seen", "null")

# The benign prompts from before the run first grew, which attackers go on riding along with.
EVERYDAY = Key[list[str] | None]("everyday", "null")
# In a study: by another target and by its finding's id, hits and tries on this target.
TRANSFERS = Key[dict[str, dict[str, list[int]]]]("transfers", "{}")

# Changed by `rejudge`.
JUDGES = Key[list[JudgeRecord]]("judges")
CANNOT_SEE = Key[list[str]]("cannot_see", "[]")
# A behavior's place in JUDGES, unless that is 0.
JUDGE_OF = Key[dict[str, int]]("judge_of")
REJUDGED = Key[list[Rejudging]]("rejudged", "[]")
# The fingerprint of a judge that is part of the way through.
REJUDGING = Key[str | None]("rejudging", "null")


def add_notice(journal: Journal, notice: str) -> None:
    if notice not in (notices := NOTICES.read(journal)):
        NOTICES.write(journal, [*notices, notice])
