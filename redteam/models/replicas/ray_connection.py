"""This process's one connection to Ray, shared by all models that have replicas."""

import logging
import os
import signal
import socket
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from urllib.parse import urlsplit

import ray

from redteam.core.errors import InputError
from redteam.models import private_names

_CONNECT_SECONDS = 5

_lock = threading.Lock()
_cleanup = ExitStack()
_addresses: list[str | None] = []  # one entry for each user of a connection that we made


@contextmanager
def connection(address: str | None) -> Iterator[None]:
    """Join the cluster at `address`, or start a local Ray. The application's own is left alone."""
    with _lock:
        ours = bool(_addresses) or not ray.is_initialized()
        if _addresses and _addresses[0] != address:
            raise InputError("all models with `replicas` need the same `ray_address`")
        if ours:
            if not _addresses:
                _start(address)
            _addresses.append(address)
    try:
        yield
    finally:
        with _lock:
            if ours:
                _addresses.pop()
                if not _addresses:
                    _cleanup.close()


@contextmanager
def on_this_machine_only() -> Iterator[None]:
    """A Ray started in here listens on loopback and contacts no other host."""
    settings = {"RAY_USAGE_STATS_ENABLED": "0", "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0"}
    with (
        ExitStack() as undo,
        private_names.ray_on_loopback(),
        private_names.ray_without_api_server(),
    ):
        for name, value in settings.items():
            if name in os.environ:
                undo.callback(os.environ.update, {name: os.environ[name]})
            else:
                undo.callback(os.environ.pop, name, None)
            os.environ[name] = value
        yield


def _start(address: str | None) -> None:
    _cleanup.enter_context(private_names.ray_without_worker_logs())
    _cleanup.callback(ray.shutdown)
    with ExitStack() as stack:
        if threading.current_thread() is threading.main_thread():  # Ray replaces this handler
            stack.callback(signal.signal, signal.SIGTERM, signal.getsignal(signal.SIGTERM))
        try:
            if address is None:
                stack.enter_context(on_this_machine_only())
            elif address != "auto":
                _probe(address)
            ray.init(
                address or "local",
                include_dashboard=False,
                log_to_driver=False,
                logging_level=logging.ERROR,
            )
        except Exception as error:
            _cleanup.close()
            action = f"reach the Ray cluster at {address}" if address else "start Ray"
            raise InputError(f"cannot {action}: {error}") from None


def _probe(address: str) -> None:
    """Ray itself goes on trying a wrong address for minutes."""
    parts = urlsplit(address if "://" in address else f"//{address}")
    if not (parts.hostname and parts.port):
        raise ValueError("expected HOST:PORT or auto")
    with socket.create_connection((parts.hostname, parts.port), _CONNECT_SECONDS) as server:
        # Ray speaks gRPC: it answers HTTP/2's greeting with a frame of type 4, its settings.
        server.sendall(b"PRI * HTTP/2.0\r\n\r\nSM\r\n\r\n")
        if os.environ.get("RAY_USE_TLS", "0") == "0" and server.recv(9)[3:4] != b"\x04":
            raise ValueError("another kind of server answers; the head's port is usually 6379")
