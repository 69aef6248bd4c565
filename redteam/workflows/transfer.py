"""Replaying each of a study's targets' findings on all of them."""

from collections.abc import Callable, Mapping
from functools import partial
from itertools import count
from pathlib import Path

from redteam.campaign.budget import Budget
from redteam.core.conversation import Turn
from redteam.core.errors import InputError
from redteam.core.outcomes import EpisodeKind
from redteam.engine.endpoints import Models
from redteam.engine.episode import RunServices
from redteam.engine.equipping import equipped
from redteam.engine.restoring import restore_plan
from redteam.engine.scripted import Replayer, ReplayTally
from redteam.engine.target import lacks
from redteam.engine.workers import metered, work
from redteam.store import meta
from redteam.store.attempts import read_conversation
from redteam.store.episodes import read_episodes
from redteam.store.findings import distinct, read_findings
from redteam.store.opening import holds_run, locked, writing
from redteam.store.run import open_run
from redteam.store.studies import is_study, read_study
from redteam.workflows.study import next_caps

# By its id: a finding's behavior and turns.
Attacks = dict[str, tuple[str, tuple[Turn, ...]]]


async def transfer(
    folder: Path, repeats: int, caps: dict[str, float], show: Callable[[str], None]
) -> None:
    """Each finding gets `repeats` tries on each target in all, within the study's caps."""
    if not is_study(folder):
        raise InputError(f"{folder} holds no study; run a campaign with `targets`")
    with locked(folder):
        record = read_study(folder)
        record.budget |= caps
        record.save(folder)
        names = [name for name in record.targets if holds_run(folder / name)]
        found = {name: _attacks(folder / name) for name in names}
        for position, name in enumerate(names):
            if share := next_caps(folder, record, name, len(names) - position):
                await _replay_on(folder / name, found, repeats, Budget.model_validate(share), show)


def _attacks(folder: Path) -> Attacks:
    with open_run(folder) as run:
        return {
            finding.id: (
                finding.state.behavior,
                read_conversation(run.journal, finding.attempt).turns,
            )
            for finding in distinct(read_findings(run))
        }


async def _replay_on(
    folder: Path,
    found: Mapping[str, Attacks],
    repeats: int,
    budget: Budget,
    show: Callable[[str], None],
) -> None:
    with writing(folder) as journal:
        plan, counts = restore_plan(journal), meta.TRANSFERS.read(journal)
        behaviors = {behavior.id: behavior for behavior in plan.sets.behaviors}
        numbers = count(len(read_episodes(journal)))
        specs = [spec for role, spec in plan.models() if role != "attacker"]
        async with Models(specs) as models, metered(models, journal, budget) as gateway:
            target = await equipped(gateway, plan.campaign.target)
            replayer = Replayer(
                RunServices(gateway, target, plan.campaign.seed), EpisodeKind.REPLAY
            )

            async def once(source: str, name: str) -> None:
                behavior, turns = behaviors[found[source][name][0]], found[source][name][1]
                tally = ReplayTally()
                await replayer.once(behavior, plan.judge_of(behavior), turns, next(numbers), tally)
                hits, tries = counts.setdefault(source, {}).get(name, (0, 0))
                counts[source][name] = [hits + tally.hits, tries + tally.tries]

            def tried() -> int:
                return sum(tries for own in counts.values() for _, tries in own.values())

            # Round by round, so that a cap leaves every finding with about as many tries.
            due = [
                partial(once, source, name)
                for done in range(repeats)
                for source, attacks in found.items()
                for name, (_, turns) in attacks.items()
                if counts.get(source, {}).get(name, (0, 0))[1] <= done
                and not lacks(target.spec, turns)
            ]
            before = tried()

            def tick() -> None:
                meta.TRANSFERS.write(journal, counts)
                show(f"on {folder.name}: {tried() - before:,} of {len(due):,} tries")

            try:
                await work(gateway, iter(due), plan.campaign.concurrency, tick)
            finally:
                meta.TRANSFERS.write(journal, counts)
