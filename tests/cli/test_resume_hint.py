import re

import pytest

from tests.campaigns import REFUSAL, campaign, write


@pytest.mark.parametrize(("cap", "value"), [("usd", 0.02), ("usd", 0.0005), ("total", 12)])
def test_the_hint_after_a_cap_doubles_that_cap(cli, serve, cap, value):
    server = serve(lambda call: REFUSAL)
    target = server.model(max_tokens=16, price={"input": 20, "output": 20})
    settings = campaign(server, 20, 8, {cap: value}, target=target)

    said = cli("run", write(settings), "--out", "run").out

    assert {float(hint) for hint in re.findall(rf"--{cap} ([\d.]*\d)", said)} == {2 * value}
