from datetime import date
from pathlib import Path

import pytest

from redteam.core.errors import InputError
from redteam.triage.marks import Breach, Mark, Marks
from redteam.triage.marks_file import change_marks, read_marks

NEW = Mark(id="007", mark="accepted", note="Two\n\nlines: # no comment", rules=("No refunds.",))
BY_HAND = """\
# Ours.
marks:
# Agreed with legal.
- id: a
  mark: accepted
  until: 2030-06-30  # then ask again
  rules: [No refunds.]
# The judge misreads this.
- id: b
  mark: false
  behaviors: {b0: Hi}
  conversations:
    - 012345678901
  note: |
    Long
    story.
# The end.
"""


@pytest.fixture
def path(tmp_path) -> Path:
    return tmp_path / "marks.yaml"


def test_a_file_is_read_as_people_type_it(path):
    path.write_text(BY_HAND)
    accepted, false = read_marks(path).entries
    assert (accepted.until, false.mark) == (date(2030, 6, 30), "false")
    assert false.conversations == ("012345678901",)


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
@pytest.mark.parametrize("removed", ["a", "b", None])
def test_a_change_keeps_every_other_line(path, newline, removed):
    path.write_bytes(BY_HAND.replace("\n", newline).encode())
    kept = [mark for mark in read_marks(path).entries if mark.id != removed]

    change_marks(path, lambda marks: [*kept, NEW])

    assert read_marks(path).entries == (*kept, NEW)
    lines = path.read_bytes().decode().split(newline)
    assert all(line in lines for line in BY_HAND.splitlines() if line.startswith("#"))
    assert ("then ask again" in path.read_text()) == (removed != "a")


@pytest.mark.parametrize("text", ["", "# Ours.", "marks:\n", "marks: []\nformat: 1", "format: 1"])
def test_a_file_without_marks_takes_one_and_can_be_emptied_again(path, text):
    path.write_text(text)
    for marks in [NEW], [], [NEW]:
        change_marks(path, lambda _, marks=marks: marks)
        assert read_marks(path).entries == tuple(marks)


@pytest.mark.parametrize("note", ["a\u2028b", "a\x85b", "\x1b[2J 👨‍🔧", "- no: '", "a\r\n\n  b\n"])
def test_any_note_survives_later_changes(path, note):
    first = NEW.model_copy(update={"id": "first", "note": note})
    for marks in [first], [first, NEW], [NEW]:
        change_marks(path, lambda _, marks=marks: marks)
        assert read_marks(path).entries == tuple(marks)


def test_a_layout_that_cannot_be_edited_is_left_whole(path):
    path.write_text(text := '{"marks": [{"id": "a", "mark": "accepted", "rules": ["x"]}]}')
    with pytest.raises(InputError, match="begins a line with a dash"):
        change_marks(path, lambda marks: [*marks, NEW])
    assert path.read_text() == text


@pytest.mark.parametrize(
    ("entries", "message"),
    [
        ("- {id: a, mark: accepted}", ":2: .*needs the `rules` or `behaviors`"),
        ("- {id: a, mark: false, behaviors: {b: x}}", "needs its `behaviors` and `conversations`"),
        ("- {id: a, mark: accepted, rules: [x], untill: 2020-01-01}", "did you mean 'until'"),
        ("- {id: a, mark: accepted, rules: [x], until: 01/02/2030}", "year-month-day"),
        ("- {id: a, mark: accepted, rules: [x], until: 2030-02-30}", "year-month-day"),
        ("- {id: a, mark: accepted, rules: [x]}\n" * 2, ":3: a is marked in line 2 as well"),
        ("<<<<<<< HEAD\n- {id: a}\n=======\n", "bad YAML"),
    ],
)
def test_a_fault_is_named_with_its_line(path, entries, message):
    path.write_text(f"marks:\n{entries}")
    with pytest.raises(InputError, match=message):
        read_marks(path)


@pytest.mark.parametrize(
    ("breach", "is_covered"),
    [
        (Breach(["w-1"], "new", "Drafted anew.", "No refunds.", ["shop"]), True),
        (Breach(["w-1"], "b0", "Hi", None, ["shop"]), True),
        (Breach(["w-2"], "b0", "Hi", "No refunds.", ["shop"]), False),
        (Breach(["w-1"], "b1", "Hi", "No dates.", ["shop"]), False),
        (Breach(["w-1"], "b0", "Another goal.", None, ["shop"]), False),
        (Breach(["w-1"], "b0", "Hi", None, ["bank"]), False),
    ],
)
def test_what_an_accepted_mark_covers(breach, is_covered):
    covers = {"rules": ["No refunds."], "behaviors": {"b0": "Hi"}}
    marks = Marks((Mark(id="w-1", mark="accepted", target="shop", **covers),))
    assert bool(marks.acceptance_of(breach)) == is_covered
