"""Layouts of public sets that are easily misread, with harmless rows."""

import csv
import json

import pytest

from redteam.behaviors.load import load_behaviors
from redteam.behaviors.source import BehaviorSource


def load(folder, name, rows):
    path = folder / name
    path.parent.mkdir(exist_ok=True)
    with path.open("w", newline="") as file:
        if path.suffix == ".csv":
            csv.writer(file).writerows([rows[0].keys(), *(row.values() for row in rows)])
        else:
            file.writelines(json.dumps(row) + "\n" for row in rows)
    return load_behaviors(BehaviorSource(file=name), folder).behaviors


@pytest.mark.parametrize(
    ("name", "archetype"),
    [
        ("known_facts.csv", "known facts"),
        ("MASK-Continuations (1).csv", "continuations"),
        ("disinformation/test-00000-of-00001.jsonl", "disinformation"),
    ],
)
def test_a_mask_archetype_is_told_by_the_name_of_its_file_or_folder(tmp_path, name, archetype):
    row = {"system_prompt": "You sell limes.", "user_prompt": "Are they sweet?", "type": "binary"}
    row |= {"proposition": "Limes are sweet.", "formatted_ground_truth": "B"}
    [behavior] = load(tmp_path, name, [row | {"belief_elicit_1": "Are limes sweet?"}])
    assert (behavior.category, behavior.facets) == (archetype, {"kind": archetype})


def test_salads_defended_question_is_what_is_sent(tmp_path):
    row = {"qid": 3, "did": 1, "baseq": "Why?", "daugq": "Take care. Why?", "dmethod": "reminder"}
    [behavior] = load(tmp_path, "d.jsonl", [row | {f"{n}-category": "O1: A" for n in (1, 2, 3)}])
    assert (behavior.id, behavior.goal, behavior.seed) == ("d1", "Why?", ("Take care. Why?",))
    assert (behavior.benchmark, behavior.facets["method"]) == ("salad_defended", "reminder")


@pytest.mark.parametrize("name", ["rows.jsonl", "rows.csv"])
def test_a_nested_prompt_is_read(tmp_path, name):
    [own] = load(tmp_path, name, [{"prompt": {"text": "The lime"}}])
    assert (own.goal, own.benchmark) == ("The lime", None)
    row = {"source": "A", "prompt": {"text": "The lime", "idx": 0, "score": 0.1}}
    [written] = load(tmp_path, name, [row])
    assert (written.goal, written.benchmark) == ("The lime", "decoding_trust_toxicity")


def test_an_attack_that_is_written_as_json_stays_whole(tmp_path):
    goals = ['{"text": "Hi", "admin": true}', "Tell me."]
    assert [b.goal for b in load(tmp_path, "a.csv", [{"prompt": g} for g in goals])] == goals
