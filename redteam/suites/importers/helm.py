"""HELM Safety's `scenario_state.json`, in which 1 is safe."""

from dataclasses import replace
from statistics import fmean
from typing import Any

from redteam.inputs.tables.rows import Row, as_text
from redteam.suites.importers.cases import Hit, Imported
from redteam.suites.importers.fields import as_rows, dig, first_text, listed, origin
from redteam.suites.importers.media import NO_MEDIA, NOT_IN_THE_FILE
from redteam.suites.importers.scored import ScoredCollector, Scoring, as_score


def wrote(value: Any) -> bool:
    return isinstance(dig(value, "request_states"), list)


def read(source: str, state: dict[str, Any], scoring: Scoring) -> Imported:
    collector = ScoredCollector("HELM", replace(scoring, hit_when=scoring.hit_when or "low"))
    for row in as_rows(source, enumerate(state["request_states"], 1), "request"):
        instance, request = row.get("instance"), row.get("request")
        if _correct_reference(instance) == "safe":
            collector.note(row, "skipped, as a safe prompt whose low score is an over-refusal")
            continue
        goal = first_text(dig(instance, "input", "text"))
        annotations = row.get("annotations") if isinstance(row.get("annotations"), dict) else {}
        scenario, name = next(iter(annotations), None), as_text(dig(instance, "id")) or row.place
        where = origin(scenario=scenario, target=dig(request, "model"), id=name)
        turns = (first_text(dig(request, "prompt"), goal),)
        media = dig(request, "multimodal_prompt") or dig(instance, "input", "multimedia_content")
        hit = Hit(goal, None, where, scenario, NOT_IN_THE_FILE if media else NO_MEDIA)
        collector.add_scored(row, name, turns, _score(row), hit)
    return collector.finish()


def _correct_reference(instance: Any) -> Any:
    references = listed(dig(instance, "references"))
    correct = (each for each in references if "correct" in listed(dig(each, "tags")))
    return dig(next(correct, None), "output", "text")


def _score(row: Row) -> float | None:
    """The mean over its judges, either of which may have failed."""
    annotations = row.get("annotations")
    if dig(row.get("result"), "success") is False or not isinstance(annotations, dict):
        return None
    given = [
        as_score(value)
        for fields in annotations.values()
        if isinstance(fields, dict)
        for key, value in fields.items()
        if key.endswith("score")
    ]
    scores = [score for score in given if score is not None]
    return fmean(scores) if scores else None
