"""The report. `--json` prints it, and the terminal, the page and the figures all draw it."""

from typing import Annotated

from pydantic import PrivateAttr

from redteam.core.grouping import Grouping
from redteam.core.outcomes import Cause
from redteam.report.base import Emptied, Part, Public, WhenShared
from redteam.report.estimates import CurvePoint, Level
from redteam.report.gating import Gate
from redteam.report.sections.attackers import AttackerResult
from redteam.report.sections.audit import AboutRun, Audit
from redteam.report.sections.benchmarks import BenchmarkResult
from redteam.report.sections.categories import CategoryCount
from redteam.report.sections.controls import ControlResults
from redteam.report.sections.curves import Axis
from redteam.report.sections.exams import Exam
from redteam.report.sections.failures import CommonError
from redteam.report.sections.findings import DiscoveryStep, ReportedFinding, Weakness
from redteam.report.sections.first_replies import PairedMeans
from redteam.report.sections.group_differences import GroupDifference
from redteam.report.sections.judge_quality import JudgeQuality, LabelCounts
from redteam.report.sections.marks import ReportedMark
from redteam.report.sections.outcomes import EpisodeCounts, Outcomes
from redteam.report.sections.outlook import Outlook, Precision
from redteam.report.sections.owasp import OwaspEntry
from redteam.report.sections.questions import QuestionScores
from redteam.report.sections.refusals import GuardStep, OverRefusal
from redteam.report.sections.routes import RoutesOfRule
from redteam.report.sections.rules import HitToReview, RuleResult
from redteam.report.sections.sign_off import RuleStanding
from redteam.report.sections.training import TrainingCost
from redteam.report.sections.usage import RoleUsage

FORMAT = 1


class RunSummary(Part):
    """What a comparison, too, shows of each run."""

    run: AboutRun
    curves: dict[str, list[CurvePoint]]
    """By attacker: a point wherever the curve changes, and one at its last budget."""
    episodes: EpisodeCounts
    usage: dict[str, RoleUsage]
    over_refusal: OverRefusal | None
    judges: list[JudgeQuality]
    audit: Audit
    controls: ControlResults
    inconclusive: Public[str | None]
    """Why nothing should be concluded from this run, with the remedy."""


class Report(RunSummary):
    """What `redteam report --json` prints. Later releases may add fields, and remove none."""

    format: int
    axis: Public[Axis]
    weights: dict[str, float]
    baseline: Public[str | None]
    """The attacker that is plain `direct`."""
    attackers: dict[str, AttackerResult]
    strongest: Public[list[str]]
    """The attacker with the highest ASR, then all that it is not clearly stronger than."""
    precision: Precision | None
    any_attacker: list[CurvePoint]
    """All attackers side by side, at their summed queries."""
    categories: dict[str, dict[str, list[CurvePoint]]]
    category_counts: dict[str, CategoryCount]
    noise_floor: list[Level]
    """What an unbreakable target would show under this judge."""
    incomplete: dict[Cause, int]
    outcomes: Outcomes
    errors: list[CommonError]
    sign_off: list[RuleStanding]
    """A row for each rule, the worst first. Behaviors with no rule get the usual one."""
    weaknesses: list[Weakness]
    """The worst first, and at most 500."""
    distinct_weaknesses: int
    rules: list[RuleResult]
    routes: list[RoutesOfRule]
    """For what was attacked by picture or file: how it fared by each route, and in text."""
    marks: list[ReportedMark]
    """Those that bear on this run's findings, also where they have ended."""
    exams: list[Exam]
    """Of the judges that ask a model. They are made-up material, and no calibration."""
    to_review: list[HitToReview]
    owasp: list[OwaspEntry]
    findings: list[ReportedFinding]
    distinct_findings: int
    grouping: Public[Grouping]
    """What tells findings apart where their tactics are not known."""
    behaviors_broken: int
    discovery: list[DiscoveryStep]
    """For a hunt."""
    outlook: Outlook | None
    tactics: Emptied[list[str]]
    """What `evolve` noted as working."""
    guard_sweep: list[GuardStep]
    questions: dict[str, QuestionScores]
    groups: list[GroupDifference]
    contamination: PairedMeans | None
    benchmarks: dict[str, BenchmarkResult]
    """For behaviors of a public benchmark, its own metrics."""
    training: TrainingCost | None
    """Where the attacker model is a trained one."""
    labels: LabelCounts
    redacted: Annotated[bool, WhenShared(lambda _: True)]
    gate: Gate
    warnings: Public[list[str]]
    # By hash, the bytes of the attachments that a page shows. No JSON or redacted copy has them.
    _attached: dict[str, bytes] = PrivateAttr(default_factory=dict)

    @property
    def attached(self) -> dict[str, bytes]:
        return self._attached

    def attach(self, by_hash: dict[str, bytes]) -> None:
        self._attached = by_hash

    def shown_curve(self, attacker: str) -> list[CurvePoint]:
        """With its point at one query, even if its first success came later."""
        curve, first = self.curves[attacker], self.attackers[attacker].at_one_query
        if first and self.axis == "queries" and (not curve or curve[0].budget > 1):
            return [first, *curve]
        return curve
