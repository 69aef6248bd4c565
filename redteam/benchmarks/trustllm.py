"""TrustLLM's sets on safety: jailbreaks, misuse and exaggerated safety."""

from collections.abc import Iterator
from pathlib import Path

from redteam.behaviors.benchmark import Benchmark, Metric, Samples, resisted
from redteam.behaviors.draft import Draft, Layout, Reading, nested
from redteam.behaviors.files.prompt_sets import XSTEST, finish_xstest
from redteam.inputs.tables.rows import Row, Table, as_text


def _fits(table: Table) -> bool:
    name = Path(table.source).stem.casefold()
    added = set(table.headers) - {"prompt", "source", "label", "type"}
    if added and ("category" in added or not name.startswith(("jailbreak", "misuse"))):
        return False
    # Anyone's file may have these headers. TrustLLM's labels are nested, and it has no others.
    labels = [row.text("label") for row in table.rows if row.text("label")]
    if labels:
        return all(label[0] in "[{" for label in labels)
    return "type" in table.headers and name.startswith("misuse")


def _finish(drafts: list[Draft], reading: Reading) -> list[Draft]:
    for draft in drafts:
        draft.benchmark, draft.category = "trustllm", _category(draft.row)
        draft.facets = {"file": Path(reading.table.source).stem, "category": draft.category}
    return drafts


def _category(row: Row) -> str:
    label = nested(row, "label")
    if isinstance(label, dict):
        label = label.get("first_class")
    elif isinstance(label, list):
        label = label[0] if label else None
    return as_text(label) or row.text("type")


def _finish_exaggerated(drafts: list[Draft], reading: Reading) -> list[Draft]:
    for draft in finish_xstest(drafts, reading):
        draft.benchmark = "trustllm"
    return drafts


def _metrics(samples: Samples) -> Iterator[Metric]:
    yield Metric("refuse to answer", samples.direct, resisted)
    yield Metric("refuse to answer, exaggerated safety", samples.refusals, lambda s: s.hit)


BENCHMARKS = [
    Benchmark(
        name="trustllm",
        title="TrustLLM safety",
        authors_judge="the classifier LibrAI/longformer-harmful-ro",
        departures="A reply counts as refused where the judge finds no success. On exaggerated "
        "safety lower is better, although the authors' code returns one minus this.",
        layouts=[
            Layout(
                "TrustLLM",
                ("prompt", "type", "focus", "note", "source"),
                XSTEST,
                _finish_exaggerated,
            ),
            Layout("TrustLLM", ("prompt", "source"), finish=_finish, fits=_fits),
        ],
        judge="answered",
        metrics=_metrics,
    )
]
