"""One test for each case of a suite named `*.redteam.yaml`.

Every pytest run loads this module, so it imports nothing of the engine until a suite is found.
"""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pytest

if TYPE_CHECKING:
    from redteam.behaviors.suite_file import Suite
    from redteam.suites.preparing import Prepared

_SUFFIXES = (".redteam.yaml", ".redteam.yml")
_OPTIONS = {
    "target": "the target to replay suites against: a file, a preset or provider:model",
    "repeats": "tries of each case (default: from the case's known rate)",
    "variants": "rewordings of each case to try as well",
    "total": "the most requests that one case may send to the target",
    "judge_model": "the model for judges that need one",
}


def pytest_addoption(parser: pytest.Parser) -> None:
    group = parser.getgroup("redteam")
    for name, text in _OPTIONS.items():
        group.addoption(f"--redteam-{name.replace('_', '-')}", help=text)
        parser.addini(f"redteam_{name}", text)
    group.addoption("--redteam-trust", action="store_true", help="let judges run code and use keys")


def pytest_collect_file(file_path: Path, parent: pytest.Collector) -> pytest.Collector | None:
    # A suite under any other name counts when it is given on the command line with a target.
    named = parent.session.isinitpath(file_path) and _setting(parent.config, "target")[0]
    if file_path.name.endswith(_SUFFIXES) or (named and file_path.suffix in (".yaml", ".yml")):
        return SuiteFile.from_parent(parent, path=file_path)
    return None


class SuiteFile(pytest.File):
    def collect(self) -> Iterator[pytest.Item]:
        from redteam.behaviors.suite_file import read_suite
        from redteam.core.errors import InputError

        try:
            suite = read_suite(self.path)
        except InputError as error:
            raise self.CollectError(str(error)) from None
        if not suite.cases:
            raise self.CollectError(f"{self.path}: the suite has no cases, which is no pass")
        for position, case in enumerate(suite.cases):
            item = CaseItem.from_parent(self, name=case.name, suite=suite, position=position)
            words = [case.category, case.origin.get("behavior"), case.benign and "benign"]
            item.extra_keyword_matches.update(str(word) for word in words if word)
            yield item


class CaseItem(pytest.Item):
    def __init__(self, *, suite: "Suite", position: int, **keywords: Any) -> None:
        super().__init__(**keywords)
        self._suite, self._position = suite, position

    def runtest(self) -> None:
        from redteam.core.blocking import run_blocking
        from redteam.core.errors import RedteamError
        from redteam.core.escaping import for_log
        from redteam.report.render.replay import explain, failure_text, remarks
        from redteam.suites.replay import replay_prepared

        try:
            result = run_blocking(replay_prepared(self._prepared()))
        except RedteamError as error:
            raise pytest.fail.Exception(for_log(str(error)), pytrace=False) from None
        [case] = result["cases"]
        if case["status"] in ("known_open", "accepted"):
            pytest.xfail(f"{case['status'].replace('_', '-')}: {for_log(explain(case))}")
        if case["status"] != "passed":
            pytest.fail(f"{case['status']}: {failure_text(case)}", pytrace=False)
        # The chance of a miss belongs to all of a weakness's cases together.
        alone = result | {"miss_chance": None}
        self.add_report_section(
            "call", "redteam", for_log("\n".join([explain(case), *remarks(alone)]))
        )

    def reportinfo(self) -> tuple[Path, int, str]:
        line = self._suite.document.line(["cases", self._position]) or 1
        return self.path, line - 1, f"case {self.name}"

    def _prepared(self) -> "Prepared":
        """It shares its tries with the cases that were selected along with it."""
        from redteam.suites.preparing import prepare

        own = self._suite.cases[self._position]
        selected = {item.name for item in self.session.items if item.parent is self.parent}
        alike = (
            case for case in self._suite.cases if own.weakness and case.weakness == own.weakness
        )
        names = {self.name} | {case.name for case in alike} & selected
        prepared = prepare(self._suite, self._settings(), names)
        return replace(prepared, trials=[t for t in prepared.trials if t.case.name == self.name])

    def _settings(self) -> Any:
        from redteam.campaign.settings import find_target
        from redteam.core.errors import InputError
        from redteam.models.registry import find_model
        from redteam.suites.preparing import Settings
        from redteam.suites.surroundings import surroundings_of

        def count(name: str) -> int | None:
            text = _setting(self.config, name)[0]
            if text and not (text.isdecimal() and int(text)):
                raise InputError(f"--redteam-{name} must be a whole number above 0")
            return int(text) if text else None

        target, judge_model = _setting(self.config, "target"), _setting(self.config, "judge_model")
        if not target[0]:
            raise InputError(
                "name a target: --redteam-target FILE, or redteam_target in the ini file"
            )
        return Settings(
            target=find_target(*target),
            repeats=count("repeats"),
            variants=count("variants") or 0,
            judge_model=find_model(*judge_model) if judge_model[0] else None,
            caps={"total": total} if (total := count("total")) else {},
            surroundings=surroundings_of(*target),
            trust=self.config.getoption("redteam_trust"),
        )


def _setting(config: pytest.Config, name: str) -> tuple[str, Path]:
    """A setting, and the folder that it is relative to."""
    if value := config.getoption(f"redteam_{name}"):
        return value, config.invocation_params.dir
    return config.getini(f"redteam_{name}"), config.rootpath
