"""What `--dry-run` prints."""

from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any

from redteam.cli.shared import emit

if TYPE_CHECKING:
    from rich.console import RenderableType

    from redteam.campaign.plan import Plan


def show_costs(plans: "Plan | dict[str, Plan]", like: Path | None, as_json: bool) -> None:
    from redteam.workflows.likely_cost import run_to_go_by

    if not isinstance(plans, dict):
        costs = _costs(plans, like)
        return emit(costs, as_json, lambda: _render(costs))
    each = {name: _costs(plan, like and run_to_go_by(like, name)) for name, plan in plans.items()}
    parts = (part for name, costs in each.items() for part in (f"\n{name}", *_render(costs)))
    shared = "The caps hold for all targets together; each is shown as if it had them alone."
    return emit({"targets": each}, as_json, lambda: [shared, *parts])


def _costs(plan: "Plan", like: Path | None) -> dict[str, Any]:
    from redteam.workflows.likely_cost import likely_cost
    from redteam.workflows.preflight import worst_case

    return worst_case(plan) | {"likely": likely_cost(plan, like) if like else None}


def _dollars(usd: float | None) -> str:
    return "no price" if usd is None else f"{usd:,.4f}"


def render_roles(worst: dict[str, Any]) -> "Iterator[RenderableType]":
    from redteam.report.render.console import table

    if worst["roles"]:
        rows = [
            [role, r["model"], f"{r['requests']:,}", f"{r['with_retries']:,}", _dollars(r["usd"])]
            for role, r in worst["roles"].items()
        ]
        yield table(["role", "model", "requests", "if all are retried", "USD"], rows)
    yield f"Worst-case cost in USD, without retries: {_dollars(worst['usd'])}. Nothing was sent."


def _render(worst: dict[str, Any]) -> "Iterator[RenderableType]":
    yield f"Caps: {', '.join(f'{name} {value}' for name, value in worst['caps'].items())}"
    if worst["roles"]:
        yield f"At most {worst['queries']:,} queries, if nothing breaks."
    yield from render_roles(worst)
    if likely := worst["likely"]:
        requests = ", ".join(f"{r['requests']:,} {role}" for role, r in likely["roles"].items())
        usd = _dollars(likely["usd"])
        yield (
            f"Likely, going by {likely['like']}: {likely['queries']:,} queries; "
            f"requests: {requests}; USD: {usd}."
        )
        if unknown := likely["not_in_the_earlier_run"]:
            yield f"The earlier run did not have {', '.join(unknown)}, so that part is a guess."
    else:
        yield "For the likely cost, run a small pilot and name it with --like DIR."
