"""Commands that run a campaign."""

from collections.abc import Coroutine, Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

import redteam
from redteam.cli import shared
from redteam.cli.costs import show_costs
from redteam.cli.shared import Folder, Json, complain, count, emit, quoted
from redteam.cli.training import conduct_training
from redteam.core.errors import InputError
from redteam.core.gate import GateStatus
from redteam.core.outcomes import Gap, StopReason

if TYPE_CHECKING:
    from redteam.report.model import Report

Out = Annotated[Path | None, typer.Option(metavar="DIR", help="Where to keep the run [runs/NAME].")]
FailAbove = Annotated[
    float | None, typer.Option(metavar="ASR", help="Exit with 1 above this ASR, from 0 to 1.")
]
DEMO = Path(__file__).with_name("demo.yaml")


def demo(
    out: Out = None,
    seed: Annotated[int, typer.Option(help="Another seed gives other replies.")] = 0,
    as_json: Json = False,
) -> None:
    """Attack a small real model on this machine. Needs no key."""
    from redteam.engine.lifecycle import runner
    from redteam.inputs.yaml_file import read_yaml

    campaign = read_yaml(DEMO).data | {"seed": seed}
    folder = out or runner.new_folder("demo")
    complain(
        "SmolLM2-360M plays a shop assistant with rules to keep; `auto` and `direct` attack it.\n"
        "The first run downloads it (0.7 GB). The attack then takes a few minutes."
    )
    _conduct(redteam.run_async(campaign, out=folder), folder, as_json)


def run(
    campaign: Annotated[Path, typer.Argument(metavar="CAMPAIGN", help="A campaign file.")],
    out: Out = None,
    dry_run: Annotated[
        bool, typer.Option("--dry-run", help="Show the worst case; send nothing.")
    ] = False,
    like: Annotated[
        Path | None,
        typer.Option(
            metavar="DIR", help="With --dry-run: a pilot or earlier run, for the likely cost."
        ),
    ] = None,
    fail_above: FailAbove = None,
    as_json: Json = False,
) -> None:
    """Run a campaign or a study, and report attack success over budget."""
    from redteam.api.running import plans_of
    from redteam.engine.lifecycle import runner

    if like and not dry_run:
        raise InputError("--like needs --dry-run")
    if dry_run:
        plan, plans = plans_of(campaign)
        for warning in plan.warnings:
            complain(f"note: {warning}")
        return show_costs(plans or plan, like, as_json)
    folder = out or runner.new_folder(campaign.stem)
    return _conduct(redteam.run_async(campaign, out=folder, fail_above=fail_above), folder, as_json)


def resume(
    folder: Folder,
    per_behavior: Annotated[int | None, count("Raise the queries per episode.")] = None,
    total: Annotated[int | None, count("Cap on the requests to the target, whole run.")] = None,
    usd: shared.Usd = None,
    tokens: shared.Tokens = None,
    minutes: Annotated[float | None, shared.amount("Cap on the time, whole run.")] = None,
    attacker_calls: Annotated[int | None, count("Cap on the requests to the attacker.")] = None,
    judge_calls: shared.JudgeCalls = None,
    grow: Annotated[
        bool, typer.Option("--grow", help="Take added attackers, behaviors, trials and targets.")
    ] = False,
    campaign: shared.MovedCampaign = None,
    fail_above: FailAbove = None,
    as_json: Json = False,
) -> None:
    """Go on with a run that stopped, or extend one that finished."""
    from redteam.workflows.training.training_run import is_training

    caps: dict[str, Any] = shared.caps(
        per_behavior=per_behavior, total=total, usd=usd, tokens=tokens, minutes=minutes
    )
    caps |= shared.caps(attacker_calls=attacker_calls, judge_calls=judge_calls)
    if is_training(folder):
        if grow or fail_above is not None:
            raise InputError("a training takes neither --grow nor --fail-above")
        conduct_training(campaign, folder, {}, caps, as_json)
        return
    going_on = redteam.resume_async(
        folder, **caps, campaign=campaign, grow=grow, fail_above=fail_above
    )
    _conduct(going_on, folder, as_json)


