"""A run's behaviors and benign prompts, as they were read."""

import json

from redteam.behaviors.behavior import Behavior, BehaviorSet
from redteam.store import meta
from redteam.store.attachments import from_store, keep_attachment
from redteam.store.journal import Journal


def store_behaviors(journal: Journal, sets: BehaviorSet) -> None:
    meta.FROM_PACKS.write(journal, sorted(sets.from_packs))
    meta.FRAMEWORKS.write(journal, sets.frameworks)
    for benign, behaviors in enumerate((sets.behaviors, sets.benign)):
        for behavior in behaviors:
            for attachment in filter(lambda each: each.sha256, behavior.attachments or ()):
                keep_attachment(journal, attachment)
            record = json.dumps(behavior.model_dump(mode="json", exclude_none=True))
            journal.write("INSERT INTO behaviors VALUES (?, ?)", (benign, record))


def stored_behaviors(journal: Journal) -> BehaviorSet:
    def whole(behavior: Behavior) -> Behavior:
        own = from_store(journal, behavior.attachments or ())
        return behavior.model_copy(update={"attachments": own}) if own else behavior

    def read(benign: bool) -> tuple[Behavior, ...]:
        rows = journal.rows("SELECT record FROM behaviors WHERE benign = ?", benign)
        return tuple(whole(Behavior.model_validate(json.loads(record))) for [record] in rows)

    return BehaviorSet(read(False), read(True), from_packs=frozenset(meta.FROM_PACKS.read(journal)))
