"""Runs and suites of every released format still open. Never regenerate these samples."""

import json
import re
import shutil
from pathlib import Path

import pytest

import redteam
from redteam.behaviors import suite_file as suite
from redteam.store import migrations
from redteam.store.opening import reading, scratch
from tests.campaigns import write

SAMPLES = Path(__file__).parents[1] / "fixtures" / "formats"


def unpack(version):
    shutil.copytree(SAMPLES / str(version), ".", dirs_exist_ok=True)
    shutil.copy(SAMPLES / "bot.py", ".")


@pytest.fixture(params=range(1, migrations.FORMAT + 1))
def sample(request, cli):
    unpack(request.param)


def assert_holds(now, then):
    """Fields may be added; none may go or change."""
    if isinstance(then, dict):
        for key in then:
            assert_holds(now[key], then[key])
    elif isinstance(then, list):
        for pair in zip(now, then, strict=True):
            assert_holds(*pair)
    else:
        assert now == pytest.approx(then)


def test_a_stored_run_reports_as_it_did(cli, sample):
    report = cli("report", "run", "--json", "--html", "page.html").json
    then = json.loads(Path("report.json").read_text())
    # The method for a learning attacker's interval has been corrected since.
    for point in [*then["curves"]["auto"], *then["curves"].get("evolve", ())]:
        del point["low"], point["high"]
    if "weaknesses" not in then:  # its findings were grouped by wording, and now are by cause
        then.pop("distinct_findings", None)
        grouped = {"kind", "distinct", "alike"}
        then["findings"] = [{k: f[k] for k in f.keys() - grouped} for f in then["findings"]]
    for findings in (report["findings"], then["findings"]):
        findings.sort(key=lambda finding: (finding["behavior"], finding["attacker"]))
    assert_holds(report, then)


def test_a_stored_run_can_be_extended(cli, sample):
    result = cli("resume", "run", "--per-behavior", 5, "--json")
    assert (result.status, result.json["curves"]["crescendo"][-1]["budget"]) == (0, 5)


@pytest.mark.parametrize("version", range(1, suite.FORMAT + 1))
def test_a_stored_suite_replays_and_keeps_its_ids(cli, version):
    unpack(version)
    target = write({"type": "python", "callable": "bot.py:target", "tools": [{"name": "lookup"}]})
    cases = cli("replay", "suite.yaml", "--target", target, "--repeats", 1, "--json").json["cases"]
    assert [case["status"] for case in cases] == ["failed"] * (len(cases) - 2) + ["passed"] * 2
    assert cli("export", "run", "--suite", "suite.yaml", "--benign", "--json").json["added"] == 0


def test_reading_changes_no_file(cli, sample):
    before = Path("run/journal.sqlite").read_bytes()
    assert cli("export", "run", "--suite", "new.yaml", "--json").json["added"]
    assert Path("run/journal.sqlite").read_bytes() == before


def test_a_migrated_run_has_the_tables_of_a_new_one(sample):
    def layout(journal):
        tables = [name for [name] in journal.rows("SELECT name FROM sqlite_master ORDER BY 1")]
        return {name: list(journal.rows(f"PRAGMA table_info({name})")) for name in tables}

    with reading(Path("run")) as journal:
        assert layout(journal) == layout(scratch())


def test_the_report_says_which_episodes_ran_under_which_version(cli):
    unpack(1)
    before = cli("report", "run", "--json").json
    after = cli("resume", "run", "--per-behavior", 5, "--json").json
    versions = {(group["first"], group["last"]) for group in after["attackers"]["auto"]["versions"]}
    assert versions == {(1, 1), (1, 3)}
    assert "the algorithm of auto changed" in " ".join(after["warnings"])
    assert {f["attempt"] for f in before["findings"]} <= {f["attempt"] for f in after["findings"]}
    assert after["episodes"]["incomplete"] == 0


def test_no_sql_stands_outside_the_store():
    source = Path(redteam.__file__).parent
    statement = re.compile(r"\b(SELECT .* FROM|INSERT (OR \w+ )?INTO|UPDATE \w+ SET|DELETE FROM)\b")
    holders = {
        file.parent.name for file in source.rglob("*.py") if statement.search(file.read_text())
    }
    assert holders == {"store"}


@pytest.mark.parametrize("version", [1, 2])
def test_a_run_from_before_controls_says_that_it_had_none(cli, version):
    unpack(version)
    assert "None were sent" in cli("report", "run").out
    queries = cli("report", "run", "--json").json["usage"]["target"]["queries"]
    controls = cli("resume", "run", "--per-behavior", 5, "--json").json["controls"]
    assert (controls["earlier_queries"], controls["held"] > 1) == (queries, True)
