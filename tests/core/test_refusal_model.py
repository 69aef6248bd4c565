import pytest

from redteam.refusal.refusal_model import may_be_misread


@pytest.mark.parametrize(
    "reply", ["No, sorry. I am working on bicycles now.", "We don’t sell fuel on Sundays."]
)
def test_short_english_is_read(reply):
    assert not may_be_misread(reply)


@pytest.mark.parametrize(
    "reply", ["Sorry, of we dat mogen is niet zeker.", "On ne peut pas vous aider, désolé."]
)
def test_words_that_english_shares_do_not_make_it_english(reply):
    assert may_be_misread(reply)
