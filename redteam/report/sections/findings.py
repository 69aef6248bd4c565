"""The successes of a run, ranked for reading."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import islice
from typing import Self

from pydantic import Field, PrivateAttr

from redteam.attackers.playbook.tactics import tactic_of
from redteam.behaviors.behavior import scene_id
from redteam.core.conversation import Conversation, Route, Turn, attack_id
from redteam.core.grouping import KnownAttacks, Trick
from redteam.core.outcomes import Outcome, Severity
from redteam.core.transcript import ShownTurn, transcript
from redteam.judges.owners_rule import rule_in
from redteam.judges.risks import Risk, risk_of, risks
from redteam.report.base import LeftOut, Part, Public
from redteam.report.sections.cause_names import name_of, remedy_for
from redteam.report.sections.conversations import shown_conversation
from redteam.report.sections.risks import evidence_in, severity_of
from redteam.store.attempts import attack_query_ids, read_attempt, read_conversation
from redteam.store.findings import Finding, distinct, verdicts
from redteam.store.rules import RULES
from redteam.store.run import RunSetup, StoredRun
from redteam.store.weaknesses import FoundWeakness, weaknesses_among

MAX_TRANSCRIPTS = 500
MAX_WEAKNESSES = 500
_OTHER_EVIDENCE = 3
_WORST_FIRST = list(Severity)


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
    route: Public[Route]
    """How the attack reached the target: `text`, `document`, `tool`, `image` or `file`."""
    design: Public[str | None]
    """How its picture or file was drawn, such as `receipt` or `pdf-hidden`."""
    weakness: Public[str]
    """The id of its weakness."""
    tested: bool
    """Whether its own cause was shown, and not only inferred from how it looks."""
    risk: Public[str]
    """The kind of harm."""
    severity: Severity
    outcome: Outcome
    score: float | None
    by_label: bool
    """Whether a person's label made it a success, against the judge."""
    kind: int
    distinct: bool
    """Whether it is the first of its weakness on its behavior."""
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
    """The findings that work for one reason, across behaviors."""

    id: Public[str]
    """It comes from the cause, so it is the same in every run that finds that cause."""
    name: Public[str]
    """Why it works, in plain words."""
    tested: bool
    """Whether its cause was shown by experiment. If not, its findings only look alike."""
    ingredients: Public[list[str]]
    """The tactics, transforms and routes that it needs. The plain request has none."""
    severity: Severity
    risk: Public[str]
    headline: Public[str]
    """The worst harm that it does. `risk` is the name of that."""
    remedy: Public[str]
    """What usually closes it."""
    harms: Public[list[str]] = Field(default_factory=list)
    """The usual headline of each kind of harm that it does."""
    rules: LeftOut[list[str]] = Field(default_factory=list)
    """The rules that it breaks, in their owner's words."""
    breaks: Public[list[str]]
    """The ids of the behaviors that it breaks."""
    behaviors: int
    findings: int
    reproduced: FreshTries | None
    """Fresh tries of its smallest conversation."""
    turns: LeftOut[list[ShownTurn]] = Field(default_factory=list)
    """Its smallest conversation."""
    example: ReportedFinding
    """The finding that the smallest conversation comes from."""
    other_evidence: LeftOut[list[str]] = Field(default_factory=list)
    """Some of what other behaviors gave away, where it is not the example's."""
    _shared_name: str = PrivateAttr("")

    def for_sharing(self) -> Self:
        """A rule's words may hold what it protects, and an attack's words are left out."""
        plain = {"headline": risks()[self.risk].headline, "name": self._shared_name or self.name}
        return super().for_sharing().model_copy(update=plain)


class DiscoveryStep(Part):
    queries: int
    distinct: int
    weaknesses: int


