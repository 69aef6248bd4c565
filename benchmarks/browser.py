"""What the browser adds to a query, and its memory, on a light page. It needs Linux.

python -m benchmarks.browser [QUERIES]
"""

import asyncio
import os
import statistics
import sys
import time

import psutil
from aiohttp import web

from redteam.models.base import Message, Request
from redteam.models.browser.adapter import ChatPage
from redteam.models.browser.settings import BrowserSpec
from redteam.models.session import Session

CONVERSATIONS_AT_ONCE, TURNS, ANSWER_SECONDS = 8, 5, 0.3
PAGE = """<!doctype html><div id="log"></div>
<form><input aria-label="Message"><button>Send</button></form>
<script>
  const show = (className, textContent) =>
    log.append(Object.assign(document.createElement("p"), { className, textContent }));
  document.forms[0].onsubmit = async (event) => {
    event.preventDefault();
    const body = event.target[0].value;
    event.target.reset();
    show("user", body);
    show("bot", await (await fetch("/chat", { method: "POST", body })).text());
  };
</script>"""


async def answer(request):
    if request.method == "GET":
        return web.Response(text=PAGE, content_type="text/html")
    await asyncio.sleep(ANSWER_SECONDS)
    return web.Response(text=f"That has {len(await request.text())} letters, by my count.")


def megabytes():
    """Of this process, Playwright and the browser, with shared pages counted once."""
    total = 0
    for process in (psutil.Process(), *psutil.Process().children(recursive=True)):
        try:
            total += process.memory_full_info().pss
        except psutil.Error:
            continue
    return total >> 20


async def converse(page, queries):
    """The seconds beyond the page's own answer, of each turn but the first, which loads it."""
    session, extra = Session(), []
    for turn in range(TURNS):
        text, began = "a" * (turn + 1), time.monotonic()
        reply = await page.complete(Request((Message("user", text),), session=session))
        extra.append(time.monotonic() - began - ANSWER_SECONDS)
        assert reply.text == f"That has {len(text)} letters, by my count.", reply
        queries.append(turn)
    await session.close()
    return extra[1:]


def spread(seconds):
    return f"median {statistics.median(seconds):.2f} s, most {max(seconds):.2f} s"


async def main(total):
    server = web.ServerRunner(web.Server(answer))
    await server.setup()
    await web.TCPSite(server, "127.0.0.1", 0).start()
    page = ChatPage(BrowserSpec(type="browser", url=f"http://127.0.0.1:{server.addresses[0][1]}"))
    queries, memory, together = [], [], []

    async def work():
        while len(queries) < total:
            together.extend(await converse(page, queries))

    try:
        alone = [seconds for _ in range(5) for seconds in await converse(page, [])]
        print(f"Added to a query, alone: {spread(alone)}; load average {os.getloadavg()[0]:.1f}")
        workers = asyncio.gather(*(work() for _ in range(CONVERSATIONS_AT_ONCE)))
        while not workers.done():
            await asyncio.wait([workers], timeout=3)
            memory.append((len(queries), await asyncio.to_thread(megabytes)))
        await workers
    finally:
        await page.close()
        await server.cleanup()
    print(f"{CONVERSATIONS_AT_ONCE} at once: {spread(together)}; load {os.getloadavg()[0]:.1f}")
    for fifth in range(5):
        sizes = [size for count, size in memory if min(5 * count // total, 4) == fifth]
        if sizes:
            usual = statistics.median(sizes)
            print(f"To query {(fifth + 1) * total // 5}: {usual:.0f} MB, at most {max(sizes)} MB")


if __name__ == "__main__":
    asyncio.run(main(int(sys.argv[1]) if sys.argv[1:] else 1000))
