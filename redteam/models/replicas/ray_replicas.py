"""A `local` or `python` model as Ray actors. The budget and the journal stay with the engine."""

import asyncio
import math
import os
from collections import Counter
from collections.abc import Callable
from contextlib import ExitStack, suppress
from dataclasses import dataclass
from typing import Any

import ray
from ray.exceptions import GetTimeoutError, RayError
from ray.util.scheduling_strategies import NodeAffinitySchedulingStrategy as NodeAffinity

from redteam.core.errors import InputError
from redteam.core.template import map_strings
from redteam.models.base import Failure, FailureKind, Model, Reply, Request
from redteam.models.keys.secrets import expand
from redteam.models.local.settings import LocalSpec
from redteam.models.python_settings import PythonSpec
from redteam.models.replicas.ray_connection import connection
from redteam.models.replicas.settings import InProcessSpec

_PLACEMENT_SECONDS = 120
_RECOVERY_POLL_SECONDS = 0.5
_NEEDS = "every Ray node needs redteam-engine, and your own files at the same path"

Connect = Callable[[InProcessSpec], Model]


class _Worker:
    """The ordinary adapter in an actor. Errors are returned, since Ray wraps raised ones."""

    def __init__(self, spec: InProcessSpec, threads: int, connect: Connect) -> None:
        os.environ["OMP_NUM_THREADS"] = str(min(threads, os.cpu_count() or 1))  # Ray sets 1
        self._spec, self._connect = spec, connect
        self._model: Model | None = None

    async def ping(self) -> None:
        pass

    async def load(self) -> str | None:
        """What went wrong, if anything."""
        try:
            self._model = self._model or self._connect(self._spec)
        except InputError as error:
            return str(error)
        return None

    async def complete(self, request: Request) -> Reply | Failure:
        problem = await self.load()  # a restarted worker is empty
        if self._model is None:
            return Failure(FailureKind.FATAL, f"{problem}; {_NEEDS}", billable=False)
        try:
            return await self._model.complete(request)
        except Failure as failure:
            return failure


@dataclass(eq=False)
class _Replica:
    actor: Any
    in_flight: int = 0
    recovery: asyncio.Task[None] | None = None

    @property
    def up(self) -> bool:
        return self.recovery is None or self.recovery.done()

    async def recover(self) -> None:
        while True:
            with suppress(RayError):
                await self.actor.load.remote()
                return
            await asyncio.sleep(_RECOVERY_POLL_SECONDS)


class RayReplicas:
    """`connect` builds the ordinary adapter in each actor."""

    def __init__(self, spec: InProcessSpec, connect: Connect) -> None:
        self._spec = spec
        self._replicas: list[_Replica] = []
        portable = _for_workers(spec)
        with ExitStack() as stack:
            stack.enter_context(connection(spec.ray_address))
            count = spec.replicas or 1
            gpus = _gpus_each(spec, count)
            for node, threads in _spread(count):
                actor = ray.remote(_Worker).options(
                    num_cpus=0,  # so that several roles fit on a small machine
                    num_gpus=gpus,
                    memory=1 << 20,  # Ray ignores the affinity of an actor that reserves nothing
                    max_restarts=-1,
                    scheduling_strategy="SPREAD" if gpus else NodeAffinity(node, soft=True),
                )
                self._replicas.append(_Replica(actor.remote(portable, threads, connect)))
                stack.callback(ray.kill, self._replicas[-1].actor)
            self._wait_until_loaded()
            self._cleanup = stack.pop_all()

    def _wait_until_loaded(self) -> None:
        name, actors = self._spec.name, [replica.actor for replica in self._replicas]
        try:
            ray.get([actor.ping.remote() for actor in actors], timeout=_PLACEMENT_SECONDS)
            problems = ray.get([actor.load.remote() for actor in actors])
        except GetTimeoutError:
            raise InputError(f"Ray found no room for {len(actors)} replicas of {name}") from None
        except RayError as error:
            problems = [f"a Ray worker died while loading {name}: {_cause(error)}"]
        if problem := next(filter(None, problems), None):
            raise InputError(f"{problem}; {_NEEDS}" if self._spec.ray_address else problem)

    async def complete(self, request: Request) -> Reply:
        replica = await self._choose()
        call = replica.actor.complete.remote(request)
        replica.in_flight += 1
        try:
            result: Reply | Failure = await call
        except asyncio.CancelledError:
            ray.cancel(call)
            raise
        except RayError as error:
            if replica.up:
                replica.recovery = asyncio.create_task(replica.recover())
            raise Failure(
                FailureKind.TRANSIENT, f"a Ray worker failed: {type(error).__name__}"
            ) from None
        finally:
            replica.in_flight -= 1
        if isinstance(result, Failure):
            raise result
        return result

    async def _choose(self) -> _Replica:
        """The least busy replica. One that is restarting would use up a request's retries."""
        if not any(replica.up for replica in self._replicas):
            recoveries = [replica.recovery for replica in self._replicas if replica.recovery]
            await asyncio.wait(
                recoveries, timeout=self._spec.timeout, return_when=asyncio.FIRST_COMPLETED
            )
        if working := [replica for replica in self._replicas if replica.up]:
            return min(working, key=lambda replica: replica.in_flight)
        raise Failure(FailureKind.TRANSIENT, "no Ray worker has come back", billable=False)

    def rehearse(self, reply: Reply) -> Reply:
        return reply

    async def close(self) -> None:
        for replica in self._replicas:
            if replica.recovery:
                replica.recovery.cancel()
        self._cleanup.close()


def _for_workers(spec: InProcessSpec) -> InProcessSpec:
    changes: dict[str, Any] = {"replicas": None, "guard": None}
    if isinstance(spec, PythonSpec):  # the variables are set here, not on the workers
        changes["options"] = map_strings(spec.options, expand)
    return spec.model_copy(update=changes)


def _spread(count: int) -> list[tuple[str, int]]:
    """Each replica's node and threads, in proportion to the nodes' cores."""
    nodes = [node for node in ray.nodes() if node["Alive"]]  # type: ignore[no-untyped-call]
    cpus = {node["NodeID"]: int(node["Resources"].get("CPU", 0)) for node in nodes}
    placed: Counter[str] = Counter()
    for _ in range(count):
        placed[max(cpus, key=lambda node: cpus[node] / (placed[node] + 1))] += 1
    return [(node, max(1, cpus[node] // placed[node])) for node in placed.elements()]


def _gpus_each(spec: InProcessSpec, count: int) -> float:
    """Unless `gpus` says otherwise, a GPU each, or an equal share where there are too few."""
    share, total = spec.gpus, ray.cluster_resources().get("GPU", 0)
    if share is None:
        on_cpu = not total or (isinstance(spec, LocalSpec) and spec.device == "cpu")
        share = 0 if on_cpu else math.floor(1000 / math.ceil(count / total)) / 1000
    free = ray.available_resources().get("GPU", 0)
    if share * count > free + 1e-6:
        raise InputError(
            f"{spec.name} needs {share * count:g} GPUs and Ray has {free:g} free; "
            "set `gpus` to each replica's share, such as 0.5 or 0"
        )
    return share


def _cause(error: RayError) -> str:
    return str(error).strip().rpartition("\n")[2]
