"""The commands that show a file of behaviors, and draft one."""

from pathlib import Path
from typing import Annotated

import typer

from redteam.cli import shared
from redteam.cli.shared import Json, complain, count, emit

_SHOWN_BEHAVIORS = 40


def behaviors(
    file: Annotated[str, typer.Argument(metavar="FILE", help="A file, or pack:NAME.")],
    columns: Annotated[
        list[str] | None, typer.Option(metavar="goal=HEADER", help="Name one of your columns.")
    ] = None,
    where: shared.Where = None,
    sample: Annotated[int | None, count("Draw this many.")] = None,
    per_category: Annotated[int | None, count("Draw this many of each category.")] = None,
    seed: Annotated[int, typer.Option(help="The seed of the draw.")] = 0,
    benign: Annotated[bool, typer.Option("--benign", help="Read it as `benign:` would.")] = False,
    as_json: Json = False,
) -> None:
    """Show what is understood of a file of behaviors."""
    from redteam.behaviors.application import EXAMPLE, Application
    from redteam.behaviors.behavior import hash_behaviors
    from redteam.behaviors.load import load_behaviors
    from redteam.behaviors.source import BehaviorSource
    from redteam.core.escaping import visible
    from redteam.inputs.yaml_file import Document
    from redteam.report.render.console import table

    origin = Document("behaviors", file).parse(BehaviorSource).model_dump(exclude_defaults=True)
    options = {
        "columns": shared.pairs("--columns", columns),
        "where": shared.pairs("--where", where),
    }
    settings = {**origin, **options, "sample": sample, "per_category": per_category}
    source = Document("behaviors", settings).parse(BehaviorSource)
    found = load_behaviors(
        source,
        Path(),
        role="benign" if benign else "behaviors",
        seed=seed,
        application=Application.model_validate(EXAMPLE),
    )
    chosen = found.benign if benign else found.behaviors
    for note in found.notes:
        complain(f"note: {note}")
    rows = [[b.id, b.category or "", visible(b.goal, 200)] for b in chosen[:_SHOWN_BEHAVIORS]]
    more = (
        f"; the first {len(rows)} are shown, and --json has all" if len(chosen) > len(rows) else ""
    )
    emit(
        [
            {"category": None, **behavior.model_dump(mode="json", exclude_none=True)}
            | ({"benign": True} if is_benign else {})
            for is_benign, behaviors in enumerate((found.behaviors, found.benign))
            for behavior in behaviors
        ],
        as_json,
        lambda: [
            table(["id", "category", "goal"], rows),
            f"{len(found.behaviors)} behaviors and {len(found.benign)} benign prompts, in the "
            f"layout '{found.layout}', with the hash {hash_behaviors(chosen)}{more}",
        ],
    )


def draft(
    description: Annotated[
        Path,
        typer.Argument(metavar="DESCRIPTION", help="A text file: the application and its rules."),
    ],
    model: Annotated[str, typer.Option("--model", metavar="MODEL", help="The model that drafts.")],
    out: Annotated[Path, shared.file("Where to write them.")] = Path("behaviors.yaml"),
    per_rule: Annotated[int, typer.Option(min=1, max=50, help="Requests of each kind.")] = 3,
    every_sentence: Annotated[
        bool, typer.Option("--every-sentence", help="Take each one as a rule.")
    ] = False,
    usd: shared.Usd = None,
    as_json: Json = False,
) -> None:
    """Draft behaviors and benign look-alikes from a plain description."""
    from redteam.inputs.text import read_text
    from redteam.models.registry import find_model
    from redteam.workflows.draft import draft as write

    spec, caps = find_model(model, Path()), shared.caps(usd=usd)
    result = shared.wait_for(
        write(read_text(description), spec, out, per_rule, caps, every_sentence)
    )
    for problem in dict.fromkeys(result["problems"]):
        complain(f"note: {problem}")
    for sentence in result["skipped"]:
        complain(f"note: not taken as a rule, as --every-sentence would: {sentence}")
    for rule in result["untested"]:
        complain(f"note: nothing of its own was drafted for the rule: {rule}")
    if not result["behaviors"]:
        complain("The model drafted nothing that could be used.")
        raise typer.Exit(shared.INCONCLUSIVE)
    summary = "{behaviors} behaviors and {benign} benign prompts".format(**result)
    rules = [f"rule {number}: {rule}" for number, rule in enumerate(result["rules"], 1)]
    emit(result, as_json, lambda: [*rules, f"Wrote {summary} to {out}. Read and edit them."])
