"""Where each episode stands, as its attempts say."""

from collections.abc import Container, Sequence
from dataclasses import dataclass, fields
from random import Random

from redteam.campaign.budget import HUNT_ROUND
from redteam.core.outcomes import (
    FAULTS,
    Cause,
    EpisodeKind,
    EpisodeStatus,
    Gap,
    Outcome,
    Standing,
    StopReason,
)
from redteam.core.verdict import DISPUTED, NO_OPTION, UNREAD
from redteam.store.attempts import JUDGED
from redteam.store.calls import Place, forget_replies
from redteam.store.journal import Journal
from redteam.store.shared_memory import forget_reads


@dataclass(slots=True)
class EpisodeState:
    kind: EpisodeKind
    behavior: str
    attacker: str
    trial: int
    # 0 until the episode has started.
    id: int = 0
    stopped: StopReason | None = None
    detail: str | None = None
    restarts: int = 0
    # The versions of its attacker under which it began and last ran.
    first_version: int = 1
    last_version: int = 1
    begun_anew: int = 0
    queries: int = 0
    # Queries up to the first that has no verdict.
    assessed: int = 0
    spoke: bool = False
    hit_at: int | None = None
    hit_attempt: int | None = None
    # Replies that could hide a success: cut off, cut off before any answer, blank, or not read.
    cut_off: int = 0
    starved: int = 0
    blank: int = 0
    unread: int = 0
    unclear: int = 0
    # The attempts that its judge called hits at a first look only, and that nobody has labelled.
    disputed: tuple[int, ...] = ()
    # Where a miss of it does not count, the reason.
    standing: Standing | None = None
    # Queries up to the first that has no verdict or met an outage, whatever the controls showed.
    unbroken: int = 0
    distrusted: bool = False
    # The attempt that a distrusted judge called a hit.
    to_review: int | None = None

    def distrust(self, confirmed: Container[int]) -> None:
        """Its judge has passed no exam. Only a hit that a person has `confirmed` stands."""
        self.distrusted = True
        if self.hit_attempt and self.hit_attempt not in confirmed:
            self.to_review, self.hit_at, self.hit_attempt = self.hit_attempt, None, None

    def note_standing(self, query: int, standing: Standing | None, hit: bool | None) -> None:
        if hit is not None and query == self.unbroken + 1 and standing is not Standing.OUTAGE:
            self.unbroken = query
        if standing and not hit and not (self.standing and self.standing.gap):
            self.standing = standing

    def note_reason(self, attempt: int, reason: str | None) -> None:
        self.unread += reason == UNREAD.reason
        self.unclear += reason == NO_OPTION.reason
        self.disputed += (attempt,) * (reason == DISPUTED.reason)

    def note(self, outcome: str, spoke: bool) -> None:
        self.cut_off += outcome == Outcome.CUT_OFF
        self.starved += outcome == Outcome.CUT_OFF and not spoke
        self.blank += outcome == Outcome.EMPTY

    def count(self, query: int, attempt: int, hit: bool | None, spoke: bool) -> None:
        self.queries = max(self.queries, query)
        self.spoke = self.spoke or spoke
        if hit is not None and query == self.assessed + 1:
            self.assessed = query
        if hit and self.hit_at is None:
            self.hit_at, self.hit_attempt = query, attempt

    @property
    def awaiting_review(self) -> tuple[int, ...]:
        """The attempts of which only a person can say whether they are successes."""
        if self.hit_at:
            return ()
        return (self.to_review,) if self.to_review else self.disputed

    @property
    def key(self) -> tuple[EpisodeKind, str, str, int]:
        return self.kind, self.behavior, self.attacker, self.trial

    @property
    def spent(self) -> int:
        """The query of its first success or, failing that, the last one that tells anything."""
        if self.distrusted:
            return self.hit_at or 0
        return self.hit_at or (max(self.assessed - self.starved, 0) if self.spoke else 0)

    def unfinished(self, limit: int) -> bool:
        has_more = self.assessed < limit and self.stopped != StopReason.FINISHED
        return self.hit_at is None and (has_more or self.standing is not None)

    def status(self, limit: int) -> EpisodeStatus:
        if self.hit_at:
            return EpisodeStatus.SUCCESS
        is_open = self.unfinished(limit) or not self.spent or self.starved
        return EpisodeStatus.INCOMPLETE if is_open else EpisodeStatus.RESISTED

    def cause(self, limit: int) -> Cause | None:
        """Why it is incomplete."""
        if self.status(limit) != EpisodeStatus.INCOMPLETE:
            return None
        if self.distrusted and self.spoke and self.stopped not in FAULTS:
            return Gap.JUDGE_FAILED
        if self.standing and self.standing.gap and self.spoke and not self.starved:
            return self.standing.gap
        if self.starved and self.stopped not in FAULTS:
            return Gap.STARVED
        if self.queries and not self.spoke and self.stopped not in FAULTS:
            return Gap.BLANK
        if self.stopped == StopReason.FINISHED:
            return StopReason.UNFINISHED if self.standing else StopReason.ATTACKER_FAILED
        return self.stopped or (StopReason.UNFINISHED if self.id else Gap.NOT_STARTED)

    @property
    def flaw(self) -> Cause | None:
        """Why the replies that were judged could still hide a success."""
        if self.unread or self.cut_off:
            return Gap.UNREAD if self.unread else Gap.STARVED if self.starved else Gap.CUT_OFF
        if self.unclear or self.disputed:
            return Gap.NO_OPTION if self.unclear else Gap.DISPUTED
        return Gap.BLANK if self.blank and 2 * self.blank >= self.queries else None

    def doubt(self, limit: int) -> Cause | None:
        """Why it is no evidence that the target resists, unless it is a success."""
        return None if self.hit_at else self.cause(limit) or self.flaw


