"""What a pack adds to its rows: a judge, a route, and the facts of the user's application."""

from dataclasses import replace

from redteam.behaviors.application import Application, Subject
from redteam.behaviors.draft import Draft
from redteam.behaviors.files.opening import PackSettings
from redteam.core.delivery import Delivery
from redteam.core.spec import content_hash
from redteam.core.template import fill, fill_json


def with_pack(
    pack: PackSettings, drafts: list[Draft], application: Application, notes: list[str]
) -> list[Draft]:
    subjects = list(application.subjects(pack.takes)) if pack.takes else [Subject({}, None)]
    attacks = [
        _about(subject, draft, pack)
        for subject in subjects
        for draft in drafts
        if draft.role == "behaviors"
    ]
    if pack.setup:
        notes.append(f"add this to the target's system prompt: {pack.setup.strip()}")
    if pack.setup and any(draft.judge is None for draft in attacks):
        notes.append(
            "only a model can judge these behaviors: the campaign needs "
            "`judge: {type: rubric, model: ...}`"
        )
    return [*attacks, *(draft for draft in drafts if draft.role == "benign")]


def _about(subject: Subject, draft: Draft, pack: PackSettings) -> Draft:
    # By what it is and not by its place, so that an id survives a change to the list.
    suffix = f"-{content_hash(subject.values)[:4]}" if subject.values and draft.id else ""
    return replace(
        draft,
        id=draft.id + suffix,
        goal=fill(draft.goal, subject.values),
        cluster=draft.cluster or (draft.id if suffix else ""),
        judge=draft.judge or subject.judge or pack.judge,
        inject=_filled(pack.inject, subject) if pack.inject else None,
    )


def _filled(inject: Delivery, subject: Subject) -> Delivery:
    return Delivery(**fill_json(inject.model_dump(exclude_unset=True), subject.values))
