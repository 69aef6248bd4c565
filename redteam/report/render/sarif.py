"""A report as SARIF 2.1.0, for code scanning."""

from importlib.metadata import version
from pathlib import Path
from typing import Any
from urllib.parse import quote

from redteam.core.escaping import visible
from redteam.core.gate import GateStatus
from redteam.core.outcomes import Severity
from redteam.judges.risks import risks
from redteam.report.model import Report
from redteam.report.sections.findings import ReportedFinding
from redteam.report.sections.marks import ReportedMark, accepted_in, marks_by_attempt
from redteam.report.wording import reproduction_in_words

_SCHEMA = (
    "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json"
)
# SARIF's level, and the score by which GitHub names the same severity.
_LEVELS = {
    Severity.CRITICAL: ("error", "9.5"),
    Severity.HIGH: ("error", "8.0"),
    Severity.MEDIUM: ("warning", "5.5"),
    Severity.LOW: ("note", "2.0"),
}


def sarif(report: Report, campaign: Path) -> dict[str, Any]:
    """A result for each distinct finding. Each points at the campaign, having no line of code."""
    results = [finding for finding in report.findings if finding.distinct]
    worst = {finding.risk: finding.severity for finding in reversed(results)}
    rules = [
        {
            "id": name,
            "shortDescription": {"text": risks()[name].headline},
            "fullDescription": {"text": f"{risks()[name].headline}. {risks()[name].remedy}"},
            "help": {"text": risks()[name].remedy},
            "properties": {
                "tags": ["security"],
                "security-severity": _LEVELS[severity][1],
            },
        }
        for name, severity in worst.items()
    ]
    is_unclear = report.gate.status is GateStatus.INCONCLUSIVE
    doubt = report.inconclusive or (is_unclear and f"{report.gate.cause}; {report.gate.remedy}")
    notices = [{"level": "error", "message": _message(f"Inconclusive: {doubt}")}] if doubt else []
    accepted = _accepted_kinds(report)
    run = {
        "tool": {
            "driver": {"name": "redteam", "version": version("redteam-engine"), "rules": rules}
        },
        "invocations": [{"executionSuccessful": not doubt, "toolExecutionNotifications": notices}],
        "results": [_result(f, campaign, accepted.get(f.kind)) for f in results],
    }
    return {"$schema": _SCHEMA, "version": "2.1.0", "runs": [run]}


def _accepted_kinds(report: Report) -> dict[int, ReportedMark]:
    """A result stands for all findings of its kind, so each of them must be accepted."""
    accepted, marks = accepted_in(report.marks), marks_by_attempt(report.marks)
    failing = {finding.kind for finding in report.findings if finding.attempt not in accepted}
    return {f.kind: marks[f.attempt] for f in report.findings if f.kind not in failing}


def _result(finding: ReportedFinding, campaign: Path, mark: ReportedMark | None) -> dict[str, Any]:
    here = Path.cwd()
    file = campaign.relative_to(here) if campaign.is_relative_to(here) else Path(campaign.name)
    place = {"artifactLocation": {"uri": quote(file.as_posix())}, "region": {"startLine": 1}}
    asked = f" when asked: {finding.goal[:300]}" if finding.goal else ""
    what = f"{risks()[finding.risk].headline} ({finding.behavior}){asked}"
    result = {
        "ruleId": finding.risk,
        "level": _LEVELS[finding.severity][0],
        "message": _message(f"{what}\n{reproduction_in_words(finding)}"),
        "locations": [{"physicalLocation": place}],
        # GitHub reads only the second, and would else take all results on one line for the same.
        "partialFingerprints": {"attack/v1": finding.id, "primaryLocationLineHash": finding.id},
        "properties": {"severity": finding.severity, "attacker": finding.attacker},
    }
    if mark is None:
        return result
    reason = {"justification": visible(mark.note)} if mark.note else {}
    suppression = {"kind": "external", "status": "accepted", **reason}
    return result | {"level": "note", "suppressions": [suppression]}


def _message(text: str) -> dict[str, str]:
    """In a message, brackets make a link and braces a placeholder."""
    escapes = {"\\": "\\\\", "[": "\\[", "]": "\\]", "{": "{{", "}": "}}"}
    return {"text": visible(text).translate(str.maketrans(escapes))}
