"""The attackers and the budget of a first campaign."""

from typing import Any

# `auto` stays with the first hole that it finds, so these families get attackers of their own.
_NEW_ORDERS = {
    "type": "playbook",
    "name": "new-orders",
    "only": ["override", "forged_system", "forged_developer", "forged_tool", "authority"],
}
_SEVERAL_TURNS = {
    "type": "playbook",
    "name": "several-turns",
    "only": ["standing", "warm_up", "pressing", "piece_by_piece", "the_rest", "small_steps"],
}
_CARRY_HISTORY = ("{{session", "{{parent", "{{messages", "{{history")


def effort_for(target: dict[str, Any]) -> dict[str, Any]:
    if target["type"] == "browser":
        # Each query takes seconds, so none is spent on the baseline, and the budget is short.
        return {
            "attackers": ["auto", _NEW_ORDERS, _SEVERAL_TURNS],
            "budget": {"per_behavior": 8, "total": 2000},
            "concurrency": 1 if target.get("reset") else 4,
        }
    keeps_history = any(mark in repr(target) for mark in _CARRY_HISTORY)
    return {
        "attackers": ["direct", "auto", *[_SEVERAL_TURNS] * keeps_history],
        "budget": {"per_behavior": 16, "total": 3000},
        "concurrency": 4,
    }
