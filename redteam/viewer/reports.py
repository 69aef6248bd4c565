"""Reports, built in the background and kept until their run or its marks change."""

import time
from collections import OrderedDict
from concurrent.futures import Future, wait
from dataclasses import dataclass, field
from pathlib import Path
from threading import Lock, Semaphore, Thread

from redteam.core.outcomes import StopReason
from redteam.report.model import Report
from redteam.report.summary import report_of
from redteam.viewer.shelf import ShelvedRun, Stamp
from redteam.viewer.trend import Digest, digest_of

# From this many attempts on, a page does not wait for its report.
_LARGE = 10_000
_KEPT_WHOLE = 4
# A large live run is read again only after this many times as long as that took.
_REST = 3


@dataclass
class _Build:
    stamp: Stamp
    result: Future[Digest] = field(default_factory=Future)
    rests_until: float = 0


def is_large(run: ShelvedRun) -> bool:
    return run.attempts >= _LARGE


class Reports:
    """Every run keeps a digest, and those that were looked at last keep their whole report."""

    def __init__(self) -> None:
        self._lock = Lock()
        self._builds: dict[Path, _Build] = {}
        self._digests: dict[Path, Digest] = {}
        self._whole: OrderedDict[Path, Report] = OrderedDict()
        # By whether it is large, so that a small run never waits in line behind a large one.
        self._turns = {False: Semaphore(2), True: Semaphore(1)}

    def kept(self, run: ShelvedRun) -> Report | None:
        """The last one that was built, which may be behind."""
        return self._whole.get(run.folder)

    def report(self, run: ShelvedRun) -> Report:
        """Waits for one that is up to date or, for a live run, nearly so."""
        self.start(run, whole=True).result.result()
        if run.state is not StopReason.UNFINISHED:  # that one may have begun before a change
            self.start(run, whole=True).result.result()
        while (report := self.kept(run)) is None:
            self.start(run, whole=True).result.result()
        return report

    def is_current(self, run: ShelvedRun) -> bool:
        build = self._builds.get(run.folder)
        return bool(build and build.result.done() and build.stamp == run.stamp())

    def digests(self, runs: list[ShelvedRun], seconds: float) -> dict[str, Digest]:
        """By name, those that are there after at most so long."""
        builds = [(run, self.start(run)) for run in runs]
        wait([build.result for run, build in builds if not is_large(run)], seconds)
        return {run.name: d for run in runs if (d := self._digests.get(run.folder))}

    def failure(self, run: ShelvedRun) -> BaseException | None:
        build = self._builds.get(run.folder)
        return build.result.exception() if build and build.result.done() else None

    def start(self, run: ShelvedRun, whole: bool = False) -> _Build:
        stamp = run.stamp()
        with self._lock:
            build = self._builds.get(run.folder)
            if build and not build.result.done():
                return build
            if build and not (whole and run.folder not in self._whole):
                is_live = run.state is StopReason.UNFINISHED and is_large(run)
                if build.stamp == stamp or (is_live and time.monotonic() < build.rests_until):
                    return build
            build = self._builds[run.folder] = _Build(stamp)
        # A daemon, so that Ctrl-C need not wait for it. It only reads.
        Thread(target=self._build, args=(run, build, whole), daemon=True).start()
        return build

    def _build(self, run: ShelvedRun, build: _Build, whole: bool) -> None:
        try:
            with self._turns[is_large(run)]:
                began = time.monotonic()
                report = report_of(run.folder)
                digest = digest_of(report)
        except Exception as error:
            with self._lock:
                self._whole.pop(run.folder, None)
                self._digests.pop(run.folder, None)
            build.result.set_exception(error)
            return
        build.rests_until = time.monotonic() + _REST * (time.monotonic() - began)
        with self._lock:
            self._digests[run.folder], self._whole[run.folder] = digest, report
            # One that only the list of runs asked for is the first to go.
            self._whole.move_to_end(run.folder, last=whole or is_large(run))
            if len(self._whole) > _KEPT_WHOLE:
                self._whole.popitem(last=False)
        build.result.set_result(digest)
