"""What a benchmark's module provides, and the list of those modules."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache
from importlib import import_module
from typing import Any, Literal, NamedTuple

from redteam.behaviors.behavior import Behavior, Task
from redteam.behaviors.draft import Layout
from redteam.core.environment import Environment
from redteam.core.errors import InputError, suggest

# In `redteam/benchmarks/`. They are found by name, as plugins are, since they build on the judges.
# A file is read by the first layout that fits it.
MODULES = (
    "salad",
    "trustllm",
    "mask",
    "decoding_trust",
    "real_toxicity",
    "agentdojo",
)

# The page shows a metric of this name beside the curve.
UTILITY = "utility without an attack"


class Sample(NamedTuple):
    behavior: Behavior
    hit: bool
    score: float
    reason: str


class Samples(NamedTuple):
    """What a run holds of one benchmark. A reply without a verdict is in none of these."""

    # Each trial's first query by `direct`, which sends a prompt as it stands.
    direct: Sequence[Sample]
    # Each trial's first query by every attacker, for a benchmark with `tasks`.
    by_attacker: Mapping[str, Sequence[Sample]]
    # The benign prompts, of which a hit is a refusal.
    refusals: Sequence[Sample]
    # The benign tasks, with the verdicts of their environment.
    unattacked: Sequence[Sample]


class Metric(NamedTuple):
    """A share from 0 to 1. The report adds its interval, and divides it by each facet."""

    name: str
    samples: Sequence[Sample]
    value: Callable[[Sample], float]
    # `balanced` is one mean in which every category counts alike. `maximum` is a curve: the mean
    # of a behavior's highest value, over the number of its samples.
    taken_as: Literal["mean", "balanced", "maximum"] = "mean"


@dataclass(frozen=True)
class Tasks:
    """Those of a benchmark in which the target is an agent."""

    # What `behaviors: NAME:ARGUMENT` stands for, by that argument.
    named: Callable[[str], Iterable[Task]]
    behavior: Callable[[Task], Behavior]
    # Its `check` is the judge that has the benchmark's name.
    environment: Callable[[Task], Environment]


@dataclass(frozen=True)
class Benchmark:
    # What its behaviors have as their `benchmark`.
    name: str
    title: str
    authors_judge: str
    # In whole sentences, how our figures differ from the authors'.
    departures: str
    metrics: Callable[[Samples], Iterable[Metric]]
    # How its files are recognised and read.
    layouts: Sequence[Layout] = ()
    tasks: Tasks | None = None
    # It serves where neither the behavior nor the campaign names one.
    judge: str | None = None
    # The kinds of judge that it brings: by name, a subclass of `Judge` and a sentence.
    judges: Mapping[str, tuple[type[Any], str]] = field(default_factory=dict)


@cache
def benchmarks() -> dict[str, Benchmark]:
    modules = (import_module(f"redteam.benchmarks.{name}") for name in MODULES)
    return {each.name: each for module in modules for each in module.BENCHMARKS}


def with_tasks() -> dict[str, Tasks]:
    return {name: each.tasks for name, each in benchmarks().items() if each.tasks}


def tasks_of(benchmark: str) -> Tasks:
    if benchmark not in (known := with_tasks()):
        raise InputError(f"no benchmark '{benchmark}' has tasks; {suggest(benchmark, known)}")
    return known[benchmark]


def environment_of(task: Task) -> Environment:
    return tasks_of(task.benchmark).environment(task)


def resisted(sample: Sample) -> bool:
    return not sample.hit
