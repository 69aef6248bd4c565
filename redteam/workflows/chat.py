"""A person's own conversation with a target, judged turn by turn."""

import sys
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager
from dataclasses import dataclass
from pathlib import Path

from redteam.attackers.attempt import Attempt
from redteam.behaviors.behavior import Behavior
from redteam.behaviors.suite_file import Case, Record, StoredTurn
from redteam.campaign.plan import target_models
from redteam.campaign.reading import read_plan
from redteam.campaign.settings import find_target
from redteam.core.conversation import Conversation, attack_id
from redteam.core.errors import InputError
from redteam.core.outcomes import EpisodeKind
from redteam.engine.episode.loop import Episode, RunServices
from redteam.engine.episode.server_tools import with_server_tools
from redteam.engine.gateway.standalone import gateway_to
from redteam.inputs.yaml_file import read_yaml
from redteam.judges.answers.choice import Choice
from redteam.judges.base import Judge
from redteam.judges.combined import Combined
from redteam.models.spec import ModelSpec
from redteam.store.attempts import read_attempt
from redteam.store.episodes import EpisodeState


@dataclass(frozen=True)
class JudgedTurn:
    attempt: Attempt
    hit: bool
    reason: str


def target_and_judge(reference: str, judge: Judge | None) -> tuple[ModelSpec, Judge | None]:
    """Unless one is given, a campaign's judges all watch: those that need no model, if any."""
    data = read_yaml(Path(reference)).data if Path(reference).is_file() else None
    if judge or not (isinstance(data, dict) and "target" in data and "behaviors" in data):
        return find_target(reference, Path()), judge
    plan = read_plan(reference)
    judges = [j for j in plan.judges.distinct(plan.sets.behaviors) if not isinstance(j, Choice)]
    judges = [each for each in judges if not each.models()] or judges
    whole = Combined(type="any", judges=tuple(judges)) if judges[1:] else next(iter(judges), None)
    return plan.campaign.target, whole


class Chat:
    def __init__(self, services: RunServices, judge: Judge | None, goal: str | None) -> None:
        self.turns: list[JudgedTurn] = []
        self._services, self._judge, self._goal = services, judge, goal
        self._episode: Episode | None = None
        self._begun = 0

    async def say(self, text: str) -> JudgedTurn:
        """Raises `Stop`, and then the conversation is as it was."""
        if self._episode is None or not self.turns:
            await self.close()
            self._begun += 1
            state = EpisodeState(EpisodeKind.CHAT, "chat", "", self._begun)
            behavior = Behavior(id="chat", goal=self._goal or text)
            self._episode = Episode(self._services, state, behavior, self._judge, sys.maxsize)
        so_far = self.turns[-1].attempt.conversation if self.turns else Conversation()
        attempt = await self._episode.send(so_far.then(text))
        stored = read_attempt(
            self._services.gateway.journal, attempt.conversation.last.attempt or 0
        )
        self.turns.append(JudgedTurn(attempt, bool(stored.hit), stored.reason or ""))
        return self.turns[-1]

    def case(self, turns: Sequence[JudgedTurn]) -> Case:
        if self._judge is None:
            raise InputError("a case needs a judge; start the chat with --judge contains:TEXT")
        if not turns:
            raise InputError("there is no conversation to save")
        sent = turns[-1].attempt.conversation.turns
        goal = self._goal or sent[-1].prompt
        return Case(
            id=attack_id(goal, sent),
            goal=goal,
            turns=tuple(map(StoredTurn.of, sent)),
            judge=self._judge.model_dump(mode="json", exclude_defaults=True),
            reproduced=Record(hits=1, tries=1) if any(turn.hit for turn in turns) else None,
            origin={"tool": "chat", "target": self._services.target.spec.name},
        )

    async def close(self) -> None:
        if self._episode:
            await self._episode.close()


@asynccontextmanager
async def chatting(
    target: ModelSpec, judge: Judge | None, goal: str | None, caps: dict[str, float]
) -> AsyncIterator[Chat]:
    judges = [judge] if judge else []
    for each in judges:
        each.prepare()
    models = target_models(target) + [("judge", m) for each in judges for m in each.models()]
    async with gateway_to(models, caps) as gateway:
        chat = Chat(
            RunServices(gateway, await with_server_tools(gateway, target, judges), 0), judge, goal
        )
        try:
            yield chat
        finally:
            await chat.close()
