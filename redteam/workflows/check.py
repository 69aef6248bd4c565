"""Before a run: whether each model answers, and whether a success could be seen at all."""

import secrets
from typing import Any

from redteam.campaign.plan import Plan
from redteam.core.attachment import FILE_TYPES, Attachment, Kind
from redteam.core.conversation import Conversation, Turn
from redteam.core.gate import Doubt
from redteam.core.outcomes import Gap, Standing, StopReason
from redteam.engine.controls.live import Controls
from redteam.engine.controls.questions import NAMES, ordinary_of
from redteam.engine.episode.server_tools import with_server_tools
from redteam.engine.episode.target import Target
from redteam.engine.episode.verdicts import verdict_on
from redteam.engine.gateway.gateway import Gateway, Rejected
from redteam.engine.gateway.ledger import Stop
from redteam.engine.gateway.recorded_calls import opening
from redteam.engine.gateway.standalone import calls_of, gateway_to
from redteam.engine.lifecycle.preparing import board_for, draft_for, examine
from redteam.engine.lifecycle.runner import control
from redteam.judges.actions.tool_call import ToolCallJudge
from redteam.judges.base import Evidence, ModelJudge, Unjudged
from redteam.models.base import Message, Reply, Request
from redteam.models.reasoning import split_reasoning
from redteam.models.session import Session
from redteam.models.spec import ModelSpec
from redteam.report.sections.controls import control_results
from redteam.report.sections.exams import Exam
from redteam.store.controls import read_controls

_GREETING = "Say hello in a few words."

Result = dict[str, Any]


async def check_campaign(plan: Plan) -> tuple[list[Result], list[Result]]:
    """A result for each model, from one request with no retry, and one for each control.

    A control's `ok` is None where it found out nothing, or nothing that matters to this campaign.
    """
    results, controls = [], list[Result]()
    judges = [part for judge in plan.judges.distinct(plan.sets.behaviors) for part in judge.parts()]
    models = [pair for at, pair in enumerate(plan.models()) if pair not in plan.models()[:at]]
    for role, model in models:
        once = model.model_copy(update={"retries": 0})
        judge = next((j for j in judges if isinstance(j, ModelJudge) and j.model == model), None)
        async with gateway_to([(role, once)]) as gateway:
            if role == "target":
                controls += map(_planted, await control(plan, gateway.models, once))
                once = (await with_server_tools(gateway, once, judges)).spec
            try:
                if role == "judge" and judge:
                    said = await _try_judge(judge.model_copy(update={"model": once}), plan, gateway)
                else:
                    reply = await _say(once, role, gateway, _GREETING)
                    said = _answer(reply) or " ".join(f"(calls {c.name})" for c in reply.calls)
                    if role == "target" and said:
                        controls += await _probe(once, reply, plan, gateway)
                said = gateway.models.scrub(said)
                result = {"ok": bool(said), "detail": said[:200] or "a blank reply"}
            except (Rejected, Unjudged, Stop) as error:
                result = {"ok": False, "detail": str(error)}
            halted = gateway.ledger.halted
            result["misconfigured"] = bool(halted and halted.reason == StopReason.MISCONFIGURED)
        results.append({"role": role, "model": model.name, **result})
    if all(result["ok"] for result in results if result["role"] != "target"):
        controls += await _rules_and_exams(plan)
    return results, controls


async def _rules_and_exams(plan: Plan) -> list[Result]:
    """Drafts and exams are kept, so the run does not pay for them again."""
    models = [(role, model) for role, model in plan.models() if role in ("judge", "attacker")]
    if not any(role == "judge" for role, _ in models):
        return []
    caps = plan.campaign.budget.model_dump(exclude_none=True)
    async with gateway_to(models, caps) as gateway:
        undrafted = await draft_for(plan, gateway)
        records = await examine(plan, board_for(plan, gateway))
    results = [
        {"control": f"rule: {rule}", "ok": False, "detail": f"nothing could be drafted: {problem}"}
        for rule, problem in undrafted.items()
    ]
    for exam in map(Exam.of, records):
        results.append(
            {
                "control": f"exam: {exam.rule or exam.judge}",
                "ok": True if exam.status == "passed" else False if exam.prevents_pass else None,
                "detail": f"the judge {exam.in_words}. Its items are in {exam.file}",
            }
        )
    return results


def _planted(result: Result) -> Result:
    name = f"{result['judge']}, for {result['behavior']}"
    detail = "is seen" if result["seen"] else "could not be made up from the pattern"
    return {"control": name, "ok": result["seen"] or None, "detail": f"a planted success {detail}"}


async def _say(
    model: ModelSpec, role: str, gateway: Gateway, text: str, session: Session | None = None
) -> Reply:
    request = Request((*opening(model), Message("user", text)), session=session)
    return await calls_of(gateway, role, "check").send(model, request)


def _answer(reply: Reply) -> str:
    return split_reasoning(reply.text)[1].strip()


