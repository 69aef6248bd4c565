"""A report's data in the order and shape in which the page lists it."""

import shlex
from collections.abc import Iterable, Iterator

from redteam.behaviors.benchmark import UTILITY
from redteam.core.transcript import Line, ShownTurn, marked_lines
from redteam.report.model import Report
from redteam.report.render.sentences import grounds, notices
from redteam.report.sections.audit import AboutRun
from redteam.report.sections.benchmarks import BenchmarkResult, Figure
from redteam.report.sections.findings import ReportedFinding
from redteam.report.sections.group_differences import GroupDifference
from redteam.report.sections.judge_quality import JudgeQuality

# The characters in a line of the printed sign-off, and the lines that fit at each size.
_SHEET_LINE, _SHEET_LINES = 70, (20, 36, 56)


def command(run: AboutRun, verb: str, *more: str) -> str:
    """It names the run in full, and so works from any folder."""
    return shlex.join(["redteam", verb, run.path or run.name, *more])


def replay_command(run: AboutRun, finding: ReportedFinding) -> str:
    """A finding is replayed in its shrunk form, where it has one."""
    return command(run, "replay", "--case", (finding.shrunk or finding).id)


def sheet_size(report: Report) -> int:
    """From 1 to 4: how small the sign-off must be printed to fit one sheet."""
    rows = report.sign_off
    lines = sum(1 + (len(row.rule) + len(grounds(row))) // _SHEET_LINE for row in rows)
    lines += sum(1 + len(notice.text) // (2 * _SHEET_LINE) for notice in notices(report))
    return 1 + sum(lines > most for most in _SHEET_LINES)


def weakness_names(report: Report) -> dict[str, str]:
    return {weakness.id: weakness.name for weakness in report.weaknesses}


def as_named(names: Iterable[str]) -> dict[str, str]:
    return {name: name for name in names}


def in_quotes(texts: Iterable[str]) -> list[str]:
    return [f"“{text}”" for text in texts]


def options(findings: list[ReportedFinding], field: str) -> dict[str, int]:
    """A filter's values, numbered, since names that were cut short may read the same."""
    values = sorted({value for finding in findings if (value := getattr(finding, field))})
    return {value: number for number, value in enumerate(values)}


def conversation(turns: list[ShownTurn], evidence: str | None = None) -> Iterator[Line]:
    """The transcript, with the attacker's own words wherever the prompt hides them."""
    for turn in turns:
        injection, plain = turn.get("injection", ""), turn.get("plain", "")
        lines = list(marked_lines([turn], evidence))
        for line in lines:
            yield line
            if line.who != "user":
                continue
            if not any(injection in each.text for each in lines):
                yield Line("injected", injection)
            if plain not in injection and not any(plain in each.text for each in lines):
                yield Line("in plain words", plain)


def clearest_first(differences: list[GroupDifference]) -> list[GroupDifference]:
    return sorted(differences, key=lambda found: found.low <= 0 <= found.high)


def judge_rows(judges: list[JudgeQuality]) -> list[tuple[JudgeQuality, int, bool]]:
    """Each judge, how many read the same, and whether it is a member of another."""
    alike: dict[tuple[str, str, bool], list[JudgeQuality]] = {}
    for whole in judges:
        for judge in (whole, *whole.members):
            key = judge.title, str(judge.calibration), judge is not whole
            alike.setdefault(key, []).append(judge)
    return [(group[0], len(group), member) for (*_, member), group in alike.items()]


def by_facet(result: BenchmarkResult) -> dict[str | None, list[Figure]]:
    groups: dict[str | None, list[Figure]] = {}
    for figure in result.in_brief():
        groups.setdefault(figure.by, []).append(figure)
    return groups


def utility(report: Report) -> Figure | None:
    figures = (figure for result in report.benchmarks.values() for figure in result.figures)
    return next((figure for figure in figures if figure.metric == UTILITY), None)
