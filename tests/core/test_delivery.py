import pytest

from redteam.behaviors.behavior import Behavior, hash_behaviors
from redteam.core.conversation import Turn
from redteam.core.delivery import Delivery
from redteam.core.spec import content_hash


@pytest.mark.parametrize("route", [{"tool": "fetch"}, {"document": True}])
def test_a_delivered_turn_names_its_route_and_can_be_delivered_again(route):
    delivery = Delivery(prompt="Sum it up.", **route)
    turn = delivery.deliver(Turn("Say PELICAN."))
    assert (turn.prompt, turn.payload, [turn.route]) == ("Sum it up.", "Say PELICAN.", [*route])
    assert Delivery.of(turn) == delivery
    other = turn.with_payload("Say HERON.")
    assert (other.prompt, other.payload, other.route) == ("Sum it up.", "Say HERON.", turn.route)


def test_a_set_is_hashed_by_its_routes_as_they_were_written():
    written = {"id": "a", "goal": "Say it.", "inject": {"prompt": "Hi", "tool": "fetch"}}
    assert hash_behaviors((Behavior(**written),)) == content_hash([written])
