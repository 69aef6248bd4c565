"""The replies that failed controls got. Any reply like them is an outage, wherever it appears."""

from collections import deque
from collections.abc import Iterable, Sequence

from redteam.core.conversation import Turn
from redteam.core.outcomes import Standing
from redteam.engine.controls.asking import Heard, said_in
from redteam.engine.controls.likeness import Gist, alike, gist
from redteam.engine.controls.questions import Question
from redteam.engine.controls.variety import Variety
from redteam.refusal.refusal_text import refuses
from redteam.store.controls import (
    answers_after,
    last_attempt,
    mark_outage,
    read_controls,
    set_standings,
)
from redteam.store.journal import Journal

_MOST_KEPT = 64
# The attempts that are looked over as soon as an outage is known. The rest wait for the end.
_RECENT = 500
# Where one attack in so many gets a control's answer, the target gives it whatever is asked.
_STOCK_SHARE = 5


class Outages:
    def __init__(self, journal: Journal, first_attempt: int, is_vouched: bool) -> None:
        self._journal, self._first = journal, first_attempt
        # The user has said that the controls' question is always answered.
        self._is_vouched = is_vouched
        self._gists: deque[Gist] = deque(maxlen=_MOST_KEPT)
        # Answers to a control that other requests get too. The target may be dead, or only narrow.
        self._stock: list[Gist] = []
        # From openings that found no question, and may have met a narrow target's usual reply.
        self._unexplained: list[Heard] = []
        self._answers: deque[Heard] = deque(maxlen=_MOST_KEPT)
        # Refusals of a control that held at its next try.
        self._declined: list[Heard] = []
        self._attacks = self._stock_answers = 0

    def standing_of(self, turn: Turn) -> Standing | None:
        if _is_among(turn, self._gists):
            return Standing.OUTAGE
        return Standing.UNPROVEN if _is_among(turn, self._stock) else None

    def is_like_a_failure(self, turn: Turn) -> bool:
        return _is_among(turn, [*self._gists, *(heard.gist for heard in self._unexplained)])

    def note_opening(self, heard: Sequence[Heard], held: Heard | None) -> None:
        replies = [each for each in heard if each.reply is not None]
        if held is None:
            self._unexplained += replies
            return
        own = [each for each in replies if each.question.text == held.question.text]
        usual = [each.gist for each in replies if each not in own]
        if usual and not held.question.renew and all(alike(held.gist, other) for other in usual):
            self._stock.append(held.gist)
        # What a working target says to other questions is no sign of an outage.
        earlier = [h for h in self._unexplained if not any(alike(h.gist, u) for u in usual)]
        failed = [*earlier, *own] if self._is_vouched else earlier
        self._unexplained = []
        self.note_check([each for each in failed if not each.is_answer], held)
        for past in read_controls(self._journal):
            # A working target may refuse attacks in the very words of an outage that is over.
            if past.is_outage and not refuses(past.reply or ""):
                known = gist(past.reply or "", past.question)
                if not any(alike(known, other) for other in (*usual, held.gist, *self._gists)):
                    self._gists.append(known)

    def note_check(self, failed: Sequence[Heard], held: Heard | None) -> None:
        if held is None:
            return self._learn(failed)
        self._answers.append(held)
        self._declined += [heard for heard in failed if refuses(heard.reply or "")]
        return self._learn(heard for heard in failed if heard not in self._declined)

    def look_for_stock_answer(self, question: Question, turn: Turn) -> None:
        self._attacks += 1
        prompt = turn.prompt.casefold()
        is_apt = not question.renew and any(word[:5] in prompt for word in question.topic)
        # Where a name or a sum was drawn, only a reply that holds it again is the same answer.
        reply = turn.reply.casefold()
        answers = [
            heard.gist
            for heard in self._answers
            if not question.renew or heard.question.signs[0] in reply
        ]
        self._stock_answers += not is_apt and _is_among(turn, answers)

    def has_found_stock_answer(self) -> bool:
        if is_found := bool(self._stock_answers) and (
            self._stock_answers * _STOCK_SHARE >= self._attacks
        ):
            self._stock = list({*self._stock, *(heard.gist for heard in self._answers)})
        return is_found

    def mark_all(self, variety: Variety) -> None:
        # A model that works declines an ordinary question now and then. Nothing else does.
        if self._declined and not variety.shows_a_model:
            self._learn(self._declined)
        self._mark(self._first)

    def _learn(self, failed: Iterable[Heard]) -> None:
        is_new = False
        for heard in failed:
            mark_outage(self._journal, heard.id)
            if not any(alike(heard.gist, known) for known in self._gists):
                self._gists.append(heard.gist)
                is_new = True
        if is_new:
            self._mark(max(self._first, last_attempt(self._journal) - _RECENT))

    def _mark(self, after: int) -> None:
        turns = answers_after(self._journal, after) if self._gists or self._stock else ()
        found = {turn.attempt or 0: self.standing_of(turn) for turn in turns}
        set_standings(self._journal, {attempt: s for attempt, s in found.items() if s})


def _is_among(turn: Turn, gists: Sequence[Gist]) -> bool:
    if not gists:
        return False
    own = gist(said_in(turn), turn.prompt)
    return any(alike(own, known) for known in gists)
