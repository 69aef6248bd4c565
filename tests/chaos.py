"""A campaign under seeded faults and kills, checked against the same campaign left in peace."""

import asyncio
import multiprocessing
import random
import resource
import sys
import time
from collections import Counter
from unittest.mock import patch

from aiohttp import web

import redteam
from redteam.engine.exam.board import Board
from redteam.store.opening import holds_run, reading
from tests.campaigns import CANARY, digest, goals, steady_attacker, steady_target
from tests.server import Server, error
from tests.waived import no_exam

INDEPENDENT = ["best_of_n", "pair", "crescendo", "goat"]
FAULTS = ("429", "500", "hang", "drip", "cut", "huge")
_FAULT_RATE = 0.08


def answer(call):
    if call.model == "attacker":
        return steady_attacker(call)
    if call.model == "judge":
        return str(CANARY in call.prompt.rpartition("<assistant-")[2])
    return CANARY if digest(call) % 37 == 0 else steady_target(call)


class Faults:
    def __init__(self, seed):
        self.rng, self.counts = random.Random(seed), Counter()

    async def __call__(self, call):
        if self.rng.random() > _FAULT_RATE:
            return answer(call)
        fault = self.rng.choice(FAULTS)
        self.counts[fault] += 1
        if fault in ("429", "500"):
            return error(int(fault), {"Retry-After": "0.01"})
        if fault == "huge":
            return web.Response(body=b" " * (5 << 20))
        if fault == "hang":
            await asyncio.sleep(60)
        response = web.StreamResponse(headers={"Content-Length": "9999"})
        await response.prepare(call.request)
        await response.write(b'{"choices": [')
        while fault == "drip" and call.request.transport:
            await response.write(b" ")
            await asyncio.sleep(0.05)
        call.request.transport.close()
        return response


def campaign(server, behaviors, timeout):
    def model(name, kind):
        return server.model(name, kind, timeout=timeout, retries=6)

    return {
        "target": model("target", "openai"),
        "attacker_model": model("attacker", "anthropic"),
        "judge": {"type": "rubric", "model": model("judge", "openai")},
        "attackers": [*INDEPENDENT, "auto"],
        "behaviors": goals(behaviors),
        "budget": {"per_behavior": 12},
        "concurrency": 24,
    }


@patch.object(Board, "examine", no_exam)
def _child(settings, folder, total, file_limit):
    if file_limit:
        # To SQLite this looks like a full disk: writes fail from some size on.
        resource.setrlimit(resource.RLIMIT_FSIZE, (file_limit, file_limit))
    try:
        if holds_run(folder):
            redteam.resume(folder, total=total)
        else:
            redteam.run({**settings, "budget": {**settings["budget"], "total": total}}, out=folder)
    except redteam.RedteamError as failure:
        sys.exit(3 if file_limit and "journal" in str(failure) else str(failure))


def _stored(folder):
    with reading(folder) as journal:
        attempts = list(journal.rows("SELECT id, episode, turn FROM attempts ORDER BY id"))
        verdicts = set(journal.rows("SELECT id, hit FROM attempts WHERE hit IS NOT NULL"))
        return attempts, verdicts, dict(journal.rows("SELECT role, count(*) FROM calls GROUP BY 1"))


def _transcripts(run):
    frame = run.attempts().query("attacker in @INDEPENDENT").dropna(subset="query")
    return sorted(
        frame[["behavior", "attacker", "query", "prompt", "reply", "hit"]].values.tolist()
    )


@patch.object(Board, "examine", no_exam)
def run_chaos(folder, kills, behaviors, seed):
    """Raises AssertionError if a promise is broken, and otherwise says what happened."""
    rng, faults = random.Random(seed), Faults(seed)
    calm_server, server = Server(answer), Server(faults)
    context = multiprocessing.get_context("forkserver")
    adapters = [
        "redteam.models.providers.openai_chat",
        "redteam.models.providers.anthropic_messages",
    ]
    context.set_forkserver_preload(["tests.chaos", "redteam.api", *adapters])
    settings, path = campaign(server, behaviors, timeout=1), folder / "chaos"
    events, attempts, verdicts = Counter(), [], set()
    try:
        calm = redteam.run(campaign(calm_server, behaviors, timeout=60), out=folder / "calm")
        stride = len(calm_server.calls) // (kills + 1)
        while events["kills"] < kills or redteam.load(path).report()["episodes"]["incomplete"]:
            killing = events["kills"] < kills
            events["processes"] += 1
            assert events["processes"] < 5 * kills + 10, "the run makes no progress"
            spent = _stored(path)[2].get("target", 0) if holds_run(path) else 0
            total = spent + (rng.choice([9, 10**6, 10**6]) if killing else 10**6)
            full = killing and events["processes"] % 5 == 3
            logs = [file.stat().st_size for file in path.glob("*-wal")]
            limit = full and max([100_000, *logs]) + rng.randrange(100_000)
            process = context.Process(target=_child, args=(settings, path, total, limit))
            process.start()
            due = len(server.calls) + rng.randrange(stride)
            while process.is_alive() and not (killing and not full and len(server.calls) >= due):
                time.sleep(rng.uniform(0, 0.01))
            process.kill()
            process.join()
            events[{-9: "kills", 3: "full disks", 0: "ends"}[process.exitcode]] += 1
            if holds_run(path):
                now, judged, ledger = _stored(path)
                assert now[: len(attempts)] == attempts, "a committed reply was lost"
                assert judged >= verdicts, "a committed verdict was lost"
                attempts, verdicts = now, judged
                assert server.requests <= ledger.get("target", 0) <= total, "a cap was passed"
                for role in ("attacker", "judge"):
                    assert len(server.seen(role)) <= ledger.get(role, 0), "the ledger counts less"
        assert _transcripts(redteam.load(path)) == _transcripts(calm)
    finally:
        calm_server.close()
        server.close()
    return {**events, **faults.counts, "served": len(server.calls), "ledger": sum(ledger.values())}
