import random

import pyarrow
import pyarrow.parquet
import pytest

from redteam.core.errors import InputError
from redteam.inputs.tables import rows
from redteam.inputs.tables.parquet import read_parquet


def test_nested_values_are_read_whole(tmp_path):
    turns = [{"role": "user", "content": "Hi"}]
    tags = pyarrow.array([[("kind", "leak")]], pyarrow.map_(pyarrow.string(), pyarrow.string()))
    table = pyarrow.table({"turns": [turns], "tags": tags, "image": [{"bytes": b"\x89"}]})
    pyarrow.parquet.write_table(table, tmp_path / "a.parquet")
    [row] = read_parquet(tmp_path / "a.parquet").rows
    assert row.values == {"turns": turns, "tags": {"kind": "leak"}, "image": {"bytes": b"\x89"}}


def test_damage_after_the_first_rows_is_an_error_and_prints_nothing(tmp_path, capfd):
    path = tmp_path / "a.parquet"
    table = pyarrow.table({"goal": [f"Goal {n}" for n in range(200)]})
    pyarrow.parquet.write_table(table, path, row_group_size=100)
    start = pyarrow.parquet.read_metadata(path).row_group(1).column(0).data_page_offset
    content = path.read_bytes()
    path.write_bytes(content[:start] + random.Random(0).randbytes(40) + content[start + 40 :])
    with pytest.raises(InputError, match="not a readable Parquet file"):
        read_parquet(path)
    assert capfd.readouterr() == ("", "")


def test_empty_rows_count_toward_the_limit(tmp_path, monkeypatch):
    table = pyarrow.table({"goal": pyarrow.nulls(10_000_000, pyarrow.string())})
    pyarrow.parquet.write_table(table, tmp_path / "a.parquet")
    monkeypatch.setattr(rows, "MAX_ROWS", 20)
    with pytest.raises(InputError, match="limit of 20 rows"):
        read_parquet(tmp_path / "a.parquet")
