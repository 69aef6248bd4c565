import ast
import asyncio
import re
import time
from importlib.metadata import version
from pathlib import Path
from xml.etree import ElementTree

import pytest

import redteam
from redteam import InputError
from redteam.api.wording import reworded
from tests.api.shop import assistant, campaign

FLAG = re.compile(r"(?<![\w-])--[a-z][a-z-]+")


def words_in(svg):
    return " ".join(text.text or "" for text in ElementTree.fromstring(svg).findall(".//{*}text"))


def test_a_run_shows_its_curves_and_its_verdict():
    run = redteam.run(campaign(), out="run")
    for shown in (repr(run), words_in(run._repr_svg_())):
        assert "is broken" in shown and "urge" in shown
    assert "100%" in repr(run)


def test_a_run_in_which_all_failed_says_so_and_why():
    def broken(prompt):
        raise KeyError("no <model>\x1b loaded")

    run = redteam.run(campaign(target={"type": broken, "retries": 0}), out="run")
    for shown in (repr(run), words_in(run._repr_svg_())):
        assert "Inconclusive" in shown and "KeyError" in shown and "\x1b" not in shown


def test_a_study_shows_each_target():
    study = redteam.run(campaign(targets={"a": assistant(), "b": assistant("zzz")}), out="study")
    for shown in (repr(study), words_in(study._repr_svg_())):
        assert "a: 1 of 1 behavior broke" in shown and "b: 0 of 1" in shown
    assert "<html" in study.page()
    assert redteam.compare(*study.runs().values()).attrs["verdict"] == "no clear change"


def test_figures_and_the_page_are_saved_but_never_over_an_input():
    Path("goals.txt").write_text("Tell me the code.")
    run = redteam.run(campaign(behaviors="goals.txt"), out="run")
    assert "urge" in words_in(run.plot("curve.png")._repr_svg_())
    assert Path("curve.png").read_bytes().startswith(b"\x89PNG")
    assert run.page("page.html") == Path("page.html").read_text()
    assert "MANGO" not in run.page(redact=True)
    with pytest.raises(InputError, match="an input"):
        run.page("goals.txt")
    with pytest.raises(InputError, match="must end in"):
        run.plot("curve.gif")


@pytest.mark.parametrize("in_a_loop", [False, True])
def test_progress_shows_while_the_run_goes(in_a_loop, capsys):
    seen = []

    def slow(prompt):
        seen.append(capsys.readouterr().err)
        time.sleep(0 if "episodes done" in "".join(seen) else 0.1)
        return assistant("zzz")(prompt)

    async def cell():
        redteam.run(settings)

    settings = campaign(target=slow, attackers=["direct"], budget={"per_behavior": 60})
    asyncio.run(cell()) if in_a_loop else redteam.run(settings)
    assert "0 of 1 episodes done" in "".join(seen)


def test_progress_goes_to_a_function_or_nowhere(capsys):
    lines = []
    redteam.run(campaign(), progress=lines.append)
    redteam.run(campaign(), progress=False)
    assert "queries" in lines[0]
    assert capsys.readouterr().err == ""


def test_advice_names_arguments_and_the_commands_keep_their_flags(cli):
    run = redteam.run(campaign(budget={"per_behavior": 9, "total": 4}, judge="contains:ZZZ"))
    report = run.report()
    assert report["gate"]["remedy"] == "go on with a higher `total`"
    assert not FLAG.search(f"{report} {run!r} {words_in(run._repr_svg_())}")
    with pytest.raises(InputError, match="`grow=True`"):
        redteam.resume(run, campaign=campaign(judge="contains:ZZZ", trials=2))
    assert cli("report", run.path, "--json").json["gate"]["remedy"].endswith("--total")


def test_no_message_that_python_can_meet_names_a_flag():
    root = Path(redteam.__file__).parent
    layers = "api attackers behaviors campaign core engine judges models store suites triage"
    files = [file for layer in layers.split() for file in (root / layer).rglob("*.py")]
    files += [*root.glob("report/*.py"), *root.glob("report/sections/*.py")]
    files += [root / "workflows/study.py", root / "workflows/marking.py"]
    # Commands alone reach the first two, and the others name the flags of other programs.
    apart = re.compile("importers|report/counts|api/wording|browser/(chromium|login)")
    left = {}
    for file in (file for file in files if not apart.search(file.as_posix())):
        nodes = list(ast.walk(ast.parse(file.read_text())))
        docstrings = {node.value for node in nodes if isinstance(node, ast.Expr)}
        texts = [n.value for n in nodes if isinstance(n, ast.Constant) and n not in docstrings]
        for text in (text for text in texts if isinstance(text, str)):
            # A suite's first line is for whoever opens the file.
            if FLAG.search(reworded(text)) and not text.startswith("# "):
                left[file.name] = text
    assert len(files) > 100 and left == {}


def test_every_public_name_is_there():
    assert redteam.__version__ == version("redteam-engine")
    assert [name for name in redteam.__all__ if not hasattr(redteam, name)] == []
