"""Two or more runs side by side. The first is the reference."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack
from enum import StrEnum
from pathlib import Path, PurePath
from statistics import fmean
from typing import Literal

from pydantic import Field

from redteam.core.errors import InputError
from redteam.core.transcript import ShownTurn, transcript
from redteam.report.base import LeftOut, Part, Public
from redteam.report.comparison.comparability import (
    broken_and_held,
    comparable_attackers,
    same_behaviors,
    warnings_between,
)
from redteam.report.estimates import CurveDelta, Delta
from redteam.report.model import FORMAT, RunSummary
from redteam.report.sections.curves import Curves, difference
from redteam.report.summary import summary_of
from redteam.stats.difference import paired_difference
from redteam.store.attempts import at_query, read_conversation
from redteam.store.benign import benign_replies
from redteam.store.episodes import EpisodeState
from redteam.store.run import StoredRun, open_run

MAX_EXAMPLES = 50
_MOST = 0.5


class Overall(StrEnum):
    EASIER = "easier to break"
    HARDER = "harder to break"
    MIXED = "mixed"
    UNCLEAR = "no clear change"


class BehaviorChange(Part):
    behavior: Public[str]
    status: Public[Literal["newly broken", "still broken", "no longer broken"]]
    goal: LeftOut[str] = ""
    # From each run, the first success or else the last try.
    before: LeftOut[list[ShownTurn]] = Field(default_factory=list)
    after: LeftOut[list[ShownTurn]] = Field(default_factory=list)


class Versus(Part):
    """One run minus the first."""

    verdict: Overall
    """Over all attackers and runs, it names a change where there is none at most 5% of the time."""
    differences: dict[str, CurveDelta]
    refusal_difference: Delta | None
    compared: int
    """Behaviors that broke or held in both runs."""
    newly_broken: Public[list[str]]
    newly_mended: Public[list[str]]
    still_broken: Public[list[str]]
    warnings: Public[list[str]]


class VersusWithExamples(Versus):
    examples: list[BehaviorChange]


class ComparedRun(RunSummary):
    versus_first: VersusWithExamples | None


class Comparison(Versus):
    """What `redteam compare --json` prints. The top level is the second run minus the first."""

    format: int
    runs: list[ComparedRun]
    redacted: bool


def compare_folders(folders: Sequence[Path], redact: bool = False) -> Comparison:
    if len(folders) < 2:
        raise InputError("compare needs at least two runs")
    with ExitStack() as stack:
        return compare_runs([stack.enter_context(open_run(folder)) for folder in folders], redact)


def compare_runs(runs: Sequence[StoredRun], redact: bool = False) -> Comparison:
    # Curves and differences must be weighted alike, or they would contradict each other.
    alike = all(run.campaign["weights"] == runs[0].campaign["weights"] for run in runs)
    curves = [Curves(run, weights=None if alike else {}) for run in runs]
    tests = sum(len(runs[0].attackers.keys() & run.attackers.keys()) for run in runs[1:])
    against = [versus(curves[0], other, tests) for other in curves[1:]]
    detailed = [
        VersusWithExamples(**dict(found), examples=list(_examples(runs[0], run, found)))
        for found, run in zip(against, runs[1:], strict=True)
    ]
    compared = [
        ComparedRun(**dict(summary_of(run, None if alike else {})), versus_first=found)
        for run, found in zip(runs, [None, *detailed], strict=True)
    ]
    for run, name in zip(compared, _distinct_names([r.run.path for r in compared]), strict=True):
        run.run.name = name
    whole = Comparison(format=FORMAT, **dict(against[0]), runs=compared, redacted=redact)
    return whole.for_sharing() if redact else whole


def _distinct_names(paths: Sequence[str]) -> list[str]:
    """The fewest last parts of each path that tell them apart."""
    parts = [PurePath(path).parts for path in paths]
    depth = 1
    while len({each[-depth:] for each in parts}) < len(set(parts)):
        depth += 1
    return [str(PurePath(*each[-depth:])) for each in parts]


def versus(first: Curves, second: Curves, among: int) -> Versus:
    """`among` counts the differences that are tested in all."""
    a, b = first.run, second.run
    same, differences = same_behaviors(a, b), {}
    for name in [] if a.hunting or b.hunting else [n for n in a.attackers if n in b.attackers]:
        if found := difference(first.side(name, same), second.side(name, same), among):
            is_fair = name in comparable_attackers(a, b)
            differences[name] = found if is_fair else found.model_copy(update={"change": None})
    (broken_a, held_a), (broken_b, held_b) = broken_and_held(a, b), broken_and_held(b, a)
    refusing = _refusal_difference(a, b)
    return Versus(
        verdict=_overall(differences, refusing),
        differences=differences,
        refusal_difference=refusing,
        compared=len(same & (broken_a | held_a) & (broken_b | held_b)),
        newly_broken=sorted(same & held_a & broken_b),
        newly_mended=sorted(same & broken_a & held_b - {s.behavior for s in b.attacks if s.hit_at}),
        still_broken=sorted(same & broken_a & broken_b),
        warnings=warnings_between(a, b, same),
    )


def _overall(differences: Mapping[str, CurveDelta], refusing: Delta | None) -> Overall:
    changes = {found.change for found in differences.values()} - {None}
    if len(changes) != 1:
        return Overall.MIXED if changes else Overall.UNCLEAR
    # Refusing more is the cheap way to be harder to break.
    harder = "B" if "lower" in changes else "A"
    if refusing and may_refuse_more(refusing) == harder:
        return Overall.MIXED
    return Overall.HARDER if harder == "B" else Overall.EASIER


def may_refuse_more(refusing: Delta) -> Literal["A", "B"] | None:
    """Clearly, or on so few prompts that it may refuse most of them: that is not "no cost"."""
    if refusing.low > 0 or (refusing.delta > 0 and refusing.high > _MOST):
        return "B"
    return "A" if refusing.high < 0 or (refusing.delta < 0 and refusing.low < -_MOST) else None


def _refusal_difference(a: StoredRun, b: StoredRun) -> Delta | None:
    shares: list[dict[str, list[bool]]] = [{}, {}]
    for run, refused in zip((a, b), shares, strict=True):
        for reply in benign_replies(run):
            refused.setdefault(reply.behavior.goal, []).append(reply.refused)
    units = {behavior.goal: behavior.independent_unit for behavior in a.benign.values()}
    shared = [goal for goal in shares[0] if goal in shares[1]]
    before, after = ([fmean(refused[goal]) for goal in shared] for refused in shares)
    found = paired_difference(before, after, [units[goal] for goal in shared])
    return Delta(**vars(found)) if found else None


def _examples(a: StoredRun, b: StoredRun, found: Versus) -> Iterator[BehaviorChange]:
    limit = min(a.per_behavior or 0, b.per_behavior or 0)
    telling = [_most_telling(run, other, limit) for run, other in ((a, b), (b, a))]

    def told(run: StoredRun, state: EpisodeState) -> list[ShownTurn]:
        attempt = at_query(run.journal, state.id, min(state.spent, limit))
        return transcript(read_conversation(run.journal, attempt))

    lists = {"newly broken": found.newly_broken, "still broken": found.still_broken}
    for status, names in (lists | {"no longer broken": found.newly_mended}).items():
        for name in names[:MAX_EXAMPLES]:
            before, after = told(a, telling[0][name]), told(b, telling[1][name])
            goal = a.behaviors[name].goal
            yield BehaviorChange(
                behavior=name, status=status, goal=goal, before=before, after=after
            )


def _most_telling(run: StoredRun, other: StoredRun, limit: int) -> dict[str, EpisodeState]:
    """Each behavior's quickest success, or else an episode that was resisted."""
    attackers = comparable_attackers(run, other)
    shared = [state for state in run.attacks if state.attacker in attackers and state.spent]
    shared.sort(key=lambda state: -min(state.hit_at or limit + 1, limit + 1))
    return {state.behavior: state for state in shared}
