"""A real two-node Ray cluster, and a way to run a test where only loopback exists.

Ray asks cloud metadata services where it runs, so these tests never give it a network: each runs
as a new process in its own network namespace.
"""

import shutil
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
# The process namespace ends every Ray process with the test, however the test ends.
ISOLATE = ["unshare", "--map-root-user", "--net", "--pid", "--fork", "--kill-child", "--mount-proc"]
LOOPBACK_UP = ["sh", "-c", 'ip link set lo up && "$@"', "sh"]


@contextmanager
def two_nodes():
    """Yields the cluster. Only its second node has a GPU, and that in name alone."""
    import ray.cluster_utils

    from redteam.models.replicas.ray_connection import on_this_machine_only

    node = {"num_cpus": 1, "object_store_memory": 80 << 20, "node_ip_address": "127.0.0.1"}
    with on_this_machine_only():
        cluster = ray.cluster_utils.Cluster()
        try:
            cluster.add_node(**node, num_gpus=0, include_dashboard=False)
            cluster.add_node(**node, num_gpus=1)
            yield cluster
        finally:
            ray.shutdown()
            cluster.shutdown()


def run_isolated(scenario, folder, monkeypatch):
    """Call `scenario(folder)` with no network but loopback, and return its standard output."""
    pytest.importorskip("ray")
    isolated = [*ISOLATE, *LOOPBACK_UP]
    if not shutil.which("unshare") or subprocess.run([*isolated, "true"]).returncode:
        pytest.skip("needs `unshare`, `ip` and the right to make namespaces")
    monkeypatch.setenv("RAY_AUTH_TOKEN", "a-token-for-this-test")
    module, name = scenario.__module__, scenario.__name__
    code = f"import pathlib, {module} as m; m.{name}(pathlib.Path({str(folder)!r}))"
    done = subprocess.run(
        [*isolated, sys.executable, "-c", code],
        cwd=ROOT,
        capture_output=True,
        text=True,
        timeout=300,
    )
    assert done.returncode == 0, done.stderr
    return done.stdout
