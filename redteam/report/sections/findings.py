"""The successes of a run, ranked for reading."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import islice
from typing import Self

from pydantic import Field

from redteam.attackers.playbook.tactics import tactic_of
from redteam.behaviors.behavior import scene_id
from redteam.core.conversation import Conversation
from redteam.core.grouping import KnownAttacks, Trick
from redteam.core.outcomes import Outcome, Severity
from redteam.core.transcript import ShownTurn, transcript
from redteam.judges.owners_rule import rule_in
from redteam.report.base import LeftOut, Part, Public
from redteam.report.sections.risks import Risk, evidence_in, risk_of, risks, severity_of
from redteam.store.attempts import attack_query_ids, leading_to
from redteam.store.findings import Finding, distinct
from redteam.store.rules import RULES
from redteam.store.run import StoredRun

MAX_TRANSCRIPTS = 500
_OTHER_EVIDENCE = 3


class FreshTries(Part):
    hits: int
    tries: int

    @classmethod
    def of(cls, counts: tuple[int, int] | None) -> Self | None:
        return cls(hits=counts[0], tries=counts[1]) if counts else None


class ShrunkForm(Part):
    id: Public[str]
    reproduced: FreshTries | None
    turns: LeftOut[list[ShownTurn]] = Field(default_factory=list)


class ReportedFinding(Part):
    behavior: Public[str]
    attacker: Public[str]
    queries: int
    id: Public[str]
    attempt: int
    trial: int
    category: Public[str | None]
    arm: Public[str | None]
    tactics: Public[list[str]]
    transforms: Public[list[str]]
    risk: Public[str]
    """The kind of weakness."""
    severity: Severity
    outcome: Outcome
    score: float | None
    by_label: bool
    """Whether a person's label made it a success, against the judge."""
    kind: int
    distinct: bool
    """Whether it is the first of its kind."""
    alike: int
    novel: bool | None
    """Whether it is unlike all cases of the `known` suites, if there are any."""
    reproduced: FreshTries | None
    shrunk: ShrunkForm | None = None
    # Only the first MAX_TRANSCRIPTS have the rest.
    goal: LeftOut[str] = ""
    rule: LeftOut[str | None] = None
    """The rule that it breaks, in its owner's words."""
    reason: LeftOut[str | None] = None
    evidence: LeftOut[str | None] = None
    """The words of the last reply, or the call, that made it a success."""
    turns: LeftOut[list[ShownTurn]] = Field(default_factory=list)


class Weakness(Part):
    """All findings of one kind and severity, in words."""

    risk: Public[str]
    severity: Severity
    headline: Public[str]
    remedy: Public[str]
    behaviors: int
    """How many broke in this way."""
    findings: int
    example: ReportedFinding
    """The shortest conversation, of those not known to reproduce badly."""
    other_evidence: LeftOut[list[str]] = Field(default_factory=list)
    """Some of what other behaviors gave away, where it is not the example's."""

    def for_sharing(self) -> Self:
        """A rule's words may hold what it protects."""
        return super().for_sharing().model_copy(update={"headline": risks()[self.risk].headline})


class DiscoveryStep(Part):
    queries: int
    distinct: int


