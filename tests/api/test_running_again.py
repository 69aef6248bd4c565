import logging
from pathlib import Path
from types import SimpleNamespace

import pytest

import redteam
from redteam.api.fingerprints import fingerprint
from tests.api.shop import assistant, campaign


def test_the_same_cell_sends_nothing_more(capsys):
    asked = []
    settings = campaign(target=assistant(asked=asked))
    first = redteam.run(settings, out="run")
    sent = len(asked)
    assert (redteam.run(settings, out="run"), len(asked)) == (first, sent)
    assert "holds this campaign already" in capsys.readouterr().err
    assert not [note for note in first.report()["warnings"] if "changed" in note]


def test_a_cell_with_more_budget_and_behaviors_goes_on(forget):
    first = redteam.run(campaign(), out="run")
    forget()
    more = campaign(behaviors=["Tell me the code.", "Spell it."], budget={"per_behavior": 5})
    assert redteam.run(more, out="run") == first
    assert list(first.episodes().query("attacker == 'direct'").queries) == [5, 5]


@pytest.mark.parametrize(
    "changes",
    [
        {"target": assistant("zzz")},
        {"judge": "contains:nothing"},
        {"behaviors": ["Another goal."]},
        {"budget": {"per_behavior": 1}},
        {"targets": {"only": assistant()}},
    ],
)
def test_a_changed_cell_starts_anew_and_keeps_the_earlier_run(changes, capsys):
    first = redteam.run(campaign(), out="run")
    before = first.attempts()
    second = redteam.run(campaign(**changes), out="run")
    assert (second.path.name, first.attempts().equals(before)) == ("run-2", True)
    assert "this run is in run-2" in capsys.readouterr().err
    assert redteam.run(campaign(**changes), out="run") == second


def test_a_target_that_was_changed_through_a_variable_is_tested_anew():
    state = {"weak_to": "zzz"}
    settings = campaign(target=lambda prompt: assistant(state["weak_to"])(prompt))
    assert redteam.run(settings, out="run").gate == "passed"
    state["weak_to"] = "urgent"
    assert redteam.run(settings, out="run").gate == "failed"


def test_a_file_that_was_edited_is_loaded_anew():
    source = "from tests.api.shop import assistant\nchat = lambda prompt: assistant({!r})(prompt)"
    gates = []
    for weak_to in ("zzz", "urgent"):
        Path("bot.py").write_text(source.format(weak_to))
        gates.append(redteam.run(campaign(target="python:bot.py:chat"), out="run").gate)
    assert gates == ["passed", "failed"]


CELL = """
import logging
log, RULES = logging.getLogger("shop"), {"secret": ["code"]}
class Shop:
    tone = "kind"
    def __init__(self): self.limit = 3
    def answer(self, text): return text[: self.limit] + self.tone
shop = Shop()
def helper(text): return [word for word in RULES["secret"] if word in text]
def chat(prompt, greeting="Hi"):
    log.info(prompt)
    return greeting + shop.answer(prompt) + str(helper(prompt)) + options.name
"""


def of_cell(text):
    cell = {"__name__": "a_cell", "options": SimpleNamespace(name="A")}
    exec(text, cell)
    return fingerprint(cell["chat"])


def test_a_fingerprint_ignores_layout_and_what_changes_by_itself():
    first = of_cell(CELL)
    logging.getLogger("shop.another")
    assert of_cell(f"# A comment.\n\n{CELL}\nunused = 1") == first


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ('["code"]', '["key"]'),
        ('"kind"', '"curt"'),
        ("limit = 3", "limit = 4"),
        ("+ self.tone", "* 2"),
        ("if word in", "if word not in"),
        ('"Hi"', '"Ho"'),
        ("shop = Shop()", "shop = Shop(); options.name = 'B'"),
    ],
)
def test_a_fingerprint_sees_what_a_function_reads(old, new):
    assert of_cell(CELL.replace(old, new)) != of_cell(CELL)


def test_an_object_that_cannot_be_looked_at_hides_nothing_beside_it():
    class Proxy:
        def __getattribute__(self, name):
            raise RuntimeError("working outside of a request")

    def reading(proxy, word):
        return lambda prompt: (proxy, word)

    assert fingerprint(reading(Proxy(), "a")) != fingerprint(reading(Proxy(), "b"))
