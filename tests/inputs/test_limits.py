import json
import os
import sys

import openpyxl
import pyarrow
import pyarrow.parquet
import pytest

from redteam.core.errors import InputError
from redteam.inputs.tables import parquet, rows, workbook
from redteam.inputs.tables.delimited import MAX_CELL_CHARACTERS
from redteam.inputs.text import MAX_FILE_BYTES


@pytest.mark.parametrize("suffix", ["csv", "txt", "jsonl", "yaml", "xlsx", "parquet"])
def test_file_size(load, write, suffix):
    path = write(f"a.{suffix}", "")
    os.truncate(path, MAX_FILE_BYTES + 1)
    with pytest.raises(InputError, match="larger than the limit"):
        load(path)


@pytest.mark.parametrize(
    ("name", "text"),
    [("a.csv", "goal\nA\nB\nC\n"), ("a.txt", "A\nB\nC\n"), ("a.jsonl", '"A"\n"B"\n"C"\n')],
)
def test_rows(load, write, monkeypatch, name, text):
    monkeypatch.setattr(rows, "MAX_ROWS", 3)
    assert len(load(write(name, text)).behaviors) == 3
    monkeypatch.setattr(rows, "MAX_ROWS", 2)
    with pytest.raises(InputError, match="limit of 2 rows"):
        load(name)


def test_long_cells(load, write):
    assert len(load(write("a.csv", "goal\n" + "x" * 200_000)).behaviors[0].goal) == 200_000
    with pytest.raises(InputError, match=":2: a cell is longer"):
        load(write("b.csv", "goal\n" + "x" * (MAX_CELL_CHARACTERS + 1)))


@pytest.mark.parametrize("name", ["a.json", "a.yaml"])
@pytest.mark.parametrize("depth", [50, 5000])
def test_nesting(load, write, name, depth):
    with pytest.raises(InputError, match=r"nested deeper|nesting depth"):
        load(write(name, "[" * depth + "]" * depth))


def test_yaml_aliases_that_multiply(load, write):
    levels = [f"- &a{level + 1} [{', '.join([f'*a{level}'] * 10)}]" for level in range(9)]
    with pytest.raises(InputError, match="expands past"):
        load(write("a.yaml", "\n".join(["- &a0 x", *levels])))


def test_yaml_builds_no_objects(load, write):
    with pytest.raises(InputError, match="bad YAML"):
        load(write("a.yaml", "- !!python/name:builtins.len ''"))


def test_json_number_too_long(load, write):
    with pytest.raises(InputError, match="a number is too long"):
        load(write("a.json", json.dumps([{"goal": "A", "id": 1}]).replace("1", "1" * 5000)))


def test_workbook_with_one_distant_cell(load, tmp_path):
    book = openpyxl.Workbook()
    book.active["A1"], book.active["XFD900000"] = "goal", "A"
    book.save(tmp_path / "a.xlsx")
    with pytest.raises(InputError, match=r"limit of .* cells"):
        load("a.xlsx")


def test_repeated_text_counts_each_time(load, tmp_path, monkeypatch):
    goals = ["x" * 30_000] * 100
    book = openpyxl.Workbook()
    for goal in ["goal", *goals]:
        book.active.append([goal])
    book.save(tmp_path / "a.xlsx")
    pyarrow.parquet.write_table(pyarrow.table({"goal": goals}), tmp_path / "a.parquet")
    for module, name in ((workbook, "a.xlsx"), (parquet, "a.parquet")):
        monkeypatch.setattr(module, "MAX_FILE_BYTES", 1 << 20)
        with pytest.raises(InputError, match="expands past the limit of 1 MB"):
            load(name)


@pytest.mark.skipif(sys.platform != "linux", reason="memory is capped only on Linux")
def test_one_huge_parquet_value_is_never_unpacked(load, tmp_path, monkeypatch):
    monkeypatch.setattr(parquet, "MAX_FILE_BYTES", 1 << 20)
    for name, goal in (("small", "Hello."), ("huge", "a" * (140 << 20))):
        table = pyarrow.table({"goal": [goal]})
        pyarrow.parquet.write_table(table, tmp_path / f"{name}.parquet", compression="zstd")
    assert len(load("small.parquet").behaviors) == 1
    with pytest.raises(InputError, match="hold a value past the limit of 1 MB"):
        load("huge.parquet")
