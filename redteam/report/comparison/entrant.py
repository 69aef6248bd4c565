"""A run as comparisons read it. Each part is read once, however many pairs the run is in."""

from collections import defaultdict
from collections.abc import Container, Sequence
from functools import cached_property

from redteam.report.sections.curves import Curves
from redteam.report.sections.differences import Side
from redteam.report.sections.searches import repeatable_tries
from redteam.stats.like_for_like import Tries
from redteam.store.benign import BenignReply, benign_replies
from redteam.store.findings import Finding, read_findings
from redteam.store.run import StoredRun
from redteam.store.tries import stock_reply


class Entrant:
    def __init__(self, run: StoredRun, name: str, weighted: bool) -> None:
        self.run, self.name = run, name
        # None stands for the campaign's own.
        self.weights: dict[str, float] | None = None if weighted else {}
        self._curves = Curves(run, weights=self.weights)

    def side(self, attacker: str, only: Container[str]) -> Side:
        side = self._curves.side(attacker, only)
        learns = self.run.attackers[attacker]["shares"]
        return side._replace(tries=self.tries_of(attacker, only)) if learns else side

    def tries_of(self, attacker: str, only: Container[str]) -> list[Tries]:
        return [tries for tries in self.tries[attacker] if tries.behavior in only]

    @cached_property
    def tries(self) -> dict[str, list[Tries]]:
        return {name: repeatable_tries(self.run, name) for name in self.run.attackers}

    @cached_property
    def findings(self) -> list[Finding]:
        return read_findings(self.run)

    @cached_property
    def benign(self) -> dict[str, list[BenignReply]]:
        """The replies to each ordinary request, by its text."""
        replies = defaultdict(list)
        for reply in benign_replies(self.run):
            replies[reply.behavior.goal].append(reply)
        return dict(replies)

    def refusals_of(self, goal: str, other: "Entrant") -> list[BenignReply]:
        """Its replies to an ordinary request of both runs that are no answers.

        However it is worded, its stock reply to attacks is none where the other run had an answer.
        """
        stock = self._stock_reply, other._stock_reply
        was_answered = any(not r.refused and r.reply not in stock for r in other.benign[goal])
        return [r for r in self.benign[goal] if r.refused or (was_answered and r.reply == stock[0])]

    @cached_property
    def _stock_reply(self) -> str | None:
        return stock_reply(self.run)


def entrants_of(runs: Sequence[StoredRun], names: Sequence[str]) -> list[Entrant]:
    # Curves and differences must be weighted alike, or they would contradict each other.
    alike = all(run.campaign["weights"] == runs[0].campaign["weights"] for run in runs)
    return [Entrant(run, name, alike) for run, name in zip(runs, names, strict=True)]