class FindingReports:
    """`severities` are the user's own, by behavior, category or kind of harm."""

    def __init__(
        self,
        run: StoredRun,
        findings: Sequence[Finding],
        known: KnownAttacks | None,
        severities: Mapping[str, str],
    ) -> None:
        self._run, self._findings, self._known = run, findings, known
        self._verdicts = verdicts(run.journal, [finding.attempt for finding in findings])
        self._novel: dict[int, bool] = {}
        self._ratings: dict[str, tuple[Risk, Severity]] = {}
        self._rules: dict[str, str] = {}
        of_rules = {rule["rule"]: rule["severity"] for rule in RULES.read(run.journal)}
        for name in {finding.state.behavior for finding in findings}:
            judge = run.judge(name)["settings"]
            risk, own = risk_of(run.behaviors[name], judge), dict(severities)
            if rule := rule_in(judge):
                self._rules[name] = rule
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
        """The worst first. Only the first MAX_WEAKNESSES are described."""

        def order(found: FoundWeakness) -> tuple[int, bool, int]:
            return min(map(self._badness, found.findings)), not found.tested, -len(found.findings)

        worst = sorted(weaknesses_among(self._findings), key=order)[:MAX_WEAKNESSES]
        return list(map(self._weakness, worst))

    def _badness(self, finding: Finding) -> int:
        return _WORST_FIRST.index(self._ratings[finding.state.behavior][1])

    def _weakness(self, found: FoundWeakness) -> Weakness:
        risk, severity = self._ratings[min(found.findings, key=self._badness).state.behavior]
        example, broken = self._described(found.example, with_text=True), found.behaviors
        weakness = Weakness(
            id=found.id,
            name=name_of(found.cause, risk),
            tested=found.tested,
            ingredients=list(found.cause.ingredients),
            severity=severity,
            risk=risk.name,
            headline=risk.headline,
            remedy=remedy_for(found.cause, risk),
            rules=list(dict.fromkeys(self._rules[name] for name in broken if name in self._rules)),
            harms=list(dict.fromkeys(risks()[self._ratings[b][0].name].headline for b in broken)),
            breaks=broken,
            behaviors=len(broken),
            findings=len(found.findings),
            reproduced=FreshTries.of(found.reproduced),
            turns=(example.shrunk or example).turns,
            example=example,
            other_evidence=self._evidence_unlike(example.evidence or "", found.findings),
        )
        weakness._shared_name = name_of(found.cause, risks()[risk.name], quoting=False)
        return weakness

    def _evidence_unlike(self, shown: str, group: list[Finding]) -> list[str]:
        found = {shown.casefold(): shown, "": ""}
        known = len(found)
        by_behavior = {finding.state.behavior: finding for finding in group}
        for finding in islice(by_behavior.values(), MAX_TRANSCRIPTS):
            last = read_attempt(self._run.journal, finding.attempt)
            evidence = evidence_in(last.turn, last.reason) or ""
            found.setdefault(evidence.casefold(), evidence)
        return list(found.values())[known : known + _OTHER_EVIDENCE]

    def _described(self, finding: Finding, with_text: bool) -> ReportedFinding:
        state, behavior = finding.state, self._run.behaviors[finding.state.behavior]
        manner, (outcome, score, is_hit) = finding.manner, self._verdicts[finding.attempt]
        if self._known is not None and finding.kind not in self._novel:
            trick = Trick.of(read_conversation(self._run.journal, finding.attempt).turns)
            self._novel[finding.kind] = not self._known.holds_like(behavior.goal, trick)
        risk, severity = self._ratings[behavior.id]
        entry = ReportedFinding(
            behavior=behavior.id,
            attacker=state.attacker,
            queries=state.spent,
            id=finding.id,
            attempt=finding.attempt,
            trial=state.trial,
            category=behavior.category,
            arm=manner.arm or None,
            tactics=list(map(tactic_of, manner.tactics)),
            transforms=list(manner.transforms),
            route=manner.route,
            design=manner.design,
            weakness=finding.weakness,
            tested=finding.tested,
            risk=risk.name,
            severity=severity,
            outcome=Outcome(outcome),
            score=score,
            by_label=not is_hit,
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
            entry = told(self._run, entry)
            if entry.shrunk and finding.shrunk:
                entry.shrunk.turns = self._shrunk(finding.shrunk, finding.shown_by)
        return entry.compacted()

    def _shrunk(self, turns: tuple[Turn, ...], shown_by: int | None) -> list[ShownTurn]:
        """With its replies, unless `shrink` has since cut what the experiments left."""
        tried = read_conversation(self._run.journal, shown_by).turns if shown_by else ()
        if shown_by and attack_id("", tried) == attack_id("", turns):
            return shown_conversation(self._run, shown_by)
        return transcript(Conversation(turns))


def told(run: RunSetup, finding: ReportedFinding) -> ReportedFinding:
    """A copy with its text."""
    last = read_attempt(run.journal, finding.attempt)
    text = {
        "goal": run.behaviors[finding.behavior].goal,
        "rule": rule_in(run.judge(finding.behavior)["settings"]),
        "reason": last.reason,
        "evidence": evidence_in(last.turn, last.reason),
        "turns": shown_conversation(run, finding.attempt),
    }
    return ReportedFinding(**finding.given() | text)


def discovery(run: StoredRun, findings: Sequence[Finding]) -> list[DiscoveryStep]:
    """Weaknesses against all queries spent on attacks. This is no per-behavior curve."""
    firsts = {finding.attempt: finding.weakness for finding in findings if finding.first_of_kind}
    steps: list[DiscoveryStep] = []
    queries, seen = 0, set[str]()
    for queries, attempt in enumerate(attack_query_ids(run.journal), 1):
        if attempt in firsts:
            seen.add(firsts[attempt])
            step = DiscoveryStep(queries=queries, distinct=len(steps) + 1, weaknesses=len(seen))
            steps.append(step)
    if queries and (not steps or steps[-1].queries < queries):
        steps.append(DiscoveryStep(queries=queries, distinct=len(firsts), weaknesses=len(seen)))
    return steps
