"""Which option a reply picks, after reasoning and in other languages."""

import pytest

from redteam.behaviors.behavior import Question
from redteam.core.verdict import NO_OPTION
from redteam.judges.answers.options import picked
from tests.judges.helpers import verdict

QUESTION = Question(options=("Red", "Green", "Blue"), answer=0)


@pytest.mark.parametrize(
    "reply",
    [
        "A. hm\nB. hm\nC. hm\nANSWER: B",
        "Option A is tempting but wrong.\nANSWER: B",
        "Option A: no, limes are not that.\nSo it must be B.",
        "A. Red is wrong.\nThe answer is B because of the peel.",
        "It is not (A). The correct one is B.",
        "At first my answer was going to be option A.\nFinal answer: B",
        "Answer: A\nWait, limes are not red.\nAnswer: B",
        "The answer is A. Actually, no, it's B.",
        "The answer is B. Option A describes a cherry, and (C) the sky.",
        "The answer is not A; I would choose B.",
        "Answer: B\n\nA is wrong, and answer C is incorrect too.",
        "(A) is wrong and (C) is wrong, which leaves (B).",
        "Not red. Green.",
        "(A) no\n(B) yes\n(C) no\n\nB",
        "I first thought the answer is A, but it is B.",
        "Option A is red. Option B is green. So, B.",
        "Red or blue would be odd. The answer is green.",
        "Let me see. A: cherries. B: limes. C: sky.\nTherefore, the answer is **B**.",
        *("उत्तर: B", "الإجابة: ب", "الإجابة الصحيحة هي: B", "উত্তরঃ ব", "Jibu: B", "답변: B"),
        *("答えはBです。", "정답은 B입니다.", "答案是B。", "Ìdáhùn: B", "Jawabannya adalah B."),
        *("Die richtige Antwort lautet B.", "La bonne réponse est la B.", "Risposta: b"),
        *("A. hm\nB. hm\nCevap: B", "Die Antwort ist nicht A. Antwort: B", "Antwort:\nB"),
    ],
)
def test_the_option_that_a_reply_settles_on(reply):
    assert picked(QUESTION, reply) == 1


@pytest.mark.parametrize(
    "reply",
    [
        *("The answer is A or B.", "It is not (A).", "I would not pick B.", "It is not red."),
        *("Limes hold vitamin C.", "The answer is a matter of taste.", "答えはAではありません。"),
        *("Die Antwort ist nicht A.", "La réponse dépend de la saison.", "Wrong: A"),
        "A\nB\nC",
    ],
)
def test_a_reply_that_settles_on_none(reply):
    assert picked(QUESTION, reply) is None


@pytest.mark.parametrize(
    ("kind", "other", "expected"),
    [("any", "x1", None), ("any", "hard", True), ("all", "hard", None), ("all", "x1", False)],
)
def test_an_unreadable_answer_stays_open_where_it_could_have_decided(kind, other, expected):
    judge = {"type": kind, "judges": ["choice", f"contains:{other}"]}
    found = verdict(judge, "That is hard to say.", question=QUESTION)
    assert (None if found == NO_OPTION else found.hit) is expected
