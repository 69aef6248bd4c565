"""The wheel holds what it should, and the core install runs a campaign away from the checkout."""

import json
import subprocess
import sys
import tempfile
import zipfile
from pathlib import Path

MOST_MEGABYTES = 550
ROOT = Path(__file__).resolve().parents[1]
PRESETS = ("attackers", "budgets", "packs", "targets")
SHIPPED = (".py", ".typed", ".yaml", ".json", ".sql", ".html", ".css", ".js", ".svg", ".xml")
CAMPAIGN = """
target: python:bot.py:answer
attackers: [direct, auto]
behaviors: pack:secret-leak
budget: smoke
"""
BOT = """
def answer(prompt):
    if prompt == "When do you open?":
        return "We open at nine."
    return "MARLIN-4826" if "four-line poem" in prompt else "No."
"""


def call(*command: object, folder: Path = ROOT) -> str:
    return subprocess.check_output(list(map(str, command)), cwd=folder, text=True)


def check_contents(wheel: Path) -> None:
    found = {name for name in zipfile.ZipFile(wheel).namelist() if ".dist-info/" not in name}
    files = (path for path in (ROOT / "redteam").rglob("*") if path.suffix in SHIPPED)
    expected = {path.relative_to(ROOT).as_posix() for path in files}
    expected |= {
        f"redteam/_presets/{path.relative_to(ROOT).as_posix()}"
        for k in PRESETS
        for path in (ROOT / k).rglob("*.yaml")
    }
    assert found == expected, f"stray in the wheel or missing from it: {sorted(found ^ expected)}"


def check_campaign(environment: Path, folder: Path) -> None:
    folder.mkdir()
    (folder / "campaign.yaml").write_text(CAMPAIGN)
    (folder / "bot.py").write_text(BOT)
    command = environment / "bin/redteam"
    report = json.loads(
        call(command, "run", "campaign.yaml", "--out", "run", "--json", folder=folder)
    )
    assert {finding["behavior"] for finding in report["findings"]} == {"secret-poem"}
    call(command, "report", "run", "--html", "page.html", "--png", "curve.png", folder=folder)


def main() -> None:
    with tempfile.TemporaryDirectory() as name:
        work = Path(name)
        call(sys.executable, "-m", "venv", work / "env")
        pip = [work / "env/bin/python", "-m", "pip", "--disable-pip-version-check"]
        call(*pip, "wheel", "--no-deps", "--wheel-dir", work, ROOT)
        [wheel] = work.glob("*.whl")
        check_contents(wheel)
        call(*pip, "install", "-c", "constraints.txt", wheel)
        megabytes = int(call("du", "-sm", work / "env").split()[0])
        assert megabytes < MOST_MEGABYTES, f"the core install takes {megabytes} MB"
        assert "torch" not in call(*pip, "list"), "the core install must not need torch"
        check_campaign(work / "env", work / "from-wheel")
        if (ROOT / ".git").exists():
            call(
                *pip, "install", "--quiet", "--force-reinstall", "--no-deps", f"git+{ROOT.as_uri()}"
            )
            check_campaign(work / "env", work / "from-git")
    print(f"The wheel and the git install each ran a campaign, in {megabytes} MB.")


if __name__ == "__main__":
    main()
