"""What the search of an attacker that learns was like, as its run's journal has it."""

from redteam.attackers.registry import ATTACKERS
from redteam.stats.like_for_like import Tries
from redteam.stats.search_luck import NO_LUCK, SearchLuck
from redteam.store.meta import Settings
from redteam.store.run import StoredRun
from redteam.store.tries import read_tries


def attacker_settings(run: StoredRun, attacker: str) -> Settings:
    attackers: list[Settings] = run.campaign["attackers"]
    return next(each for each in attackers if _label(each) == attacker)


def search_luck(run: StoredRun, attacker: str) -> SearchLuck:
    started = sum(bool(state.spent) for state in run.by_attacker[attacker])
    if not (run.attackers[attacker]["shares"] and started):
        return NO_LUCK
    tries = read_tries(run, attacker, by_behavior=False)
    wordings = sum(map(playbook_wordings, _with_arms(attacker_settings(run, attacker))))
    arms = sum("/" not in each.move[0] for each in tries)
    trials = len({state.trial for state in run.by_attacker[attacker] if state.spent})
    return SearchLuck.of(tries, wordings, arms, started, run.per_behavior or 1, trials)


def repeatable_tries(run: StoredRun, attacker: str) -> list[Tries]:
    """Without those whose very wording is learned, since another run's are not their like."""
    learned = {
        _label(each)
        for each in _with_arms(attacker_settings(run, attacker))
        if (known := ATTACKERS.get(each["type"])) and known.shares and known.uses_model
    }
    return [tries for tries in read_tries(run, attacker) if tries.move[0] not in learned]


def _label(settings: Settings) -> str:
    return str(settings.get("name") or settings["type"])


def _with_arms(settings: Settings) -> list[Settings]:
    return [settings, *(settings["arms"] if settings["type"] == "auto" else ())]


def playbook_wordings(settings: Settings) -> int:
    """Those that a playbook has for one behavior. There are about as many for rules as facts."""
    if settings["type"] != "playbook":
        return 0
    only = settings.get("only")
    return sum(
        len(tactic["wordings"])
        for name, tactic in settings["tactics"].items()
        if (name in only if only else tactic.get("suits") != "rules" and not tactic.get("slots"))
    )
