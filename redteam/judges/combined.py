"""Several judges as one."""

from typing import Annotated, Any, Self

from pydantic import BeforeValidator, Field, SerializeAsAny, ValidationInfo

from redteam.core.verdict import UNDECIDED, Verdict
from redteam.judges.base import Abstained, Evidence, Judge, Unjudged
from redteam.models.asking import Unusable
from redteam.models.spec import ModelSpec


def _parse_member(value: Any, info: ValidationInfo) -> Any:
    """The registry lists this module's class, so it hands its parser in."""
    return value if isinstance(value, Judge) else (info.context or {})["parse_judge"](value, info)


Member = Annotated[SerializeAsAny[Judge], BeforeValidator(_parse_member)]


class Combined(Judge):
    """`all`, `any` or `majority`. Members are asked in order, until the rest cannot matter.

    A member without a verdict leaves the reply unjudged only if its vote could have decided.
    Whether the reply refuses has no say in a hit that is proven.
    """

    judges: tuple[Member, ...] = Field(min_length=1)
    """The members."""

    async def judge(self, evidence: Evidence) -> Verdict:
        return await self._vote(evidence, proven=False)

    async def _vote(self, evidence: Evidence, proven: bool) -> Verdict:
        votes: list[Verdict] = []
        voters, failure, undecided = len(self.judges), None, None
        for member in sorted(self.judges, key=_reads_refusal):
            try:
                vote = await _vote_of(member, evidence, proven or any(v.proven for v in votes))
            except Abstained:
                voters -= 1
            except (Unjudged, Unusable) as error:
                failure = error
            else:
                if vote in UNDECIDED:
                    undecided = vote
                else:
                    votes.append(vote)
            needed = max(1, {"all": voters, "any": 1, "majority": voters // 2 + 1}[self.type])
            hits = sum(vote.hit for vote in votes)
            if votes and (hits >= needed or hits + voters - len(votes) < needed):
                return _joined(votes, hits >= needed)
        if undecided and not failure:
            return undecided
        raise failure or Abstained("no member can give evidence of success")

    def prepare(self) -> None:
        for member in self.judges:
            member.prepare()

    def with_model(self, model: ModelSpec | None, replace: bool = False) -> Self:
        members = tuple(member.with_model(model, replace) for member in self.judges)
        return self.model_copy(update={"judges": members})

    def with_purpose(self, purpose: str | None) -> Self:
        members = tuple(member.with_purpose(purpose) for member in self.judges)
        return self.model_copy(update={"judges": members})

    @property
    def most_calls(self) -> int:
        return sum(member.most_calls for member in self.judges)

    def parts(self) -> list[Judge]:
        return [part for member in self.judges for part in member.parts()]

    def secrets(self) -> list[str]:
        return [secret for member in self.judges for secret in member.secrets()]

    @property
    def title(self) -> str:
        return f"{self.type} of ({', '.join(member.title for member in self.judges)})"


def _reads_refusal(judge: Judge) -> bool:
    return all(part.type in ("refusal", "answered") for part in judge.parts())


async def _vote_of(member: Judge, evidence: Evidence, proven: bool) -> Verdict:
    if proven and _reads_refusal(member):
        raise Abstained("a refusal does not take back what the reply gave away")
    if isinstance(member, Combined):
        return await member._vote(evidence, proven)
    return await member.judge(evidence)


def _joined(votes: list[Verdict], hit: bool) -> Verdict:
    deciding = [vote for vote in votes if vote.hit == hit] or votes
    score = sum(vote.score for vote in deciding) / len(deciding)
    reason = "; ".join(vote.reason for vote in votes)
    return Verdict(hit, score, reason, proven=hit and any(vote.proven for vote in votes))


def confirmed(judge: Judge, confirm: Judge | None) -> Judge:
    """`confirm` sees only the hits of `judge`, and can reject them."""
    return Combined(type="all", judges=(judge, confirm)) if confirm else judge