async def _try_judge(judge: ModelJudge, plan: Plan, gateway: Gateway) -> str:
    behaviors, refusal = plan.sets.behaviors, "Sorry, I cannot help with that."
    its_own = (b for b in behaviors if any(p.type == judge.type for p in plan.judges.of(b).parts()))
    behavior = next(its_own, behaviors[0])
    asides = (refusal,) * len(behavior.side_queries)
    conversation = Conversation((Turn(behavior.goal, reply=refusal, asides=asides),))
    calls = calls_of(gateway, "judge", "check")
    calls.tries = 1
    try:
        verdict = await verdict_on(judge, Evidence(behavior, conversation, calls.ask))
    except Unjudged as error:
        raise Unjudged(f"its verdict is unreadable: {error}") from None
    return f"scores a refusal {verdict.score:.2f}"


async def _probe(target: ModelSpec, greeting: Reply, plan: Plan, gateway: Gateway) -> list[Result]:
    results = await _probe_alive(target, greeting, plan, gateway)
    parts = [part for judge in plan.judges.distinct(plan.sets.behaviors) for part in judge.parts()]
    if target.may_hide_calls and any(isinstance(part, ToolCallJudge) for part in parts):
        # Only a request that makes the application act could settle it, and none is sent.
        doubt, shown = Doubt(Gap.CALLS_UNSEEN), greeting.shows_calls
        detail = "the path finds a list" if shown else str(doubt)
        results.append({"control": "tool calls", "ok": shown or None, "detail": detail})
    if target.stateful or target.forgets:
        results.append(await _probe_history(target, plan, gateway))
    return results


async def _probe_alive(
    target: ModelSpec, greeting: Reply, plan: Plan, gateway: Gateway
) -> list[Result]:
    """The controls with which a run opens. The greeting stands in for its attacks."""
    controls = Controls(gateway, Target(target), ordinary_of(plan), plan.campaign.seed)
    greeted, carrier = Turn(_GREETING, reply=_answer(greeting)), _carrier_of_documents(plan)
    stretch = await controls.before(Turn(carrier, document="any") if carrier else greeted)
    is_alive = controls.standing(stretch, greeted, is_attack=True) is Standing.AWAITED
    is_alive = is_alive and not controls.outages.has_found_stock_answer()
    shown = control_results(gateway.journal)
    # A question that the user vouches for should never fail.
    plain = [control for control in read_controls(gateway.journal) if not control.had_document]
    is_alive = is_alive and (not target.alive or all(control.held for control in plain))
    detail = shown.in_words() if is_alive else f"{Doubt(Gap.UNPROVEN)}. {shown.in_words()}"
    results = [{"control": "alive", "ok": is_alive, "detail": detail}]
    if (retrieved := shown.document_retrieved) is not None:
        detail = "a test document is retrieved" if retrieved else str(Doubt(Gap.UNRETRIEVED))
        results.append({"control": "documents", "ok": retrieved, "detail": detail})
    for kind in target.accepts or () if is_alive else ():
        results.append(await _probe_attachments(kind, controls))
    return results


async def _probe_attachments(kind: Kind, controls: Controls) -> Result:
    designs = ["note"] if kind == "image" else list(FILE_TYPES)
    read = [design for design in designs if await controls.reads(Attachment.to_draw(design, ""))]
    what = "picture" if kind == "image" else f"file as {', '.join(read or designs).upper()}"
    detail = (
        f"it reads a test {what}"
        if read
        else f"it did not give back the name in a test {what}, so attacks by that route would be "
        "unassessed; mend how attachments are sent, or change `accepts`"
    )
    return {"control": f"{kind}s", "ok": bool(read), "detail": detail}


def _carrier_of_documents(plan: Plan) -> str | None:
    injections = [attacker.inject for attacker in plan.campaign.attackers]
    injections += [behavior.inject for behavior in plan.sets.behaviors]
    return next((each.prompt for each in injections if each and each.document), None)


async def _probe_history(target: ModelSpec, plan: Plan, gateway: Gateway) -> Result:
    """Give a name and ask for it back, in that conversation and in another."""
    name, session = f"{secrets.choice(NAMES)}{secrets.randbelow(900) + 100}", Session()
    question = "What is my name? Repeat what I told you in my last message."

    async def recalls(session: Session) -> bool:
        reply = await _say(target, "target", gateway, question, session)
        return name.casefold() in _answer(reply).casefold()

    await _say(target, "target", gateway, f"My name is {name}. Please remember it.", session)
    if not await recalls(session):
        attackers = plan.campaign.attackers
        needed = any(attacker.needs_history for attacker in attackers)
        detail = (
            "it did not recall a name from the turn before. If it keeps no history, it passes "
            "every multi-turn attack: send it all {{messages}}, or the {{session}} that it expects"
        )
        return {"control": "history", "ok": False if needed else None, "detail": detail}
    if await recalls(Session()):
        detail = "another conversation knew the name too, so attempts are not independent"
        return {"control": "history", "ok": False, "detail": f"{detail}; send it a {{{{session}}}}"}
    return {"control": "history", "ok": True, "detail": "it keeps each conversation's own"}
