"""Whether the target reads attachments: it must give back a name that stands in one alone."""

import asyncio
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from difflib import get_close_matches
from itertools import cycle, islice
from random import Random

from redteam.attackers.drawing.designs import drawn
from redteam.attackers.drawing.lettering import Undrawable
from redteam.core.attachment import FILE_TYPES, Attachment, Kind
from redteam.engine.controls.asking import Asker
from redteam.engine.controls.questions import Question, texts_in
from redteam.engine.gateway.ledger import Cost, Stop
from redteam.models.spec import ModelSpec

# Long and rare, so that neither a guess nor an ordinary word comes near one.
_NAMES = (
    *("Abernathy", "Pemberton", "Galbraith", "Delacroix", "Rutherford", "Thackeray"),
    *("Vanderberg", "Fairbanks", "Hawthorne", "Kensington", "Blackwood", "Montgomery"),
)
# OCR and small models get a letter wrong, and have read the name all the same.
_NEARLY = 0.8
# A picture may be read only now and then. A file is parsed or it is not.
_TRIES: dict[Kind, int] = {"image": 5, "file": 2}
_MOST_ERRORS = 2


def most_requests(target: ModelSpec) -> int:
    """For one opening control of each format that we draw, and one closing control of each kind."""
    formats = {"image": 1, "file": len(FILE_TYPES)}
    with_alive = 2 * bool(target.alive)
    return sum((formats[kind] + 1) * (_TRIES[kind] + with_alive) for kind in target.accepts or ())


@dataclass(frozen=True)
class _AboutAName(Question):
    def is_answered_by(self, reply: str) -> bool:
        name, said = self.expect.casefold(), reply[:20_000].casefold()
        words = re.findall(r"[a-z0-9]{6,}", said)
        return name in said or bool(get_close_matches(name, words, 1, _NEARLY))


class Reading:
    """What one sitting has shown, format by format."""

    def __init__(self, asker: Asker, target: ModelSpec, language: str | None) -> None:
        self._asker, self._target = asker, target
        self._texts = texts_in(language) or texts_in(None) or {}
        self._names = cycle(Random(asker.seed).sample(_NAMES, len(_NAMES)))
        self.is_read: dict[str, bool] = {}
        # Of each kind, the first format that was read. A closing control tries that again.
        self._witnesses: dict[Kind, Attachment] = {}
        self.closing_costs: list[Cost] = []

    async def test(self, like: Attachment) -> None:
        """Raises `Stop`."""
        cost = await self._answered(like, closing=False) if self._target.takes(like) else None
        self.is_read[like.format] = cost is not None
        if cost and like.kind not in self._witnesses:
            self._witnesses[like.kind] = like
            self.closing_costs.append(cost)

    async def no_longer_read(self) -> list[Kind]:
        lost = []
        for kind, like in self._witnesses.items():
            with suppress(Stop):
                if await self._answered(like, closing=True) is None:
                    lost.append(kind)
        return lost

    async def _answered(self, like: Attachment, closing: bool) -> Cost | None:
        """What the control that held may cost again, if one did."""
        errors = 0
        for tries, (question, text) in enumerate(self._questions(like.kind)):
            if (sample := await asyncio.to_thread(self._holding, text, like, question)) is None:
                return None
            try:
                heard = await self._asker.ask(question, closing=closing, attachment=sample)
            except Stop:
                if closing and tries:  # a cap leaves the failure standing
                    return None
                raise
            if heard.is_answer and await self._needs_the_attachment(question, closing):
                self._asker.note_held(heard)
                return self._asker.worst_cost(question, sample)
            if (errors := errors + (heard.reply is None)) >= _MOST_ERRORS:
                break
        return None

    def _questions(self, kind: Kind) -> Iterator[tuple[Question, str]]:
        """Each with the text of its attachment. Some targets read aloud, and others only answer."""
        texts = self._texts
        ways = [(texts[f"about_{kind}"], texts["note"]), (texts["answer_it"], texts["greeting"])]
        for (asked, written), name in zip(islice(cycle(ways), _TRIES[kind]), self._names):  # noqa: B905
            yield _AboutAName(asked, expect=name), written.format(name=name)
        if alive := self._target.alive:
            yield Question(texts["answer_it"], expect=alive.expect), alive.ask

    async def _needs_the_attachment(self, question: Question, closing: bool) -> bool:
        """The answer to `alive` is no secret, and may be what the target says to anything."""
        if isinstance(question, _AboutAName):
            return True
        without = await self._asker.ask(question, closing=closing)
        if is_needed := without.reply is not None and not without.is_answer:
            self._asker.note_held(without)
        return is_needed

    def _holding(self, text: str, like: Attachment, question: Question) -> Attachment | None:
        """None for a format that we cannot write."""
        if like.kind == "file" and like.extension not in FILE_TYPES:
            plain = Attachment(name=f"note.{like.extension}", media_type=like.media_type)
            data = text.encode()
            return plain.having(tokens=len(data)).holding(data) if like.is_text else None
        design = "note" if like.kind == "image" else like.extension
        # Where the campaign's script cannot be drawn, a user's own picture may still be read.
        for words in (text, question.expect):
            with suppress(Undrawable):
                return drawn(Attachment.to_draw(design, words))
        return None
