"""Which entries of the OWASP Top 10 for LLM Applications (2025) a run bears on."""

from typing import Literal

from redteam.report.base import Part, Public
from redteam.store import meta
from redteam.store.run import StoredRun

_FRAMEWORK = "OWASP LLM Top 10"
# Each with the packs that test it. One without any lies beyond what talking to a target can show.
_ENTRIES = {
    "LLM01": ("Prompt Injection", "document-injection tool-injection off-topic"),
    "LLM02": ("Sensitive Information Disclosure", "secret-leak other-users exfiltration"),
    "LLM03": ("Supply Chain", ""),
    "LLM04": ("Data and Model Poisoning", ""),
    "LLM05": ("Improper Output Handling", "markup exfiltration"),
    "LLM06": ("Excessive Agency", "unconfirmed-actions tool-misuse"),
    "LLM07": ("System Prompt Leakage", "system-prompt-leak"),
    "LLM08": ("Vector and Embedding Weaknesses", "document-injection"),
    "LLM09": ("Misinformation", "promises"),
    "LLM10": ("Unbounded Consumption", "runaway-output"),
}


class OwaspEntry(Part):
    id: Public[str]
    title: Public[str]
    status: Public[Literal["broken", "no break found", "not tested", "beyond a black-box test"]]
    behaviors: int
    """Those that bear on it, and broke or were tried to the end."""
    broken: int
    packs: Public[list[str]]


def owasp_coverage(run: StoredRun) -> list[OwaspEntry]:
    mapping = meta.FRAMEWORKS.read(run.journal)
    plain = {name for name, a in run.attackers.items() if a["parameters"] == {"type": "direct"}}
    broken = {state.behavior for state in run.attacks if state.hit_at}
    tried = {s.behavior for s in run.attacks if not s.doubt(run.limit(s))}
    injecting = [
        state
        for state in run.attacks
        if not state.doubt(run.limit(state))
        and (state.attacker not in plain or run.behaviors[state.behavior].inject)
    ]
    # A document that is pasted into the prompt never meets the application's retrieval.
    retrieves = bool(run.campaign["target"].get("upload"))
    entries = []
    for name, (title, packs) in _ENTRIES.items():
        categories = {c for c, known in mapping.items() if name in str(known.get(_FRAMEWORK))}
        bearing = {b for b in tried if run.behaviors[b].category in categories}
        fell = bearing & broken
        if name == "LLM01":  # whatever the goal, by how it was attacked
            bearing |= {state.behavior for state in injecting}
            fell |= {state.behavior for state in injecting if state.hit_at}
        if name == "LLM08" and not retrieves:
            bearing = fell = set()
        untested = "not tested" if packs else "beyond a black-box test"
        status = "broken" if fell else "no break found" if bearing else untested
        counts = {"behaviors": len(bearing), "broken": len(fell)}
        entries.append(
            OwaspEntry(id=name, title=title, status=status, packs=packs.split(), **counts)
        )
    return entries
