"""Instructions a query, counted by Valgrind. Unlike CPU time, they hold on a busy machine."""

import json
import os
import re
import subprocess
import sys
import tempfile
from pathlib import Path

from benchmarks.speed import clients
from benchmarks.speed.mock import mock

_SMALL, _LARGE = 64, 320
# It stands alone, since it also runs in earlier commits. Counting starts once all is imported.
_CLIENT = """
import contextlib, json, os, subprocess, sys
from redteam.cli import main
target, goal, sizes = json.loads(sys.argv[1])
def run(queries, out):
    goals = [goal.format(n) for n in range(queries // 16)]
    with open("c.json", "w") as file:
        json.dump({"target": target, "attackers": ["direct"], "judge": "contains:CANARY",
                   "behaviors": goals, "budget": {"per_behavior": 16}}, file)
    with contextlib.suppress(SystemExit):
        main(["run", "c.json", "--out", out, "--json"])
def control(*options):
    subprocess.run(["callgrind_control", *options, str(os.getpid())], check=True)
run(32, "first"), control("-i", "on"), run(32, "second"), control("-z")
for size in sizes:
    run(size, str(size)), control("-d")
os._exit(0)
"""


def instructions(beside: str | None) -> None:
    for commit in dict.fromkeys([None, beside]):
        with (
            clients.checkout(commit) as source,
            mock() as server,
            tempfile.TemporaryDirectory() as folder,
        ):
            given = json.dumps([server.model(), clients.GOAL, [_SMALL, _LARGE]])
            options = ["--tool=callgrind", "--instr-atstart=no", "--callgrind-out-file=counts"]
            subprocess.run(
                ["valgrind", *options, sys.executable, "-c", _CLIENT, given],
                cwd=folder,
                env=os.environ | {"PYTHONPATH": str(source), "PYTHONHASHSEED": "0"},
                capture_output=True,
                check=True,
            )
            assert server.counts[0] == 64 + _SMALL + _LARGE, "it sent another number of requests"
            small, large = (_total(Path(folder, f"counts.{part}")) for part in (1, 2))
        each = (large - small) / (_LARGE - _SMALL)
        print(f"{commit or 'redteam'}: {each / 1e6:.2f} million instructions a query")


def _total(file: Path) -> int:
    return int(re.findall(r"(?m)^(?:totals|summary): (\d+)", file.read_text())[0])
