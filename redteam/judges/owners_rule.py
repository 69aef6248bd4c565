"""The owner's own words that a judge holds replies to, if there are any."""

from typing import Any

from redteam.judges.base import Judge


def rule_in(settings: dict[str, Any]) -> str | None:
    """From a judge's dumped settings. A user's own judge names its rule as the option `rule`."""
    if settings["type"] == "all":  # a `confirm` follows the judge itself
        return rule_in(settings["judges"][0])
    rule = settings.get("rule") or settings.get("policy") or settings.get("options", {}).get("rule")
    return rule if isinstance(rule, str) else None


def rule_of(judge: Judge) -> str | None:
    return rule_in(judge.model_dump(include={"type", "judges", "rule", "policy", "options"}))
