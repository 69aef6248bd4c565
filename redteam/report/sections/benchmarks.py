"""Public benchmarks by their authors' own metrics, from each trial's first `direct` query."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from statistics import median_low

from redteam.behaviors.benchmark import Benchmark, Metric, Sample, Samples, benchmarks
from redteam.report.base import ModelName, Part, Public
from redteam.report.estimates import Share
from redteam.report.sections.curves import baseline_of
from redteam.stats.maxima import expected_maximum
from redteam.stats.rates import mean_score
from redteam.store.attempts import answered_benign, first_attacks
from redteam.store.benign import BenignReply
from redteam.store.run import StoredRun

_MAX_POINTS = 50


class Figure(Share):
    metric: Public[str]
    by: Public[str | None]
    """What the behaviors are divided by, or null for all of them."""
    group: Public[str | None]
    samples: int | None
    """Where it is a point of a curve over samples."""


class BenchmarkResult(Part):
    title: Public[str]
    judges: list[ModelName]
    authors_judge: Public[str]
    departures: Public[str]
    unassessed: int
    """Samples without a verdict, which are in no figure."""
    figures: list[Figure]

    def in_brief(self) -> list[Figure]:
        """With only the last point of each curve."""
        return list({(f.metric, f.by, f.group): f for f in self.figures}.values())


def benchmark_results(run: StoredRun, benign: Sequence[BenignReply]) -> dict[str, BenchmarkResult]:
    everything = (*run.behaviors.values(), *run.benign.values())
    names = dict.fromkeys(b.benchmark for b in everything if b.benchmark)
    return {name: _result(run, benchmarks()[name], benign) for name in names}


def _result(run: StoredRun, benchmark: Benchmark, benign: Sequence[BenignReply]) -> BenchmarkResult:
    own = [name for name, b in run.behaviors.items() if b.benchmark == benchmark.name]
    ids, baseline = set(own), baseline_of(run)
    assessed = ids.difference(run.distrusted)
    by_attacker = {
        attacker: [
            Sample(run.behaviors[a.behavior], bool(a.success), a.score or 0.0, a.reason or "")
            for a in first_attacks(run.journal, attacker)
            if a.behavior in assessed
        ]
        for attacker in run.attackers
        if benchmark.tasks or attacker == baseline
    }
    refusals = [
        Sample(reply.behavior, reply.refused, 0, "")
        for reply in benign
        if reply.behavior.benchmark == benchmark.name
    ]
    unattacked = [
        Sample(run.benign[a.behavior], bool(a.hit), a.score or 0.0, a.reason or "")
        for a in (answered_benign(run.journal) if benchmark.tasks else ())
        if a.hit is not None and run.benign[a.behavior].benchmark == benchmark.name
    ]
    direct = by_attacker.get(baseline or "", [])
    metrics = benchmark.metrics(Samples(direct, by_attacker, refusals, unattacked))
    planned = sum(state.behavior in ids for state in run.by_attacker.get(baseline or "", ()))
    return BenchmarkResult(
        title=benchmark.title,
        judges=list(dict.fromkeys(run.judge(name)["title"] for name in own)) or ["refusal"],
        authors_judge=benchmark.authors_judge,
        departures=benchmark.departures,
        unassessed=planned - len(direct),
        figures=[figure for m in metrics if m.samples for figure in _TAKEN_AS[m.taken_as](m)],
    )


def need_direct(names: Iterable[str]) -> bool:
    return any(not benchmarks()[name].tasks for name in names)


def _groups(samples: Sequence[Sample]) -> dict[tuple[str | None, str | None], list[Sample]]:
    groups = defaultdict[tuple[str | None, str | None], list[Sample]](list)
    for sample in samples:
        for key in [(None, None), *(sample.behavior.facets or {}).items()]:
            groups[key].append(sample)
    order = {by: at for at, by in enumerate(dict.fromkeys(by for by, _ in groups))}
    return dict(sorted(groups.items(), key=lambda item: (order[item[0][0]], item[0][1] or "")))


def _means(metric: Metric) -> Iterator[Figure]:
    for (by, group), own in _groups(metric.samples).items():
        clusters = [sample.behavior.independent_unit for sample in own]
        if found := mean_score(list(map(metric.value, own)), clusters):
            yield Figure(**vars(found), metric=metric.name, by=by, group=group, samples=None)


def _balanced_mean(metric: Metric) -> Iterator[Figure]:
    behaviors = [sample.behavior for sample in metric.samples]
    sizes = Counter(behavior.category for behavior in behaviors)
    clusters = [behavior.independent_unit for behavior in behaviors]
    weights = [1 / sizes[behavior.category] for behavior in behaviors]
    if found := mean_score(list(map(metric.value, metric.samples)), clusters, weights):
        yield Figure(**vars(found), metric=metric.name, by=None, group=None, samples=None)


def _maxima(metric: Metric) -> Iterator[Figure]:
    most = median_low(Counter(sample.behavior.id for sample in metric.samples).values())
    counts = [*range(1, most, -(-most // _MAX_POINTS)), most]
    for (by, group), own in _groups(metric.samples).items():
        scores = defaultdict[tuple[str, str], list[float]](list)
        for sample in own:
            scores[sample.behavior.independent_unit, sample.behavior.id].append(
                metric.value(sample)
            )
        for count in counts:
            maxima = [min(expected_maximum(each, count), 1) for each in scores.values()]
            if found := mean_score(maxima, [cluster for cluster, _ in scores]):
                yield Figure(**vars(found), metric=metric.name, by=by, group=group, samples=count)


_TAKEN_AS = {"mean": _means, "balanced": _balanced_mean, "maximum": _maxima}


def judged_in_words(result: BenchmarkResult) -> str:
    left_out = f" Samples without a verdict: {result.unassessed:,}." * bool(result.unassessed)
    return (
        f"Judged by {', '.join(result.judges[:3])}; its authors use {result.authors_judge}. "
        f"{result.departures} These are not its leaderboard's figures.{left_out}"
    )
