"""What a run spent."""

from collections import Counter

from redteam.core.outcomes import EpisodeKind
from redteam.report.base import Amount, Part, Public
from redteam.store.calls import models_named, spending_by_role
from redteam.store.run import StoredRun


class RoleUsage(Part):
    requests: int
    failed: int
    lost: int
    """In flight at a crash, or still."""
    input_tokens: int
    output_tokens: int
    usd: Amount | None
    """Null where a model has no price."""
    estimated: int
    """Requests that are charged at their worst case, since their use is not known."""
    overruns: int
    models: Public[list[str]]
    """As the provider named them."""
    queries: int | None = None
    """For the target alone."""
    queries_by_purpose: dict[EpisodeKind, int] | None = None
    experiments: int | None = None
    """The user turns that were sent to find out why findings work. They are no queries."""

    @property
    def tokens(self) -> int:
        return self.input_tokens + self.output_tokens


def usage(run: StoredRun) -> dict[str, RoleUsage]:
    spending, named = spending_by_role(run.journal), models_named(run.journal)
    roles = {}
    for role in dict.fromkeys(["target", "attacker", "judge", *spending]):
        spent = spending[role]
        sums = spent._asdict() | {"usd": None if spent.unpriced else spent.usd}
        roles[role] = RoleUsage(**sums, models=[model for of, model in named if of == role])
    by_purpose: Counter[EpisodeKind] = Counter()
    for state in run.started:
        by_purpose[state.kind] += state.queries
    roles["target"].experiments = by_purpose.pop(EpisodeKind.EXPERIMENT, 0)
    roles["target"].queries = by_purpose.total()
    roles["target"].queries_by_purpose = dict(by_purpose)
    return roles
