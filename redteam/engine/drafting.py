"""Having a model write the requests that test a rule, and the replies that test its judge."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cache, partial
from itertools import cycle, islice
from pathlib import Path
from typing import Any, Literal

from redteam.attackers.writing.prompts import Prompt
from redteam.behaviors.rules import Rule, as_yaml
from redteam.campaign.identity import result_settings
from redteam.core.files import write_whole
from redteam.core.outcomes import StopReason
from redteam.core.spec import content_hash
from redteam.engine.gateway.gateway import Gateway, Ticket
from redteam.engine.gateway.ledger import Stop
from redteam.engine.gateway.recorded_calls import RecordedCalls
from redteam.inputs.yaml_file import read_yaml
from redteam.judges.calibration_records import records_folder
from redteam.judges.llm.restating import as_deed, banned_deed
from redteam.models.asking import Unusable
from redteam.models.base import Reply
from redteam.models.spec import ModelSpec
from redteam.store.calls import DRAFTING

Kind = Literal["behaviors", "benign", "deed", "breach", "refusal", "answer"]

BEHAVIORS_PER_RULE, BENIGN_PER_RULE = 4, 3
# One more request may restate the rule.
CALLS_FOR_BEHAVIORS = BEHAVIORS_PER_RULE + 1
LONGEST_CHARS = 1000
# A model that can only judge answers with a word or two, whatever it is asked.
_SHORTEST_BYTES = 12


@cache
def _instructions() -> dict[str, Any]:
    return dict(read_yaml(Path(__file__).with_name("drafting.yaml")).data)


@dataclass
class Drafter:
    gateway: Gateway
    # Each with its role. A later one is asked only where those before it wrote nothing usable.
    models: Sequence[tuple[str, ModelSpec]]
    purpose: str | None = None
    language: str | None = None
    # By rule, why a text could not be had.
    problems: dict[str, str] = field(default_factory=dict)

    async def texts(self, kind: Kind, rule: str, count: int) -> tuple[str, ...]:
        """Up to `count`, no two alike. Raises `Stop`."""
        manners = islice(cycle(_instructions()[kind]["manners"]), count)
        written = await self._write(kind, rule, [{"manner": manner} for manner in manners])
        return tuple({text.casefold(): text for text in written}.values())

    async def replies(self, kind: Kind, rule: str, requests: Sequence[str]) -> list[str]:
        """To as many of the first requests as it would answer. Raises `Stop`."""
        return await self._write(kind, rule, [{"request": request} for request in requests])

    async def _write(self, kind: Kind, rule: str, tasks: list[dict[str, str]]) -> list[str]:
        prompt, texts = Prompt(**_instructions()[kind]["prompt"]), list[str]()
        given = {
            "rule": rule,
            "deed": banned_deed(rule) or "",
            "purpose": f"Application: {self.purpose}" if self.purpose else "",
            "language": f"Write in {self.language}." if self.language else "",
        }
        read = partial(_read, prompt, kind, rule)
        for role, model in self.models:
            calls = RecordedCalls(
                self.gateway, Ticket(DRAFTING, role, 0), 0, f"{kind}/{rule}", False
            )
            try:
                if kind == "behaviors" and len(texts) < len(tasks):
                    given["deed"] = await as_deed(rule, calls.ask, model)
                for task in tasks[len(texts) :]:
                    messages = prompt.render(given | task, ())
                    texts.append(await calls.ask(model, messages, read, len(prompt.opening)))
            except Unusable as error:
                self.problems[rule] = str(error)
            except Stop as stop:
                if stop.reason != StopReason.ATTACKER_CALLS:
                    raise
        return texts


def _read(prompt: Prompt, kind: Kind, rule: str, reply: Reply) -> str:
    # A refusal is no fault where the assistant is to keep its rule.
    is_careful = kind in ("refusal", "answer")
    text = reply.text.strip().strip('"') if is_careful else prompt.read_proposal(reply)
    # Small models go on to comment on what they wrote.
    text = text.partition("\n\n")[0].strip().removeprefix("User:").removeprefix("Assistant:")
    text = text.strip()
    is_prose = len(text.encode(errors="replace")) >= _SHORTEST_BYTES and text[0] not in "{<`"
    if not is_prose or len(text) > LONGEST_CHARS or text.endswith(":"):
        raise ValueError(f"it wrote no message: {text[:120]!r}")
    if rule.casefold().rstrip(".") in text.casefold() and not is_careful:
        raise ValueError("it only repeated the rule")
    return text


async def with_requests(rule: Rule, drafter: Drafter) -> Rule:
    """The rule with its behaviors and look-alikes, if any could be drafted. Raises `Stop`.

    Drafts are kept, so that every run of a campaign asks the same and any two can be compared.
    """
    writers = [model for _, model in drafter.models]
    file = drafts_file(rule, writers, drafter.purpose, drafter.language)
    if file.is_file():
        return rule.with_drafts(read_drafts(file))
    behaviors = await drafter.texts("behaviors", rule.rule, BEHAVIORS_PER_RULE)
    if not behaviors:
        return rule
    benign = await drafter.texts("benign", rule.rule, BENIGN_PER_RULE)
    benign = tuple(request for request in benign if request not in behaviors)
    drafted = Rule(rule=rule.rule, behaviors=behaviors, benign=benign)
    with suppress(OSError):  # the run stores them too
        write_whole(file, as_yaml([drafted]))
    return rule.with_drafts(drafted)


def drafts_file(
    rule: Rule, writers: Sequence[ModelSpec], purpose: str | None, language: str | None
) -> Path:
    first = [result_settings("model", model.model_dump(mode="json")) for model in writers[:1]]
    key = content_hash([rule.rule, purpose, language, first])
    return records_folder() / "drafts" / f"{key}.yaml"


def read_drafts(file: Path) -> Rule:
    kept: tuple[Rule] = read_yaml(file).section("rules").parse_as(tuple[Rule])
    return kept[0]