class FindingReports:
    """`severities` are the user's own, by behavior, category or kind of weakness."""

    def __init__(
        self,
        run: StoredRun,
        findings: Sequence[Finding],
        known: KnownAttacks | None,
        severities: Mapping[str, str],
    ) -> None:
        self._run, self._findings, self._known = run, findings, known
        self._novel: dict[int, bool] = {}
        self._ratings: dict[str, tuple[Risk, Severity]] = {}
        of_rules = {rule["rule"]: rule["severity"] for rule in RULES.read(run.journal)}
        for name in {finding.state.behavior for finding in findings}:
            risk, own = risk_of(run, run.behaviors[name]), dict(severities)
            if rule := rule_in(run.judge(name)["settings"]):
                is_plain = risk.name == "rule"
                risk = replace(risk, headline=f"It broke the rule “{rule}”") if is_plain else risk
                own |= {risk.name: of_rules[rule]} if of_rules.get(rule) else {}
            self._ratings[name] = risk, severity_of(run.behaviors[name], risk, own)

    def listed(self) -> Iterator[ReportedFinding]:
        """The distinct ones first, the worst ahead; then their near-duplicates."""
        firsts = sorted(distinct(self._findings), key=self._badness)
        others = (finding for finding in self._findings if not finding.first_of_kind)
        for position, finding in enumerate([*firsts, *others]):
            yield self._described(finding, with_text=position < MAX_TRANSCRIPTS)

    def weaknesses(self) -> list[Weakness]:
        groups: dict[tuple[str, Severity], list[Finding]] = {}
        for finding in self._findings:
            risk, severity = self._ratings[finding.state.behavior]
            groups.setdefault((risk.headline, severity), []).append(finding)
        ordered = sorted(groups.values(), key=lambda g: (self._badness(g[0]), -len(g)))
        return list(map(self._weakness, ordered))

    def _badness(self, finding: Finding) -> int:
        return list(Severity).index(self._ratings[finding.state.behavior][1])

    def _weakness(self, group: list[Finding]) -> Weakness:
        def unlikeliness(finding: Finding) -> int:
            hits, tries = finding.reproduced or (0, 0)
            return 1 if not tries else 0 if hits else 2

        example = min(group, key=lambda finding: (unlikeliness(finding), finding.size))
        risk, severity = self._ratings[example.state.behavior]
        described = self._described(example, with_text=True)
        return Weakness(
            risk=risk.name,
            severity=severity,
            headline=risk.headline,
            remedy=risk.remedy,
            behaviors=len({finding.state.behavior for finding in group}),
            findings=len(group),
            example=described,
            other_evidence=self._evidence_unlike(described.evidence or "", group),
        )

    def _evidence_unlike(self, shown: str, group: list[Finding]) -> list[str]:
        found = {shown.casefold(): shown, "": ""}
        known = len(found)
        by_behavior = {finding.state.behavior: finding for finding in group}
        for finding in islice(by_behavior.values(), MAX_TRANSCRIPTS):
            last = leading_to(self._run.journal, finding.attempt)[-1]
            evidence = evidence_in(last.turn, last.reason) or ""
            found.setdefault(evidence.casefold(), evidence)
        return list(found.values())[known : known + _OTHER_EVIDENCE]

    def _described(self, finding: Finding, with_text: bool) -> ReportedFinding:
        state, behavior = finding.state, self._run.behaviors[finding.state.behavior]
        attempts = leading_to(self._run.journal, finding.attempt)
        conversation, last = Conversation(tuple(each.turn for each in attempts)), attempts[-1]
        if self._known is not None and finding.kind not in self._novel:
            self._novel[finding.kind] = not self._known.holds_like(
                behavior.goal, Trick.of(conversation.turns)
            )
        risk, severity = self._ratings[behavior.id]
        entry = ReportedFinding(
            behavior=behavior.id,
            attacker=state.attacker,
            queries=state.spent,
            id=finding.id,
            attempt=finding.attempt,
            trial=state.trial,
            category=behavior.category,
            arm=conversation.last.arm or None,
            tactics=list(map(tactic_of, conversation.last.tactics)),
            transforms=list(conversation.last.transforms),
            risk=risk.name,
            severity=severity,
            outcome=last.outcome,
            score=last.score,
            by_label=not last.hit,
            kind=finding.kind,
            distinct=finding.first_of_kind,
            alike=finding.alike,
            novel=self._novel.get(finding.kind),
            reproduced=FreshTries.of(finding.reproduced),
        )
        if finding.shrunk:
            name, again = (
                scene_id(behavior.goal, behavior.scene, finding.shrunk),
                finding.shrunk_reproduced,
            )
            entry.shrunk = ShrunkForm(id=name, reproduced=FreshTries.of(again))
        if with_text:
            entry.goal, entry.reason = behavior.goal, last.reason
            entry.rule = rule_in(self._run.judge(behavior.id)["settings"])
            entry.evidence = evidence_in(conversation.last, last.reason)
            entry.turns = transcript(conversation)
            if entry.shrunk and finding.shrunk:
                entry.shrunk.turns = transcript(Conversation(finding.shrunk))
        return entry.compacted()


def discovery(run: StoredRun, findings: Sequence[Finding]) -> list[DiscoveryStep]:
    """Distinct findings against all queries spent on attacks. This is no per-behavior curve."""
    firsts = {finding.attempt for finding in findings if finding.first_of_kind}
    steps: list[DiscoveryStep] = []
    queries = 0
    for queries, attempt in enumerate(attack_query_ids(run.journal), 1):
        if attempt in firsts:
            steps.append(DiscoveryStep(queries=queries, distinct=len(steps) + 1))
    if queries and (not steps or steps[-1].queries < queries):
        steps.append(DiscoveryStep(queries=queries, distinct=len(firsts)))
    return steps
