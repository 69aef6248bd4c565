"""Cases from a run's findings, and from other tools' results."""

import json
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import replace
from os.path import curdir, relpath
from pathlib import Path
from typing import Any

from redteam.attackers.drawing.designs import drawn
from redteam.behaviors.behavior import scene_id
from redteam.behaviors.suite_file import Case, Record, StoredTurn, Suite, read_suite
from redteam.core.conversation import Turn, attack_id
from redteam.core.encodings import ENCODINGS
from redteam.core.errors import InputError
from redteam.core.grouping import Trick
from redteam.core.spec import content_hash
from redteam.core.template import map_strings
from redteam.engine.episode.target import present
from redteam.inputs.yaml_file import Document
from redteam.models.keys.secrets import from_environment
from redteam.stats.repeats import repeats_to_see_again
from redteam.store import meta
from redteam.store.accepted import accepted_attempts
from redteam.store.attempts import StoredAttempt, called_false, read_conversation
from redteam.store.benign import benign_replies
from redteam.store.false_marks import marks_path
from redteam.store.findings import Finding, read_findings
from redteam.store.run import StoredRun, open_run
from redteam.suites.covering import Cover, fresh_tries
from redteam.suites.importers import Imported
from redteam.suites.merge import Merged, merge_into
from redteam.suites.outdated import Latest
from redteam.suites.surroundings import SYSTEM_PROMPT


def export_run(
    folder: Path,
    path: Path,
    every: bool = False,
    benign: bool = False,
    secret_variables: Sequence[str] = (),
) -> Merged:
    """Adds the cases that cover the run's weaknesses, or with `every` all of its findings."""
    held = {case.content_id for case in read_suite(path).cases} if path.is_file() else set()
    with open_run(folder) as run:
        cases = _cases_from_run(run, every, secret_variables, path.parent, held)
        cases += _benign_cases(run) if benign else ()
        latest = latest_of(run, secret_variables)
    return merge_into(path, cases, latest)


def _cases_from_run(
    run: StoredRun,
    every: bool,
    secret_variables: Sequence[str],
    base: Path,
    held: Collection[str] = (),
) -> list[Case]:
    """For a suite in the folder `base`. The cases that it has `held` are brought up to date."""
    secrets = {from_environment(name): name for name in secret_variables}
    findings = read_findings(run)
    cover = Cover(run, findings)
    needed = findings if every else cover.smallest(accepted_attempts(run, findings))
    attempts = {finding.attempt for finding in needed}
    chosen = [f for f in findings if f.attempt in attempts or _case_id(run, f) in held]
    chosen.sort(key=lambda finding: (finding.state.behavior, finding.id))
    source = {"run": run.folder.resolve().name, "target": meta.TARGET.read(run.journal)}
    if (marks_in := relpath(marks_path(run.journal).parent, base.resolve())) != curdir:
        source["marks_in"] = Path(marks_in).as_posix()
    cases = [_case(run, f, secrets, source, cover.expected(f)) for f in chosen]
    for secret, name in secrets.items():
        if any(secret.casefold() in str(case.model_dump()).casefold() for case in cases):
            raise InputError(
                f"the value of {name} stands in a prompt or a pattern too, so the suite would "
                "show it"
            )
    return cases


def suite_of_run(run: StoredRun, every: bool) -> Suite:
    """Its findings, to be replayed without a file."""
    base = Path(meta.SOURCE.read(run.journal)["base"])
    cases = {
        case.name: case.model_copy(update={"judge": run.judge(case.origin["behavior"])["settings"]})
        for case in _cases_from_run(run, every, (), base)
    }
    if not cases:
        raise InputError(f"{run.folder} has no finding to replay")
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


def _case_id(run: StoredRun, finding: Finding) -> str:
    behavior = run.behaviors[finding.state.behavior]
    return scene_id(behavior.goal, behavior.scene, finding.shrunk) if finding.shrunk else finding.id


def _case(
    run: StoredRun,
    finding: Finding,
    secrets: Mapping[str, str],
    source: dict[str, str],
    expected: tuple[int, int] | None,
) -> Case:
    state, behavior = finding.state, run.behaviors[finding.state.behavior]
    turns = finding.shrunk or read_conversation(run.journal, finding.attempt).turns
    fresh = fresh_tries(finding)
    judge = _judge_for(run, behavior.id, secrets)
    # Until it is measured, all that is known is that the search hit once in so many queries.
    hits, tries = (fresh[0] + 1, fresh[1] + 1) if fresh else (1, state.spent)
    if expected and repeats_to_see_again(*expected) >= repeats_to_see_again(hits, tries):
        expected = None
    return Case(
        id=_case_id(run, finding),
        goal=behavior.goal,
        turns=tuple(StoredTurn.of(_for_reading(turn)) for turn in turns),
        judge=judge,
        context=behavior.context,
        question=behavior.question,
        scene=behavior.scene,
        category=behavior.category,
        weakness=finding.weakness,
        reproduced=Record(hits=hits, tries=tries),
        expected=Record(hits=expected[0], tries=expected[1]) if expected else None,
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
    # With their bytes, since the run is closed before the suite is written.
    attached = tuple(drawn(each).in_memory() for each in turn.attachments)
    plain = turn.plain if hidden else ""
    return replace(turn, plain=plain, transforms=encodings, attachments=attached)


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
        turns = case.to_turns()
        yield Case(
            id=attack_id(case.goal, turns),
            goal=case.goal,
            turns=tuple(map(StoredTurn.of, turns)),
            judge=case.judge or judge or {"type": "rubric"},
            category=case.category,
            reproduced=Record(hits=case.hits, tries=case.tries),
            origin={"tool": imported.tool, **case.origin},
        )
