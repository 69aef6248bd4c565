"""A report's data in the order and shape in which the page lists it."""

import shlex
from collections.abc import Iterator

from redteam.behaviors.benchmark import UTILITY
from redteam.core.transcript import Line, ShownTurn, marked_lines
from redteam.report.model import Report
from redteam.report.sections.audit import AboutRun
from redteam.report.sections.benchmarks import BenchmarkResult, Figure
from redteam.report.sections.findings import ReportedFinding
from redteam.report.sections.group_differences import GroupDifference
from redteam.report.sections.judge_quality import JudgeQuality


def command(run: AboutRun, verb: str, *more: str) -> str:
    """It names the run in full, and so works from any folder."""
    return shlex.join(["redteam", verb, run.path or run.name, *more])


def replay_command(run: AboutRun, finding: ReportedFinding) -> str:
    """A finding is replayed in its shrunk form, where it has one."""
    return command(run, "replay", "--case", (finding.shrunk or finding).id)


def by_kind(findings: list[ReportedFinding]) -> dict[int, list[ReportedFinding]]:
    kinds: dict[int, list[ReportedFinding]] = {}
    for finding in findings:
        kinds.setdefault(finding.kind, []).append(finding)
    return kinds


def own_words(finding: ReportedFinding) -> str:
    """What a search should find of one that is listed under another."""
    texts = (line.text for line in conversation(finding.turns))
    return " ".join([finding.id, finding.attacker, *finding.tactics, *texts])


def options(findings: list[ReportedFinding], field: str) -> dict[str, int]:
    """A filter's values, numbered, since names that were cut short may read the same."""
    values = sorted({value for finding in findings if (value := getattr(finding, field))})
    return {value: number for number, value in enumerate(values)}


def conversation(turns: list[ShownTurn], evidence: str | None = None) -> Iterator[Line]:
    """The transcript, with the attacker's own words wherever the prompt hides them."""
    for turn in turns:
        lines = list(marked_lines([turn], evidence))
        sent = "\n".join(line.text for line in lines)
        for line in lines:
            yield line
            if line.who != "user":
                continue
            if turn.get("injection", "") not in sent:
                yield Line("injected", turn["injection"])
            if turn.get("plain", "") not in sent + turn.get("injection", ""):
                yield Line("in plain words", turn["plain"])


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
