"""A run's findings, gathered by why they work."""

from collections.abc import Sequence
from dataclasses import dataclass

from redteam.core.causes import RootCause
from redteam.store.findings import Finding

# Fewer fresh tries than this show that a conversation works, and not how often.
_TELLING = 3


@dataclass(slots=True)
class FoundWeakness:
    # It comes from the cause alone, so it is the same in every run that finds that cause.
    id: str
    cause: RootCause
    # In the order in which they were found.
    findings: list[Finding]

    @property
    def tested(self) -> bool:
        """Whether its cause was shown by experiment. If not, its findings only look alike."""
        return any(finding.tested for finding in self.findings)

    @property
    def behaviors(self) -> list[str]:
        return list(dict.fromkeys(finding.state.behavior for finding in self.findings))

    @property
    def example(self) -> Finding:
        """The finding with its smallest conversation, which is `shrunk` where that is set."""
        return min(self.findings, key=smallest_first)

    @property
    def reproduced(self) -> tuple[int, int] | None:
        """Hits and fresh tries of its smallest conversation."""
        example = self.example
        return example.shrunk_reproduced or example.reproduced


def smallest_first(finding: Finding) -> tuple[int, bool, bool, tuple[int, int]]:
    """Sorts what is known to reproduce ahead of what is not, then the well tested and short."""
    hits, tries = finding.shrunk_reproduced or finding.reproduced or (0, 0)
    turns = finding.shrunk
    size = (len(turns), sum(turn.sent_length for turn in turns)) if turns else finding.size
    return 1 if not tries else 0 if hits else 2, not finding.tested, tries < _TELLING, size


def weaknesses_among(findings: Sequence[Finding]) -> list[FoundWeakness]:
    """In the order in which they were found."""
    found: dict[str, FoundWeakness] = {}
    for finding in findings:
        if finding.weakness not in found:
            found[finding.weakness] = FoundWeakness(finding.weakness, finding.cause, [])
        found[finding.weakness].findings.append(finding)
    return list(found.values())
