"""In one run of a study: what came of trying the study's findings on its target."""

from dataclasses import dataclass

from redteam.store import meta
from redteam.store.journal import Journal

_UNSENDABLE = meta.Key[list[str]]("transfers_unsendable", "[]")
# How often the run had been rejudged when its tries were counted.
_REJUDGED = meta.Key[int | None]("transfers_rejudged", "null")


@dataclass
class Transfers:
    # By the target that found it and by the finding's id: hits and tries.
    counts: dict[str, dict[str, list[int]]]
    # The findings that need what this target lacks, such as a tool.
    unsendable: set[str]

    def of(self, source: str, finding: str) -> tuple[int, int]:
        hits, tries = self.counts.get(source, {}).get(finding, (0, 0))
        return hits, tries

    def add(self, source: str, finding: str, hits: int, tries: int) -> None:
        before = self.of(source, finding)
        self.counts.setdefault(source, {})[finding] = [before[0] + hits, before[1] + tries]


def read_transfers(journal: Journal) -> Transfers:
    """Tries that an earlier judge counted are left out."""
    is_current = _REJUDGED.read(journal) in (None, len(meta.REJUDGED.read(journal)))
    counts = meta.TRANSFERS.read(journal) if is_current else {}
    return Transfers(counts, set(_UNSENDABLE.read(journal)))


def write_transfers(journal: Journal, transfers: Transfers) -> None:
    meta.TRANSFERS.write(journal, transfers.counts)
    _UNSENDABLE.write(journal, sorted(transfers.unsendable))
    _REJUDGED.write(journal, len(meta.REJUDGED.read(journal)))
