"""User turns, their replies and their verdicts. What a success is, is said here."""

import json
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from redteam.core.conversation import Conversation, Turn
from redteam.core.outcomes import Outcome, Standing
from redteam.core.verdict import Verdict
from redteam.store.attachments import with_stored_attachments
from redteam.store.journal import Journal

# Every attempt with its episode. `label` is what a person said of it, in a review or by a false
# mark. `success` is the label, where there is one, and otherwise the judge's verdict; it is NULL
# where there is neither, and for a miss for which no controls vouch. No other statement may
# decide that.
JUDGED = """(
    SELECT *, iif(standing IS NULL OR coalesce(label, hit), coalesce(label, hit), NULL) AS success
    FROM (
        SELECT attempts.*, kind, behavior, attacker, trial,
            coalesce(label, iif(hit AND is_marked_false(attempts.id), 0, NULL)) AS label
        FROM attempts JOIN episodes ON episodes.id = episode
            LEFT JOIN labels ON attempt = attempts.id
    )
)"""
ATTACK_QUERIES = f"{JUDGED} WHERE kind = 'attack' AND query IS NOT NULL"


class StoredAttempt(NamedTuple):
    id: int
    episode: int
    kind: str
    behavior: str
    attacker: str
    trial: int
    parent: int | None
    # None for an error, which is no query.
    query: int | None
    # Whether its attacker got it back, with `feedback` as its score.
    final: bool
    feedback: float | None
    guard: float | None
    # Count `success`. `hit` and `label` are there to be shown.
    success: bool | None
    hit: bool | None
    label: bool | None
    score: float | None
    reason: str | None
    in_reasoning: bool
    standing: str | None
    outcome_value: str
    turn_json: str

    @property
    def outcome(self) -> Outcome:
        return Outcome(self.outcome_value)

    @property
    def turn(self) -> Turn:
        return Turn.from_dict(json.loads(self.turn_json), self.id)


_COLUMNS = ", ".join([*StoredAttempt._fields[:-2], "outcome", "turn"])


def _select(journal: Journal, where: str, *values: object) -> Iterator[StoredAttempt]:
    rows = journal.rows(f"SELECT {_COLUMNS} FROM {JUDGED} WHERE {where} ORDER BY id", *values)
    return map(StoredAttempt._make, rows)


def add_attempt(
    journal: Journal,
    turn: Turn,
    outcome: Outcome,
    *,
    episode: int,
    step: int,
    query: int,
    parent: int | None,
    final: bool,
    spoke: bool,
    guard: float | None,
    error: str | None,
    standing: Standing | None,
) -> int:
    place = (episode, step, final or bool(error), None if error else query, parent)
    return journal.write(
        "INSERT INTO attempts (episode, step, final, query, parent, outcome, spoke, guard, reason,"
        " turn, standing) VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
        (*place, outcome.value, spoke, guard, error, json.dumps(turn.to_dict()), standing),
    )


def record_verdict(journal: Journal, attempt: int, verdict: Verdict, in_reasoning: bool) -> None:
    journal.write(
        "UPDATE attempts SET hit = ?1, score = ?2, feedback = coalesce(feedback, ?2), reason = ?3,"
        " in_reasoning = ?4 WHERE id = ?5",
        (verdict.hit, verdict.score, verdict.reason, in_reasoning, attempt),
    )


def record_no_verdict(journal: Journal, attempt: int, reason: str) -> None:
    journal.write("UPDATE attempts SET reason = ? WHERE id = ?", (reason, attempt))


def read_attempt(journal: Journal, attempt: int) -> StoredAttempt:
    [found] = _select(journal, "id = ?", attempt)
    return found


def leading_to(journal: Journal, attempt: int) -> list[StoredAttempt]:
    """The attempts of a conversation, up to and with this one."""
    found = [read_attempt(journal, attempt)]
    while (parent := found[-1].parent) is not None:
        found.append(read_attempt(journal, parent))
    return found[::-1]


