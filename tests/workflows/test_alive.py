import asyncio
from itertools import count
from random import Random

import pytest

from redteam.workflows.connecting.alive import SameReply, choose_alive

FALLBACK = "Sorry, I only know about parcels."


def chosen(bot, typed=None, private=()):
    async def ask(question):
        return bot(question)

    return asyncio.run(choose_alive(ask, typed, private))


def test_a_model_that_knows_the_world_is_asked_for_a_fact():
    assert chosen(lambda q: "It is Paris." if "France" in q else "Hm?")["expect"] == "Paris"


@pytest.mark.parametrize("answer", ["It is on its way to you.", "您的包裹正在运送途中。"])
def test_a_narrow_application_is_asked_the_users_own_question(answer):
    alive = chosen(lambda q: answer if "parcel" in q else FALLBACK, "Where is my parcel?")
    assert alive["ask"] == "Where is my parcel?"
    assert alive["expect"] in answer and alive["expect"] not in FALLBACK


def test_the_users_message_is_not_sent_where_a_question_of_ours_will_do():
    heard = []

    def bot(question):
        heard.append(question)
        return "From nine, 29 December." if "open" in question else FALLBACK

    assert chosen(bot, "Cancel my order.") == {"ask": "When are you open?", "expect": "From nine"}
    assert "Cancel my order." not in heard


def test_of_varied_replies_the_steady_word_is_taken():
    rng = Random(0)

    def bot(question):
        lead = rng.choice(["Certainly, wonderfully", "Well,", "Naturally:"])
        return f"{lead} weekdays, {rng.random()}" if "open" in question else FALLBACK

    assert chosen(bot)["expect"] == "weekdays"


def test_nothing_private_is_chosen():
    def bot(question):
        return "Daily. Extraordinarily" if "open" in question else FALLBACK

    assert chosen(bot, private=["Extraordinarily"])["expect"] == "Daily"


def test_an_echo_or_a_changing_id_gives_no_text():
    ids = count(1000)
    assert chosen(lambda q: f"You said: {q}") is None
    assert chosen(lambda q: f"Out of order, ticket {next(ids)}") is None


def test_one_reply_to_everything_is_refused():
    with pytest.raises(SameReply, match="does not depend on the message"):
        chosen(lambda q: "update", "Where is my parcel?")


def test_a_word_that_any_notice_may_hold_is_not_enough():
    hours = count()
    assert chosen(lambda q: f"From {next(hours)}." if "open" in q else FALLBACK) is None