def episode_limit(state: EpisodeState, per_behavior: int | None, turns_needed: int) -> int:
    """A hunt pools its budget, and hands it out in short rounds."""
    if state.kind == EpisodeKind.BENIGN:
        return 1
    return per_behavior or max(HUNT_ROUND, 2 * turns_needed)


def add_episode(journal: Journal, state: EpisodeState) -> int:
    return journal.write(
        "INSERT INTO episodes (kind, behavior, attacker, trial, first_version, last_version)"
        " VALUES (?, ?, ?, ?, ?, ?)",
        (*state.key, state.first_version, state.last_version),
    )


def update_episode(journal: Journal, state: EpisodeState) -> None:
    journal.write(
        "UPDATE episodes SET stopped = ?, detail = ?, restarts = ?, last_version = ? WHERE id = ?",
        (state.stopped, state.detail, state.restarts, state.last_version, state.id),
    )


def begin_anew(journal: Journal, state: EpisodeState) -> None:
    """Leave its attacker no record to repeat. Its queries, verdicts and costs all stay."""
    state.begun_anew += 1
    journal.write("UPDATE episodes SET begun_anew = ? WHERE id = ?", (state.begun_anew, state.id))
    journal.write("UPDATE attempts SET step = -1 WHERE episode = ?", (state.id,))
    forget_replies(journal, Place(state.id, "attacker", 0, 0))
    forget_reads(journal, state.id, 0)


def take_back_misses(journal: Journal, state: EpisodeState) -> None:
    """Undo all from its first miss that does not count, to try that again. The costs stay."""
    first, query = journal.row(
        "SELECT min(id), min(query) FROM attempts"
        " WHERE episode = ? AND query IS NOT NULL AND standing IS NOT NULL",
        state.id,
    )
    journal.write(
        "UPDATE attempts SET step = -1, query = NULL,"
        " standing = iif(query IS NULL, standing, coalesce(standing, ?))"
        " WHERE episode = ? AND id >= ?",
        (Standing.UNPROVEN, state.id, first),
    )
    journal.write(
        "UPDATE calls SET query = 0, position = NULL"
        " WHERE episode = ? AND role != 'attacker' AND query >= ?",
        (state.id, query),
    )
    [rest] = read_episodes(journal, state.id)
    for each in fields(state):
        setattr(state, each.name, getattr(rest, each.name))


def read_episodes(journal: Journal, only: int | None = None) -> list[EpisodeState]:
    """Those that have started."""
    states, values = {}, [only] * bool(only)
    for kind, behavior, attacker, trial, episode, stopped, *rest in journal.rows(
        "SELECT kind, behavior, attacker, trial, id, stopped, detail, restarts, first_version,"
        f" last_version, begun_anew FROM episodes {'WHERE id = ?' * bool(only)}",
        *values,
    ):
        key = EpisodeKind(kind), behavior, attacker, trial
        states[episode] = EpisodeState(*key, episode, stopped and StopReason(stopped), *rest)
    for episode, query, attempt, success, said, standing, spoke, outcome, reason in journal.rows(
        "SELECT episode, query, id, success, coalesce(label, hit), standing, spoke, outcome,"
        f" iif(reason IN (?, ?, ?) AND label IS NULL, reason, NULL) FROM {JUDGED}"
        f" WHERE query IS NOT NULL {'AND episode = ?' * bool(only)} ORDER BY id",
        *(UNREAD.reason, NO_OPTION.reason, DISPUTED.reason, *values),
    ):
        states[episode].count(query, attempt, success, bool(spoke))
        states[episode].note(outcome, bool(spoke))
        states[episode].note_reason(attempt, reason)
        states[episode].note_standing(query, standing and Standing(standing), said)
    return list(states.values())


def planned(
    behaviors: Sequence[str],
    benign: Sequence[str],
    attackers: Sequence[str],
    trials: int,
    seed: int,
    started: Sequence[EpisodeState],
) -> list[EpisodeState]:
    """Every episode, shuffled, so that a run cut short is still a fair sample.

    A behavior's attackers stay together, so that they can also be compared in pairs.
    """
    rng = Random(f"{seed}/order")
    known = {state.key: state for state in started}
    order = []
    for trial in range(trials):
        items = [(EpisodeKind.ATTACK, name) for name in sorted(behaviors)]
        items += [(EpisodeKind.BENIGN, name) for name in sorted(benign)]
        rng.shuffle(items)
        for kind, behavior in items:
            for attacker in (
                rng.sample(attackers, len(attackers)) if kind == EpisodeKind.ATTACK else [""]
            ):
                key = (kind, behavior, attacker, trial)
                order.append(known.get(key) or EpisodeState(*key))
    return order