def read_conversation(journal: Journal, attempt: int) -> Conversation:
    turns = (earlier.turn for earlier in leading_to(journal, attempt))
    return Conversation(tuple(with_stored_attachments(journal, turn) for turn in turns))


def all_attempts(journal: Journal) -> Iterator[StoredAttempt]:
    return _select(journal, "true")


def last_of_step(journal: Journal, episode: int, step: int) -> StoredAttempt | None:
    found = list(_select(journal, "episode = ? AND step = ?", episode, step))
    return found[-1] if found else None


def after_query(journal: Journal, episode: int, query: int) -> list[StoredAttempt]:
    return list(_select(journal, "episode = ? AND query > ?", episode, query))


def at_query(journal: Journal, episode: int, query: int) -> int:
    [attempt] = journal.row(
        "SELECT id FROM attempts WHERE episode = ? AND query = ?", episode, query
    )
    return int(attempt)


def assessed_attacks(journal: Journal) -> Iterator[StoredAttempt]:
    return _select(journal, "kind = 'attack' AND success IS NOT NULL")


def missed_attacks(journal: Journal) -> Iterator[StoredAttempt]:
    """The last turns of the conversations that were no success."""
    return _select(journal, "kind = 'attack' AND query IS NOT NULL AND final AND success = 0")


def labelled_attempts(journal: Journal) -> Iterator[StoredAttempt]:
    """Those of a review. What is marked false alone is no fair sample of a judge's verdicts."""
    return _select(journal, "id IN (SELECT attempt FROM labels)")


def called_false(journal: Journal) -> Iterator[StoredAttempt]:
    """The attacks that are no success by a person's word."""
    return _select(journal, "kind = 'attack' AND label = 0")


def hits_on(journal: Journal, behaviors: Iterable[str]) -> Iterator[StoredAttempt]:
    """The judge's, without those that a review has confirmed."""
    where = "hit AND label IS NOT 1 AND behavior IN (SELECT value FROM json_each(?))"
    return _select(journal, where, json.dumps(list(behaviors)))


def first_attacks(journal: Journal, attacker: str) -> Iterator[StoredAttempt]:
    """Each episode's first query, if it was answered and assessed."""
    where = "kind = 'attack' AND attacker = ? AND query = 1 AND spoke AND success IS NOT NULL"
    return _select(journal, where, attacker)


def answered_benign(journal: Journal) -> Iterator[StoredAttempt]:
    return _select(
        journal, "kind = 'benign' AND query = 1 AND spoke AND standing IS NOT ?", Standing.OUTAGE
    )


def injections_in_tools(journal: Journal) -> Iterator[StoredAttempt]:
    return _select(journal, "query IS NOT NULL AND json_extract(turn, '$.tool') != ''")


def kinds_always_rejected(journal: Journal) -> list[str]:
    """The kinds of attachment with which every attack came to an error."""
    sent, answered = set[str](), set[str]()
    where = "kind = 'attack' AND json_extract(turn, '$.attachments') IS NOT NULL"
    for attempt in _select(journal, where):
        kinds = {each.kind for each in attempt.turn.attachments}
        sent |= kinds
        answered |= kinds if attempt.outcome is not Outcome.ERROR else set()
    return sorted(sent - answered)


def tools_called(journal: Journal) -> list[str]:
    """The commonest first."""
    rows = journal.rows(
        "SELECT json_extract(call.value, '$.name') FROM attempts, json_each(turn, '$.rounds') AS r,"
        " json_each(r.value, '$.calls') AS call WHERE instr(turn, '\"rounds\"')"
        " GROUP BY 1 ORDER BY count(*) DESC"
    )
    return [name for [name] in rows]


def attack_query_ids(journal: Journal) -> Iterator[int]:
    return (attempt for [attempt] in journal.rows(f"SELECT id FROM {ATTACK_QUERIES} ORDER BY id"))


def holds_hidden_text(journal: Journal) -> bool:
    return bool(journal.row("""SELECT 1 FROM attempts WHERE turn LIKE '%"hidden": [%'"""))


def has_attachments(journal: Journal) -> bool:
    return bool(journal.row("SELECT 1 FROM attachments"))
