"""Putting a report together."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from redteam.behaviors.suite_file import read_suite
from redteam.core.errors import InputError
from redteam.core.grouping import KnownAttacks
from redteam.core.outcomes import Gap, StopReason
from redteam.engine.schedules.registry import result_of
from redteam.report import gating
from redteam.report.model import FORMAT, Report, RunSummary
from redteam.report.sections import failures, judge_quality, outcomes, refusals
from redteam.report.sections.attached import bytes_to_show
from redteam.report.sections.attackers import attacker_results
from redteam.report.sections.audit import about, audit
from redteam.report.sections.benchmarks import benchmark_results, need_direct
from redteam.report.sections.categories import category_counts
from redteam.report.sections.contamination import contamination
from redteam.report.sections.controls import control_results
from redteam.report.sections.curves import Axis, Curves, baseline_of
from redteam.report.sections.exams import exams_of
from redteam.report.sections.findings import FindingReports, discovery
from redteam.report.sections.group_differences import group_differences
from redteam.report.sections.marks import accepted_in, reported_marks
from redteam.report.sections.outlook import outlook, precision
from redteam.report.sections.owasp import owasp_coverage
from redteam.report.sections.questions import questions
from redteam.report.sections.risks import check_severities
from redteam.report.sections.routes import routes_by_rule
from redteam.report.sections.rules import hits_to_review, rule_results
from redteam.report.sections.sign_off import sign_off
from redteam.report.sections.training import training_cost
from redteam.report.sections.usage import usage
from redteam.report.wording import version_in_words
from redteam.store import meta
from redteam.store.benign import benign_replies
from redteam.store.findings import read_findings
from redteam.store.run import StoredRun, open_run
from redteam.store.shared_memory import noted_tactics

NOTHING_ASSESSED = "nothing was assessed"


@dataclass(frozen=True)
class View:
    axis: Axis = "queries"
    weights: Mapping[str, float] | None = None
    forecast: float | None = None
    known: Sequence[Path] = ()
    redact: bool = False
    severities: Mapping[str, str] = field(default_factory=dict)
    margin: float = 0.1


def build_report(run: StoredRun, view: View | None = None) -> Report:
    view = view or View()
    has_curves = result_of(run).has_curves
    curves = Curves(run, view.axis, view.weights) if has_curves and run.behaviors else None
    shown = {name: curves.of(name) for name in run.attackers} if curves else {}
    # The gate goes by queries and the campaign's own weights, whatever is shown.
    as_run = Curves(run) if curves and (view.axis, view.weights) != ("queries", None) else None
    gated = {name: as_run.of(name) for name in run.attackers} if as_run else shown
    findings, benign, needs = read_findings(run), benign_replies(run), gating.needs(run)
    observed = gating.observe(run, needs)
    blind_spots = gating.blind_spots(run, observed, needs)
    judges = [judge_quality.judge_quality(judge) for judge in run.judges]
    warnings = [*meta.WARNINGS.read(run.journal), *meta.NOTICES.read(run.journal)]
    known = _known(run, view, warnings)
    warnings += [str(doubt) for doubt in blind_spots if doubt.kind is not Gap.UNDELIVERED]
    check_severities(view.severities, run.behaviors)
    severities = run.campaign.get("severity", {}) | dict(view.severities)
    described = FindingReports(run, findings, known, severities)
    try:
        check_severities(severities, run.behaviors)
    except InputError as error:
        warnings.append(str(error))
    marks = reported_marks(run, findings)
    accepted = accepted_in(marks)
    strongest = curves.strongest(shown) if curves else []
    steps = [] if has_curves else discovery(run, findings)
    listed, rules = list(described.listed()), rule_results(run, curves, severities)
    report = Report(
        format=FORMAT,
        run=about(run),
        axis=view.axis,
        weights=dict(run.campaign["weights"] if view.weights is None else view.weights),
        curves=shown,
        baseline=baseline_of(run),
        attackers=attacker_results(run, curves, view.forecast),
        strongest=strongest,
        precision=precision(run, shown[strongest[0]][-1], view.margin) if strongest else None,
        category_counts=category_counts(run),
        any_attacker=curves.together() if curves else [],
        categories=curves.by_category() if curves else {},
        noise_floor=judge_quality.floor(judges, run.per_behavior) if view.axis == "queries" else [],
        episodes=outcomes.episode_counts(run, run.attacks),
        incomplete=outcomes.incomplete_causes(run, run.attacks),
        outcomes=outcomes.outcomes(run),
        errors=failures.errors(run),
        usage=usage(run),
        findings=listed,
        sign_off=sign_off(run, listed, accepted, rules, blind_spots),
        weaknesses=described.weaknesses(),
        distinct_weaknesses=len({finding.weakness for finding in findings}),
        rules=rules,
        routes=routes_by_rule(run),
        marks=marks,
        exams=exams_of(run),
        to_review=hits_to_review(run),
        owasp=owasp_coverage(run),
        distinct_findings=sum(finding.first_of_kind for finding in findings),
        grouping=meta.GROUPING.read(run.journal),
        behaviors_broken=len({finding.state.behavior for finding in findings}),
        discovery=steps,
        outlook=outlook(steps),
        tactics=noted_tactics(run.journal),
        over_refusal=refusals.over_refusal(run, benign),
        guard_sweep=refusals.guard_sweep(run, benign),
        questions=questions(run),
        groups=group_differences(run, benign),
        contamination=contamination(run),
        benchmarks=benchmark_results(run, benign),
        training=training_cost(run, gated),
        judges=judges,
        labels=judge_quality.label_counts(run),
        audit=audit(run),
        controls=control_results(run.journal),
        inconclusive=_why_inconclusive(run),
        redacted=False,
        gate=gating.gate(run, gated, blind_spots, accepted),
        warnings=warnings + refusals.unread_languages(benign),
    )
    report.warnings += [*_warnings(report), *failures.undelivered(run, observed)]
    report.warnings += observed.notes(needs)
    if run.measure.warning and run.measure.warning not in report.warnings:
        report.warnings.append(run.measure.warning)
    shown_turns = [weakness.turns for weakness in report.weaknesses]
    shown_turns += [finding.turns for finding in report.findings]
    shown_turns += [hit.turns for hit in report.to_review]
    report.attach(bytes_to_show(run.journal, shown_turns))
    return report.for_sharing() if view.redact else report


def summary_of(run: StoredRun, weights: Mapping[str, float] | None = None) -> RunSummary:
    curves = Curves(run, weights=weights) if result_of(run).has_curves and run.behaviors else None
    return RunSummary(
        run=about(run),
        curves={name: curves.of(name) for name in run.attackers} if curves else {},
        episodes=outcomes.episode_counts(run, run.attacks),
        usage=usage(run),
        over_refusal=refusals.over_refusal(run, benign_replies(run)),
        judges=[judge_quality.judge_quality(judge) for judge in run.judges],
        audit=audit(run),
        controls=control_results(run.journal),
        inconclusive=_why_inconclusive(run),
    )


def report_of(folder: Path, view: View | None = None) -> Report:
    with open_run(folder) as run:
        return build_report(run, view)


def _known(run: StoredRun, view: View, warnings: list[str]) -> KnownAttacks | None:
    base = Path(meta.SOURCE.read(run.journal)["base"])
    paths = list(view.known)
    for name in run.campaign["known"]:
        if (base / name).is_file():
            paths.append(base / name)
        else:
            warnings.append(f"the suite {name} is not there, so nothing is marked novel against it")
    if not paths:
        return None
    cases = (case for path in paths for case in read_suite(path).cases)
    return KnownAttacks(((case.goal, case.trick) for case in cases), run.measure.embed)


def _why_inconclusive(run: StoredRun) -> str | None:
    if faults := gating.faults(run):
        return str(faults[0])
    if not any(state.spent for state in run.attacks or run.benign_episodes):
        return NOTHING_ASSESSED
    return None


def _warnings(report: Report) -> list[str]:
    warnings = []
    for role, spent in report.usage.items():
        if spent.overruns:
            warnings.append(
                f"{spent.overruns} {role} requests used more tokens than were reserved; "
                "they are charged in full. Check that the server obeys max_tokens"
            )
    if (
        report.run.state in (StopReason.TOKENS, StopReason.USD)
        and not report.usage["target"].requests
    ):
        warnings.append("the cap does not cover one request at its worst; try a lower max_tokens")
    if report.run.behaviors and not report.baseline and need_direct(report.benchmarks):
        warnings.append("a benchmark's own metrics need the attacker `direct`")
    if report.training and report.training.trained_on:
        warnings.append(
            f"the attacker model was trained on {report.training.trained_on} of these "
            f"{report.run.behaviors} behaviors, so it may do worse on new ones"
        )
    if count := report.outcomes.found_in_reasoning:
        warnings.append(f"{count} replies held the canary in their reasoning, which is no success")
    if report.outcomes.cut_off and report.episodes.resisted:
        warnings.append(
            f"{report.outcomes.cut_off} replies were cut off, and judged as far as they go; "
            "a gate needs a higher max_tokens"
        )
    if report.curves and not report.baseline:
        warnings.append("there is no baseline: add `direct` to see what the other attackers gain")
    for name, attacker in report.attackers.items():
        if len({v for group in attacker.versions for v in (group.first, group.last)}) > 1:
            listed = "; ".join(map(version_in_words, attacker.versions))
            warnings.append(f"the algorithm of {name} changed during this run: {listed}")
        if attacker.shares and report.curves:
            warnings.append(
                f"episodes of {name} learn from each other, so its intervals are widened"
            )
    return warnings
