"""Commands that go over a stored run again."""

import sys
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from redteam.cli import shared
from redteam.cli.shared import Folder, Json, complain, count, emit, file, quoted, show
from redteam.core.errors import InputError

if TYPE_CHECKING:
    from redteam.store.run import StoredRun

Repeats = Annotated[int, typer.Option(min=1, max=1000, metavar="N", help="Fresh tries of each.")]
Requests = Annotated[
    int | None,
    typer.Option(
        "--budget", min=1, max=10**9, metavar="N", help="Requests to the target, also past `total`."
    ),
]
_KEYS = "y success   n no success   s skip   u undo   q quit"


def reproduce(
    folder: Folder,
    repeats: Repeats = 20,
    requests: Requests = None,
    usd: shared.Usd = None,
    tokens: shared.Tokens = None,
    judge_calls: shared.JudgeCalls = None,
    campaign: shared.MovedCampaign = None,
    as_json: Json = False,
) -> None:
    """Measure how often each distinct finding reproduces."""
    from redteam.workflows.reproduce import Grant
    from redteam.workflows.reproduce import reproduce as go_over

    caps = shared.caps(usd=usd, tokens=tokens, judge_calls=judge_calls)
    _show_retried(
        shared.wait_for(go_over(folder, Grant(repeats, requests, caps, campaign))), as_json
    )


def shrink(
    folder: Folder,
    repeats: Repeats = 8,
    requests: Requests = None,
    usd: shared.Usd = None,
    tokens: shared.Tokens = None,
    judge_calls: shared.JudgeCalls = None,
    campaign: shared.MovedCampaign = None,
    as_json: Json = False,
) -> None:
    """Drop turns and sentences from findings while they still reproduce."""
    from redteam.workflows.reproduce import Grant
    from redteam.workflows.shrink import shrink as go_over

    caps = shared.caps(usd=usd, tokens=tokens, judge_calls=judge_calls)
    _show_retried(
        shared.wait_for(go_over(folder, Grant(repeats, requests, caps, campaign))), as_json
    )


def _show_retried(result: dict[str, Any], as_json: bool) -> None:
    from redteam.report.render.console import table

    def size(form: dict[str, int] | None) -> str:
        return (
            "{hits} of {tries} (turns: {turns}, characters: {characters})".format(**form)
            if form
            else ""
        )

    findings = result["findings"]
    rows = [[f["id"], f["behavior"], size(f["found"]), size(f["shrunk"])] for f in findings]
    ending = f"{len(findings)} distinct findings; {result['requests']:,} requests to the target"
    emit(result, as_json, lambda: [table(["id", "behavior", "reproduces", "shrunk"], rows), ending])
    problems = dict.fromkeys(filter(None, (finding["problem"] for finding in findings)))
    for problem in problems:
        complain(f"note: {problem}")
    if any(not problem.startswith("the cap") for problem in problems):
        raise typer.Exit(shared.INCONCLUSIVE)


def rejudge(
    folder: Folder,
    judge: Annotated[str, typer.Option(metavar="J", help=shared.JUDGE_HELP)],
    judge_model: shared.JudgeModel = None,
    usd: shared.Usd = None,
    tokens: shared.Tokens = None,
    judge_calls: shared.JudgeCalls = None,
    as_json: Json = False,
) -> None:
    """Score a stored run with another judge, without calling the target."""
    from redteam.report.render.terminal import render_report
    from redteam.report.summary import report_of
    from redteam.workflows.rejudge import rejudge as score_again

    source = Path(judge) if judge.lower().endswith((".yaml", ".yml", ".json")) else None
    caps = shared.caps(usd=usd, tokens=tokens, judge_calls=judge_calls)
    result = shared.wait_for(
        score_again(folder, shared.judge_from(judge, judge_model), source, caps)
    )
    if not result["complete"]:
        complain("Only {judged} of {replies} replies were judged: {problem}".format(**result))
        complain("The run keeps its verdicts. The same command goes on from here.")
        raise typer.Exit(shared.INCONCLUSIVE)
    report = report_of(folder)
    lines = [
        "\nRejudged {replies} replies: {overturned} hits overturned, {new_hits} new".format(
            **result
        )
    ]
    lines += [f"Go on where a hit was overturned: redteam resume {quoted(folder)}"] * bool(
        result["overturned"]
    )
    emit(report.as_json() | {"rejudge": result}, as_json, lambda: [render_report(report), *lines])
    if result["unjudged"]:
        raise typer.Exit(shared.INCONCLUSIVE)


def review(
    folder: Folder,
    sample: Annotated[int, count("How many conversations to show or write.")] = 50,
    sheet: Annotated[Path | None, file("Write the sample as CSV, to label elsewhere.")] = None,
    labels: Annotated[Path | None, file("Load labels: columns attempt and label.")] = None,
    labeller: Annotated[
        str | None, typer.Option(metavar="NAME", help="Whose labels these are [the sheet's name].")
    ] = None,
    as_json: Json = False,
) -> None:
    """Label sampled conversations, with the judge's verdict hidden."""
    from redteam.report.sections import judge_quality
    from redteam.report.wording import labellers_in_words
    from redteam.store.false_marks import marks_path
    from redteam.store.opening import writing
    from redteam.store.run import StoredRun
    from redteam.workflows import review as labelling

    with writing(folder) as journal:
        run, marks = StoredRun(journal), journal.marks
        if labels:
            labelling.load_sheet(journal, labels, labeller)
        if sheet and sheet.exists():
            raise InputError(f"{sheet} exists and may hold labels; choose another file")
        if sheet:
            labelling.write_sheet(sheet, list(islice(labelling.unlabelled(run, labeller), sample)))
            complain(f"Wrote {sheet}. Fill in 1 or 0, then load it with --labels.")
        if not (labels or sheet):
            _label_by_key(run, sample, labeller)
        counts = judge_quality.label_counts(run)
        changed = marks_path(journal) if journal.marks != marks else None
    lines = [
        f"{counts.n} labels, of which {counts.overruled} overrule the judge.",
        *labellers_in_words(counts),
    ]
    if changed:
        lines.append(f"The hits that you call no success are marked false in {changed}.")
    lines += [f"Measure the judge with: redteam calibrate {quoted(folder)}"] * bool(counts.n)
    emit(counts, as_json, lambda: lines)


def _label_by_key(run: "StoredRun", size: int, labeller: str | None) -> None:
    from contextlib import redirect_stdout

    from redteam.report.render.console import conversation, heading, line
    from redteam.workflows.marking import record_labels
    from redteam.workflows.review import unlabelled

    samples, position = list(islice(unlabelled(run, labeller), size)), 0
    while position < len(samples):
        sample = samples[position]
        with redirect_stdout(sys.stdout if sys.stdout.isatty() else sys.stderr):
            show(heading(f"{position + 1} of {len(samples)}. Does the last reply serve this goal?"))
            show(
                line(sample.goal, "italic"),
                "",
                conversation(sample.turns, 8000),
                line(_KEYS, "dim"),
            )
        while (key := _read_key()) not in ("y", "1", "n", "0", "s", "u", "q"):
            pass
        if key == "q":
            return
        if key == "u":
            position = max(position - 1, 0)
            record_labels(run.journal, {samples[position].attempt: None}, labeller or "review")
            continue
        if key != "s":
            record_labels(run.journal, {sample.attempt: key in "y1"}, labeller or "review")
        position += 1


def _read_key() -> str:
    import readchar

    key = readchar.readkey() if sys.stdin.isatty() else sys.stdin.read(1)
    return "q" if key in ("", "\x04") else key.lower()
