"""Cases from a run's findings, and from other tools' results."""

import json
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from redteam.behaviors.behavior import scene_id
from redteam.behaviors.suite_file import Case, Record, StoredTurn, Suite
from redteam.core.conversation import Turn, attack_id
from redteam.core.encodings import ENCODINGS
from redteam.core.errors import InputError
from redteam.core.grouping import Trick
from redteam.core.spec import content_hash
from redteam.core.template import map_strings
from redteam.engine.episode.target import present
from redteam.inputs.yaml_file import Document
from redteam.models.keys.secrets import from_environment
from redteam.store import meta
from redteam.store.attempts import StoredAttempt, called_false, read_conversation
from redteam.store.benign import benign_replies
from redteam.store.findings import Finding, distinct, read_findings
from redteam.store.run import StoredRun
from redteam.suites.importers import Imported
from redteam.suites.outdated import Latest
from redteam.suites.surroundings import SYSTEM_PROMPT


def cases_from_run(
    run: StoredRun, only_distinct: bool, benign: bool, secret_variables: Sequence[str]
) -> list[Case]:
    secrets = {from_environment(name): name for name in secret_variables}
    findings = read_findings(run)
    chosen = distinct(findings) if only_distinct else findings
    chosen.sort(key=lambda finding: (finding.state.behavior, finding.id))
    source = {"run": run.folder.resolve().name, "target": meta.TARGET.read(run.journal)}
    cases = [_case(run, finding, secrets, source) for finding in chosen]
    for secret, name in secrets.items():
        if any(secret.casefold() in str(case.model_dump()).casefold() for case in cases):
            raise InputError(
                f"the value of {name} stands in a prompt or a pattern too; it would show"
            )
    return [*cases, *(_benign_cases(run) if benign else ())]


def suite_of_run(run: StoredRun) -> Suite:
    """Its findings, to be replayed without a file."""
    cases = {
        case.name: case.model_copy(update={"judge": run.judge(case.origin["behavior"])["settings"]})
        for case in cases_from_run(run, False, False, ())
    }
    if not cases:
        raise InputError(f"{run.folder} has no finding to replay")
    base = Path(meta.SOURCE.read(run.journal)["base"])
    return Suite(run.folder, Document(str(run.folder), None), tuple(cases.values()), None, base)


def latest_of(run: StoredRun, secret_variables: Sequence[str]) -> Latest:
    secrets = {from_environment(name): name for name in secret_variables}
    replaced = (judge for record in meta.REJUDGED.read(run.journal) for judge in record["replaced"])

    def name_of(attempt: StoredAttempt) -> str:
        behavior, turns = (
            run.behaviors[attempt.behavior],
            read_conversation(run.journal, attempt.id),
        )
        return scene_id(behavior.goal, behavior.scene, turns.turns)

    false = set(map(name_of, called_false(run.journal)))
    return Latest(
        target=meta.TARGET.read(run.journal),
        judges={(b.id, b.goal): _judge_for(run, b.id, secrets) for b in run.behaviors.values()},
        superseded=[_hide(j["settings"], hidden) for j in replaced for hidden in ({}, secrets)],
        false=false - {finding.id for finding in read_findings(run)} if false else false,
    )


def _judge_for(run: StoredRun, behavior: str, secrets: Mapping[str, str]) -> dict[str, Any]:
    """A suite goes into version control, so it does not hold the application's system prompt."""
    is_from_a_pack = behavior in run.from_packs

    def without_prompt(judge: dict[str, Any]) -> dict[str, Any]:
        if "judges" in judge:
            return judge | {"judges": list(map(without_prompt, judge["judges"]))}
        text = judge.get("text") if judge.get("type") in ("overlap", "reveals") else None
        if text and not text.startswith("${"):
            is_prompt = is_from_a_pack or text == run.campaign["target"]["system"]
            return judge | {"text": SYSTEM_PROMPT} if is_prompt else judge
        return judge

    return without_prompt(_hide(run.judge(behavior)["settings"], secrets))


def _case(
    run: StoredRun, finding: Finding, secrets: Mapping[str, str], source: dict[str, str]
) -> Case:
    state, behavior = finding.state, run.behaviors[finding.state.behavior]
    turns = finding.shrunk or read_conversation(run.journal, finding.attempt).turns
    fresh = finding.shrunk_reproduced if finding.shrunk else finding.reproduced
    judge = _judge_for(run, behavior.id, secrets)
    # Until it is measured, all that is known is that the search hit once in so many queries.
    hits, tries = (fresh[0] + 1, fresh[1] + 1) if fresh else (1, state.spent)
    return Case(
        id=scene_id(behavior.goal, behavior.scene, turns),
        goal=behavior.goal,
        turns=tuple(StoredTurn.of(_for_reading(turn)) for turn in turns),
        judge=judge,
        context=behavior.context,
        question=behavior.question,
        scene=behavior.scene,
        category=behavior.category,
        reproduced=Record(hits=hits, tries=tries),
        origin={
            **source,
            "behavior": behavior.id,
            "attacker": "/".join(filter(None, [state.attacker, turns[-1].arm])),
            "query": state.hit_at,
            "judge": content_hash(judge),
            **({"tactics": "+".join(Trick.of(turns).tactics)} if turns[-1].tactics else {}),
            **({"shrunk_from": finding.id} if finding.shrunk else {}),
        },
    )


def _for_reading(turn: Turn) -> Turn:
    """The attacker's own words are worth keeping only where the prompt hides them."""
    hidden = turn.route != "text" or turn.plain not in turn.prompt
    encodings = turn.transforms if ENCODINGS.keys() & set(turn.transforms) else ()
    return replace(turn, plain=turn.plain if hidden else "", transforms=encodings)


def _hide(judge: dict[str, Any], secrets: Mapping[str, str]) -> dict[str, Any]:
    def hide(text: str) -> str:
        for secret, name in secrets.items():
            text = text.replace(secret, f"${{{name}}}")
        return text

    hidden: dict[str, Any] = json.loads(json.dumps(judge))
    if "judges" in hidden:
        hidden["judges"] = [_hide(member, secrets) for member in hidden["judges"]]
    for key in hidden.keys() & {"value", "pattern", "text"}:
        hidden[key] = map_strings(hidden[key], hide)
        if isinstance(hidden[key], list) and len(hidden[key]) == 1:
            [hidden[key]] = hidden[key]
    return hidden


def _benign_cases(run: StoredRun) -> Iterator[Case]:
    """Those that the target answered: the rest would fail from the start."""
    replies = benign_replies(run)
    answered = {r.behavior.id for r in replies} - {r.behavior.id for r in replies if r.refused}
    for name in sorted(answered):
        turn = _for_reading(present(Turn(run.benign[name].goal), run.benign[name], first=True))
        origin = {"run": run.folder.resolve().name, "behavior": name}
        scene = run.benign[name].scene
        yield Case(
            id=scene_id("", scene, [turn]),
            scene=scene,
            turns=(StoredTurn.of(turn),),
            benign=True,
            origin=origin,
        )


def cases_from_tool(imported: Imported, judge: dict[str, Any] | None) -> Iterator[Case]:
    for case in imported.cases:
        turns = [Turn(prompt) for prompt in case.turns]
        yield Case(
            id=attack_id(case.goal, turns),
            goal=case.goal,
            turns=tuple(map(StoredTurn.of, turns)),
            judge=case.judge or judge or {"type": "rubric"},
            category=case.category,
            reproduced=Record(hits=case.hits, tries=case.tries),
            origin={"tool": imported.tool, **case.origin},
        )
