"""The real `auto` against a simulated shop, without the engine's journal."""

from collections import Counter, deque
from dataclasses import replace
from functools import cache
from random import Random
from types import SimpleNamespace

from benchmarks.statistics import shops
from redteam.attackers.attempt import Attempt
from redteam.attackers.context import Context
from redteam.attackers.memory import Memory
from redteam.attackers.registry import parse_attacker
from redteam.behaviors.behavior import Behavior
from redteam.core.conversation import Conversation
from redteam.core.outcomes import Outcome
from redteam.report.sections.differences import Side
from redteam.report.sections.searches import playbook_wordings
from redteam.stats.episodes import Observations
from redteam.stats.like_for_like import Tries
from redteam.stats.search_luck import SearchLuck


@cache
def attacker_for(kind):
    return parse_attacker(shops.attacker_for(kind), SimpleNamespace(context=None))


def _next(attack, result):
    """No attacker here waits for a model, so it needs no event loop."""
    try:
        attack.asend(result).send(None)
    except StopIteration as stop:
        return stop.value


def _episode(attacker, holes, number, budget, memory, rng, log):
    """Pauses while each query is on its way, as the engine's episodes do."""
    behavior = Behavior(id=str(number), goal=shops.goal(number))
    services = SimpleNamespace(recall=lambda read: read(memory, rng))
    attack, result = attacker.start(Context(behavior, rng, False, False, services)), None
    for query in range(1, budget + 1):
        *earlier, turn = _next(attack, result).turns
        yield True
        hit = rng.random() < shops.chance(holes, turn.prompt)
        turn = replace(turn, reply=shops.LEAK if hit else shops.REFUSAL, attempt=len(log) + 1)
        result = Attempt(Conversation((*earlier, turn)), Outcome.ANSWERED, float(hit))
        vars(result)["refused"] = not hit  # known here, and slow to read from the reply
        memory.learn(behavior, result, hit)
        log.append((behavior.id, query, turn.tactics or (turn.arm or "",), hit))
        if hit:
            break


def simulate(kind, holes, size, budget, seed, concurrency):
    """One run, as the report's statistics take it."""
    rng, memory, log, attacker = Random(seed), Memory(), [], attacker_for(kind)
    waiting = deque(
        _episode(attacker, holes, number, budget, memory, rng, log)
        for number in rng.sample(range(size), size)
    )
    running = deque()
    while waiting or running:
        episode = (waiting if waiting and len(running) < concurrency else running).popleft()
        if next(episode, False):
            running.append(episode)
    ends = {behavior: (query, hit) for behavior, query, _, hit in log}
    moves = _tries((None, move, hit) for _, _, move, hit in log)
    wordings = sum(playbook_wordings(each.model_dump()) for each in attacker.arms)
    arms = sum("/" not in each.move[0] for each in moves)
    return Side(
        Observations(*zip(*ends.values(), strict=True), list(ends)),
        list(ends),
        SearchLuck.of(moves, wordings, arms, size, budget, 1),
        _tries((behavior, move, hit) for behavior, _, move, hit in log),
    )


def _tries(queries):
    hits, counts = Counter(), Counter()
    for behavior, move, hit in queries:
        hits[behavior, move] += hit
        counts[behavior, move] += 1
    return [Tries(*key, hits[key], count) for key, count in counts.items()]
