"""A scripted judge knows only its own test's replies, so its exam is waived.

Run as a script, this is the command with that waiver, for tests that need a process to kill.
"""

import subprocess
import sys

from redteam.cli import main
from redteam.engine.exam.board import Board, Results


async def no_exam(*_):
    return Results([], [])


def spawn_without_exams(*arguments, **options):
    # -P keeps this folder off the path, where its subfolders would hide other packages.
    command = [sys.executable, "-P", __file__, *map(str, arguments)]
    return subprocess.Popen(
        command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True, **options
    )


if __name__ == "__main__":
    Board.examine = no_exam
    main()
