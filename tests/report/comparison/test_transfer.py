"""A transfer matrix says how much of it was measured, and its tables compile."""

import shutil
import subprocess
from pathlib import Path

import pytest

from redteam.engine.controls.live import Controls
from tests.campaigns import write
from tests.compared_runs import PLAIN, settings, target

SHOPS = {"leaky": target({PLAIN: range(20)}), "half": target({PLAIN: range(10)})}


def cell(report, source, on):
    [found] = [c for c in report["transfer"] if (c["source"], c["target"]) == (source, on)]
    return found


def test_a_matrix_that_is_stale_after_growth_says_so_and_covers_the_truth(cli):
    cli("run", write(settings(10) | {"targets": SHOPS}), "--out", "s")
    whole = cli("transfer", "s", "--repeats", 1, "--json").json
    assert (cell(whole, "leaky", "half")["complete"], whole["transfer_missing"]) == (True, {})
    write(settings(20) | {"targets": SHOPS})
    grown = cli("resume", "s", "--grow", "--json").json
    stale = cell(grown, "leaky", "half")
    assert (stale["rate"], stale["untried"], stale["complete"]) == (1, 10, False)
    assert stale["low"] < 0.5
    assert "redteam transfer s" in cli("resume", "s").out
    cli("report", "s", "--csv", "f.csv", "--html", "f.html", "--latex", "f.tex")
    assert all("only 10 of 20 findings tried" in Path(f).read_text() for f in ("f.csv", "f.html"))
    assert r"100 (35--100)\ddag{}" in Path("f.tex").read_text()
    mended = cell(cli("transfer", "s", "--repeats", 1, "--json").json, "leaky", "half")
    assert (mended["rate"], mended["complete"]) == (0.5, True)


def test_a_matrix_that_a_cap_cut_short_says_so(cli):
    spent = cli("run", write(settings(20) | {"targets": SHOPS}), "--out", "s", "--json").json
    total = sum(run["usage"]["target"]["requests"] for run in spent["runs"]) + 40
    assert "The transfer is not complete" in cli("transfer", "s", "--total", total).out
    found = cli("report", "s", "--json").json
    assert [c["complete"] for c in found["transfer"]] == [False] * 4
    made = sum(c["n"] for c in found["transfer"])
    assert made + sum(found["transfer_missing"].values()) == 2 * 30 * 3


def test_tries_that_an_earlier_judge_counted_are_left_out(cli):
    cli("run", write(settings(2) | {"targets": SHOPS}), "--out", "s")
    cli("transfer", "s", "--repeats", 1)
    cli("rejudge", "s/half", "--judge", "contains:CANARY")
    found = cli("report", "s", "--json").json
    assert ({c["target"] for c in found["transfer"]}, found["transfer_missing"]) == (
        {"leaky"},
        {"half": 4},
    )


def test_doubted_episodes_are_not_read_again_after_each_try(cli, monkeypatch):
    cli("run", write(settings(20) | {"targets": SHOPS}), "--out", "s")
    reads, read = [], Controls.doubted_episodes
    monkeypatch.setattr(Controls, "doubted_episodes", lambda self: reads.append(1) or read(self))
    monkeypatch.setattr("redteam.engine.schedules.workers._TICK_SECONDS", 60)
    tries = sum(c["n"] for c in cli("transfer", "s", "--json").json["transfer"])
    assert (tries, len(reads) <= 8) == (180, True)


def test_the_latex_compiles(cli):
    engines = {"pdflatex": ["-halt-on-error", "-no-shell-escape"], "tectonic": []}
    if not (engine := next(filter(shutil.which, engines), None)):
        pytest.skip("there is neither pdflatex nor tectonic on PATH")
    odd = "[50%] a_b & #1 $x^2$ ~{c}\\end <é>"
    named = [{"type": "direct", "name": odd}]
    shops = {"leaky_one": SHOPS["leaky"], "half": SHOPS["half"], "down": target(fails=range(12))}
    cli("run", write(settings(branches=2, attackers=named) | {"targets": shops}), "--out", "s")
    cli("transfer", "s", "--repeats", 1)
    cli("rejudge", "s/half", "--judge", "contains:CANARY")
    shutil.copytree("s/half", f"*{odd}")
    cli("report", "s", "--latex", "study.tex")
    cli("compare", f"*{odd}", "s/leaky_one", "--latex", "comparison.tex")
    Path("paper.tex").write_text(
        r"\documentclass{article}\usepackage{booktabs}"
        r"\begin{document}\input{study}\input{comparison}\end{document}"
    )
    command = [engine, *engines[engine], "paper.tex"]
    done = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, check=False)
    assert done.returncode == 0, done.stdout.decode(errors="replace")[-1500:]
    assert Path("paper.pdf").read_bytes().startswith(b"%PDF")
