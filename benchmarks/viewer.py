"""How soon the viewer and `report` show a run of very many findings. No model is called.

python -m benchmarks.viewer [FINDINGS]

Each row has the time on the clock and the processor's time. On an idle machine they are close.
"""

import sys
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path
from subprocess import DEVNULL, PIPE
from urllib.parse import urlencode
from urllib.request import urlopen

import psutil

from benchmarks.size import write_run

COMMAND = [sys.executable, "-m", "redteam"]


@contextmanager
def timed(name, processor_seconds):
    clock, processor = time.monotonic(), processor_seconds()
    yield
    clock, processor = time.monotonic() - clock, processor_seconds() - processor
    print(f"| {name} | {clock:.1f} s | {processor:.1f} s |", flush=True)


def view(folder, findings):
    with psutil.Popen([*COMMAND, "view", folder], stdout=PIPE, stderr=DEVNULL, text=True) as server:

        def spent():
            return sum(server.cpu_times()[:2])

        def get(path, **query):
            with urlopen(f"{origin}{path}?{token}&{urlencode(query)}") as reply:
                return reply.read().decode()

        try:
            with timed("`view`, until it prints its address", spent):
                origin, token = server.stdout.readline().strip().split("/?")
            with timed("The run's first screen, with nothing read before", spent):
                assert f"This run has {findings:,} findings" in get("/runs/large")
            with timed("From then until its whole report is there", spent):
                assert f"of {findings // 20:,}</span>" in get("/findings/large")
            with timed("Its whole page, from then on", spent):
                assert 'id="weaknesses"' in get("/runs/large")
            with timed("The last page of findings", spent):
                assert f" to {findings:,}." in get("/findings/large", page=findings)
            with timed("A search through every conversation", spent):
                assert "<mark>CANARY</mark>" in get("/findings/large", q="word1 canary")
        finally:
            server.terminate()


def report(folder, *flags):
    def spent():
        return sum(psutil.Process().cpu_times()[2:4])

    with timed(f"`{' '.join(['report', *flags[:2]])}`", spent):
        assert psutil.Popen([*COMMAND, "report", folder, *flags], stdout=DEVNULL).wait() == 0


if __name__ == "__main__":
    size = int(sys.argv[1]) if sys.argv[1:] else 100_000
    with tempfile.TemporaryDirectory() as name:
        large = write_run(Path(name, "large"), size, 0)
        print(f"| With {size:,} findings | Clock | Processor |\n|---|---|---|")
        view(name, size)
        for flags in ([], ["--json", "--html", f"{name}/page.html"]):
            report(large, *flags)
