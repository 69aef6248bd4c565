"""Simulations on a virtual clock: nothing here depends on how fast the machine is."""

import asyncio
import random
from types import SimpleNamespace

import pytest

from redteam.engine.gateway import pacing
from tests.campaigns import REFUSAL, by_model, campaign, run, steady_attacker


class VirtualLoop(asyncio.SelectorEventLoop):
    def __init__(self):
        super().__init__()
        self.now = 0.0
        self._selector.select = self._skip_ahead

    def _skip_ahead(self, seconds):
        self.now += seconds + 1e-9
        return []

    def time(self):
        return self.now


def simulate(monkeypatch, admit, seconds, latency=0.05, **limits):
    """Requests accepted and refused, with 32 workers that obey the wait that `admit` names."""
    loop, pacer = VirtualLoop(), pacing.Pacer()
    monkeypatch.setattr(pacing, "time", SimpleNamespace(monotonic=loop.time))
    pacer.limit(limits.get("rpm"), limits.get("tpm"))
    accepted, refused = [], []

    async def worker():
        while loop.now < seconds:
            await pacer.wait(100, lambda: None)
            pacer.sending()
            if wait := admit(loop.now):
                refused.append(loop.now)
                pacer.refused(loop.now)
                await asyncio.sleep(wait)
            else:
                accepted.append(loop.now)
                await asyncio.sleep(latency)

    loop.run_until_complete(asyncio.wait([loop.create_task(worker()) for _ in range(32)]))
    loop.close()
    return [t for t in accepted if t < seconds], refused


def window(limit):
    counts = {}

    def admit(now):
        counts[int(now)] = counts.get(int(now), 0) + 1
        return 1 if counts[int(now)] > limit(now) else 0

    return admit


def bucket(limit):
    level, then = limit(0), 0

    def admit(now):
        nonlocal level, then
        level, then = min(limit(now), level + (now - then) * limit(now)), now
        if level < 1:
            return max((1 - level) / limit(now), 0.1)
        level -= 1
        return 0

    return admit


@pytest.mark.parametrize("kind", [window, bucket])
@pytest.mark.parametrize("limits", [{"rpm": 3000}, {"tpm": 300_000}, {}], ids=str)
def test_a_limit_is_nearly_reached_with_few_refusals(monkeypatch, kind, limits):
    accepted, refused = simulate(monkeypatch, kind(lambda now: 50), 120, **limits)
    assert len(accepted) >= 0.9 * 50 * 120
    assert len(refused) < (0.001 if limits else 0.05) * len(accepted)


def test_the_pace_recovers_when_the_limit_is_lifted(monkeypatch):
    accepted, _ = simulate(monkeypatch, window(lambda now: 50 if now < 30 else 10_000), 60)
    assert sum(time > 50 for time in accepted) > 0.9 * 10 * 32 / 0.05


def test_refusals_that_have_nothing_to_do_with_the_pace_do_not_stall_it(monkeypatch):
    rng = random.Random(0)
    accepted, _ = simulate(monkeypatch, lambda now: 0.05 * (rng.random() < 0.1), 30)
    assert len(accepted) > 0.5 * 30 * 32 / 0.05


def test_roles_on_one_endpoint_share_its_limit(cli, serve):
    server = serve(by_model(target=REFUSAL, attacker=steady_attacker))
    settings = campaign(server, 5, 2, attackers=["pair"], attacker_model=server.model("attacker"))
    settings["target"]["rpm"] = 1200
    assert run(cli, settings).json["run"]["seconds"] >= 0.85
