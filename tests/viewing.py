"""A viewer in this process, and a plain client for it."""

import asyncio
import html
import re
from contextlib import AsyncExitStack, closing, contextmanager
from dataclasses import dataclass
from http.client import HTTPConnection
from pathlib import Path
from threading import Thread
from urllib.parse import parse_qs, quote, urlencode, urlsplit

from redteam.viewer.server import serving
from tests.report.render.test_page import words


@dataclass
class Answer:
    status: int
    headers: dict
    source: str

    @property
    def text(self):
        return words(self.source.replace("<td", " <td").replace("<dd", " <dd"))

    @property
    def links(self):
        return [html.unescape(link) for link in re.findall(r'href="(/[^"#]*)', self.source)]


class Client:
    def __init__(self, address):
        parts = urlsplit(address)
        self.address, self.host, self.port = address, parts.netloc, parts.port
        [self.token] = parse_qs(parts.query)["token"]

    def url(self, path, **query):
        return f"http://{self.host}{self.target(path, **query)}"

    def target(self, path, **query):
        return f"{quote(path)}?{urlencode({'token': self.token} | query)}"

    def send(self, target, form=None, **headers):
        """The target goes out as it is written."""
        if form is not None:
            headers["Content-Type"] = "application/x-www-form-urlencoded"
        with closing(HTTPConnection(self.host, timeout=60)) as connection:
            method, body = ("GET", None) if form is None else ("POST", urlencode(form))
            connection.request(method, target, body, headers)
            reply = connection.getresponse()
            return Answer(reply.status, dict(reply.headers), reply.read().decode())

    def get(self, path, **query):
        return self.send(self.target(path, **query))

    def post(self, path, **form):
        return self.send(self.target(path), form, Origin=f"http://{self.host}")


@contextmanager
def viewing(folder="runs"):
    loop, stack = asyncio.new_event_loop(), AsyncExitStack()
    thread = Thread(target=loop.run_forever)
    thread.start()

    def call(coroutine):
        return asyncio.run_coroutine_threadsafe(coroutine, loop).result()

    try:
        yield Client(call(stack.enter_async_context(serving(Path(folder)))))
    finally:
        call(stack.aclose())
        loop.call_soon_threadsafe(loop.stop)
        thread.join()
        loop.close()
