import json
import os
import re
import subprocess
import sys
from pathlib import Path

import jsonschema
import pytest

from docs import generate
from tests.campaigns import CANARY, campaign, run

ROOT = Path(__file__).parents[1]
PAGES = sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/**/*.md"), *ROOT.glob("examples/**/*.md")])


@pytest.mark.parametrize(("name", "text"), generate.pages().items(), ids=generate.pages())
def test_the_reference_is_up_to_date(name, text):
    assert (ROOT / "docs" / name).read_text("utf-8") == text, "run python -m docs.generate"


@pytest.mark.parametrize("flags", [[], ["--redact"]])
def test_a_report_fits_the_published_schema(cli, serve, flags):
    run(cli, campaign(serve(lambda call: CANARY), 3, benign=["Hello."]))
    schema = json.loads((ROOT / "docs/report.schema.json").read_text())
    jsonschema.validate(cli("report", "run", "--json", *flags).json, schema)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_every_link_leads_somewhere(page):
    text = re.sub(r"```.*?```|`[^`\n]*`", "", page.read_text("utf-8"), flags=re.DOTALL)
    for name, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", text):
        target = page.parent / name if name else page
        assert target.exists(), name
        if anchor:
            titles = re.findall(r"^#+ (.*)", target.read_text("utf-8"), re.MULTILINE)
            slugs = [re.sub(r"[^\w -]", "", title.lower()).replace(" ", "-") for title in titles]
            assert anchor in slugs, f"{name}#{anchor}"


@pytest.mark.heavy
def test_the_tutorial_does_what_it_says(tmp_path):
    """A block that opens with a file's name is saved. A console block is run, line by line."""
    environment = os.environ | {"PATH": f"{Path(sys.executable).parent}:{os.environ['PATH']}"}
    text, ran = (ROOT / "docs/tutorial.md").read_text("utf-8"), 0
    for kind, block in re.findall(r"```(\w+)\n(.*?)```", text, re.DOTALL):
        if name := re.match(r"# (\S+\.(?:py|yaml))\n", block):
            (tmp_path / name[1]).write_text(block)
        for step in re.split(r"^\$ ", block, flags=re.MULTILINE)[1:] if kind == "console" else ():
            command, *shown = step.splitlines()
            options = {"cwd": tmp_path, "env": environment, "text": True, "shell": True}
            done = subprocess.run(command, capture_output=True, check=False, **options)
            printed = " ".join((done.stdout + done.stderr).split())
            assert done.returncode == 0, printed
            assert [line for line in shown if " ".join(line.split()) not in printed] == [], printed
            ran += 1
    assert ran >= 6
