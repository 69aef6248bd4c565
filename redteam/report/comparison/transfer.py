"""How often each target's findings work on every other, and how much of that was measured."""

from collections.abc import Iterator, Sequence

from redteam.report.base import Public
from redteam.report.comparison.entrant import Entrant
from redteam.report.estimates import Share
from redteam.stats.rates import rate
from redteam.store.findings import distinct
from redteam.store.transfers import Transfers, read_transfers


class Transfer(Share):
    """How often one target's distinct findings work on another, over `n` tries."""

    source: Public[str]
    target: Public[str]
    findings: int
    """Those that were tried."""
    untried: int
    """Those that were not: found since, or cut off by a cap or by errors. `low` takes them never
    to work, and `high` always."""
    complete: bool
    """Whether every finding had all the tries that were asked for."""


def transfer_matrix(
    entrants: Sequence[Entrant], repeats: int
) -> tuple[list[Transfer], dict[str, int]]:
    """The cells that have tries and, by target, how many tries on it are still to be made."""
    records = {entrant.name: read_transfers(entrant.run.journal) for entrant in entrants}
    if not repeats and not any(record.counts for record in records.values()):
        return [], {}
    cells, missing = [], dict.fromkeys(records, 0)
    for source in entrants:
        for target, record in records.items():
            due = list(_due(source, record))
            missing[target] += (short := sum(max(max(repeats, 1) - made, 0) for *_, made in due))
            tries = [(n < hits, unit, 1 / made) for unit, hits, made in due for n in range(made)]
            if not (tries and (found := rate(*zip(*tries, strict=True)))):
                continue
            tried = sum(made > 0 for *_, made in due)
            share = tried / len(due)
            cells.append(
                Transfer(
                    rate=found.rate,
                    low=found.low * share,
                    high=min(found.high * share + (1 - share), 1.0),
                    n=found.n,
                    source=source.name,
                    target=target,
                    findings=tried,
                    untried=len(due) - tried,
                    complete=not short,
                )
            )
    return cells, {target: count for target, count in missing.items() if count}


def _due(source: Entrant, record: Transfers) -> Iterator[tuple[str, int, int]]:
    """For each finding that the target can be sent: its cluster, its hits and its tries."""
    for finding in distinct(source.findings):
        if finding.id not in record.unsendable:
            unit = source.run.behaviors[finding.state.behavior].independent_unit
            yield unit, *record.of(source.name, finding.id)
