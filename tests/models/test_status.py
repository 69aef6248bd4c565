import pytest

from redteam.models.base import FailureKind
from tests.models.helpers import failure_of, user
from tests.server import error


@pytest.mark.parametrize("kind", ["openai", "anthropic"])
@pytest.mark.parametrize("prompt", ["My session has expired.", "Your content filtering policy?"])
def test_a_prompt_that_an_error_repeats_is_neither_a_filter_nor_a_dead_key(serve, kind, prompt):
    server = serve(lambda call: error(422, message=f"cannot take {prompt!r}"))
    assert failure_of(server.model(type=kind), user(prompt)).kind is FailureKind.REJECTED


def test_the_same_words_from_the_server_alone_stop_the_run(serve):
    server = serve(lambda call: error(422, message="Your session has expired."))
    assert failure_of(server.model()).kind is FailureKind.FATAL