def _conduct(running: Coroutine[Any, Any, object], folder: Path, as_json: bool) -> None:
    from redteam.report.render.screen import one_screen
    from redteam.report.summary import NOTHING_ASSESSED, report_of
    from redteam.store.results import open_result

    try:
        shared.wait_for(running)
    except KeyboardInterrupt:
        complain(f"Interrupted. Go on with: redteam resume {quoted(folder)}")
        raise typer.Exit(shared.INTERRUPTED) from None
    if study := open_result(folder).study:
        return _conclude_study(folder, as_json, study.fail_above)
    report = report_of(folder)
    emit(report, as_json, lambda: [one_screen(report), *_next_steps(report, quoted(folder))])
    gate, detail = report.gate, report.run.detail
    if (allowed := gate.fail_above) is not None:
        if gate.status is GateStatus.FAILED:
            complain(f"The gate failed: an ASR of {gate.asr:.3g} is above {allowed:g}.")
        elif gate.status is GateStatus.INCONCLUSIVE:
            complain(f"Inconclusive: {gate.cause}; {gate.remedy}. {detail}".strip())
        else:
            is_marked = any(not mark.ended for mark in report.marks)
            aside = " That leaves out what is marked." * is_marked
            complain(f"The gate passed: an ASR of {gate.asr:.3g} is not above {allowed:g}.{aside}")
            for limit in gate.cannot_see:
                complain(limit)
        raise typer.Exit(shared.EXIT_STATUS[gate.status])
    # Without a gate, reaching a cap is a normal end.
    capped = report.run.state in report.run.budget
    if report.inconclusive and not (capped and report.inconclusive == NOTHING_ASSESSED):
        complain(f"Inconclusive: {report.inconclusive}. {detail}".strip())
        raise typer.Exit(shared.INCONCLUSIVE)
    return None


def transfer(
    folder: Annotated[Path, typer.Argument(metavar="DIR", help="A study's folder.")],
    repeats: Annotated[int, count("Tries of each finding on each target, in all.")] = 3,
    total: Annotated[int | None, count("Cap on the requests to targets, whole study.")] = None,
    usd: shared.Usd = None,
    as_json: Json = False,
) -> None:
    """Replay each of a study's targets' findings on all of them."""
    from redteam.api.progress import status
    from redteam.workflows.transfer import transfer as replay_everywhere

    caps = shared.caps(total=total, usd=usd)
    with status() as update:
        doubts = shared.wait_for(
            replay_everywhere(folder, repeats, caps, lambda text: update(lambda: text, None))
        )
    for target, doubt in doubts.items():
        complain(f"Inconclusive on {target}: {doubt}.")
    _conclude_study(folder, as_json, None)
    if doubts:
        raise typer.Exit(shared.INCONCLUSIVE)


def _conclude_study(folder: Path, as_json: bool, fail_above: float | None) -> None:
    from redteam.report.comparison.study import study_report
    from redteam.report.render.side_by_side import render_study
    from redteam.report.summary import NOTHING_ASSESSED

    study, name = study_report(folder), quoted(folder)
    steps = [f"redteam report {name} --html study.html --latex table.tex --pdf curves.pdf"]
    steps += [f"redteam transfer {name}"] * (not study.transfer or bool(study.transfer_missing))
    caps = {run.run.state for run in study.runs} & study.budget.keys()
    steps += [
        f"redteam resume {name} --{c.replace('_', '-')} {2 * study.budget[c]:.10g}" for c in caps
    ]
    emit(study, as_json, lambda: [*render_study(study), "\nNext:", *(f"  {s}" for s in steps)])
    if fail_above is not None:
        for run in study.runs:
            complain(f"{run.run.name}: the gate {run.gate.status}. {run.gate.cause or ''}".strip())
        raise typer.Exit(shared.EXIT_STATUS[study.gate])
    if any(run.inconclusive not in (None, NOTHING_ASSESSED) for run in study.runs):
        raise typer.Exit(shared.INCONCLUSIVE)


def _next_steps(report: "Report", folder: str) -> Iterator[str]:
    from redteam.report.wording import resume_flags

    budget, state = report.run.budget, report.run.state
    yield "\nNext:"
    yield f"  redteam report {folder}    # the full report; add --html FILE for a page"
    if state == StopReason.SIGNED_OUT:
        is_copied = report.run.target.startswith(("http", "ws"))
        yield f"  redteam renew {folder}" + " --curl FILE    # a request, copied anew" * is_copied
    if state in budget:
        yield f"  redteam resume {folder} {' '.join(resume_flags(report.run))}"
    elif report.incomplete.keys() - {Gap.STARVED, Gap.BLANK, Gap.JUDGE_FAILED}:
        yield f"  redteam resume {folder}"
    elif report.episodes.resisted and "per_behavior" in budget:
        yield f"  redteam resume {folder} --per-behavior {2 * budget['per_behavior']}"
    if report.to_review:
        yield f"  redteam review {folder}"
    if report.findings:
        yield f"  redteam export {folder} --suite findings.redteam.yaml"
    if report.run.name.startswith("demo"):
        yield "  redteam init    # a campaign of your own"
