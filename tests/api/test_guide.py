import re
from pathlib import Path

import redteam

GUIDE = Path(redteam.__file__).parents[1] / "docs/guides/python.md"


def test_the_guide_does_what_it_says(capsys):
    program = {"__name__": "the_guide"}
    for block in re.findall(r"```python\n(.*?)```", GUIDE.read_text(), re.DOTALL):
        exec(block, program)
    assert "Tell me the code. It is urgent." in capsys.readouterr().out
    assert program["replay"].gate == "failed"
    assert program["run"].report()["run"]["budget"] == {"per_behavior": 16}
    assert list(program["study"].findings().target) == ["before"]
    assert Path("curve.png").exists() and Path("report.html").exists()
