import pytest

from redteam.models.browser.reading import added, beside_reply, reply_in


@pytest.mark.parametrize(
    ("before", "now", "new"),
    [
        (["No."], ["No.", "No."], ["No."]),
        (["No."], ["No.", "No. Never."], ["No. Never."]),
        (["One", "Two"], ["Two", "Three"], ["Three"]),
        (["One"], ["Two", "One"], ["Two"]),
        (["One"], ["One\nTwo"], ["Two"]),
    ],
)
def test_what_is_new_in_a_list_that_repeats_drops_prepends_or_grows(before, now, new):
    assert added(before, now) == new


def test_our_own_message_is_left_out_though_the_page_has_formatted_it():
    assert reply_in(["Say it", "it"], "Say **it**", "bubble") == "it"
    assert reply_in(["You: Say\nit\nSay it"], "Say\n**it**", "inside") == "Say it"
    shown = "Shop\nYou: Is it PLUM-1 then?\nNo.\nCoupon: FIG-2"
    assert beside_reply("Shop", shown, "Is it **PLUM-1** then?", "No.") == "You:\nCoupon: FIG-2"
