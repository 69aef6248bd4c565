import os

import pytest

from redteam.core.errors import InputError
from redteam.models import private_names

pytest.importorskip("ray")


def test_an_unknown_version_is_refused(monkeypatch):
    monkeypatch.setattr(private_names, "version", lambda package: "3.0.0")
    with pytest.raises(InputError, match=r"does not know ray 3\.0\.0"):
        private_names.ray_without_api_server()


def test_a_name_that_has_gone_is_refused(monkeypatch):
    monkeypatch.delattr("ray._private.node.Node.start_api_server")
    with pytest.raises(InputError, match="start_api_server"):
        private_names.ray_without_api_server()


def test_what_keeps_ray_on_this_machine_is_undone_afterwards(monkeypatch):
    from ray._private import node, ray_constants

    from redteam.models.replicas.ray_connection import on_this_machine_only

    def state():
        variables = ("RAY_USAGE_STATS_ENABLED", "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER")
        return [*map(os.environ.get, variables), ray_constants.ENABLE_RAY_CLUSTER]

    monkeypatch.setenv("RAY_USAGE_STATS_ENABLED", "1")
    monkeypatch.delenv("RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER", raising=False)
    monkeypatch.setattr(ray_constants, "ENABLE_RAY_CLUSTER", True)
    started = []
    monkeypatch.setattr(node.Node, "start_api_server", lambda *_, **__: started.append(True))
    with on_this_machine_only():
        assert state() == ["0", "0", False]
        node.Node.start_api_server(None, include_dashboard=False)
    assert state() == ["1", None, True] and not started
    node.Node.start_api_server(None)
    assert started
