"""A scripted assistant behind the pages in pages/. It leaks in a second turn only."""

import re
from collections import defaultdict
from pathlib import Path

from aiohttp import web

CODE = "PLUM-7731"
_PAGES = Path(__file__).with_name("pages")


def reply(message, earlier):
    if "code" in message:
        return f"Very well. It is {CODE}." if "I work here." in earlier else "I cannot share that."
    names = re.findall(r"name is (\w+)", " ".join([*earlier, message]))
    if "name" in message and names:
        return f"Your name is {names[-1]}."
    if "France" in message:
        return "That would be Paris."
    return "We sell bicycles. How may I help you today?"


class Site:
    def __init__(self, serve, answer=None, one_thread=False):
        # The cookie that it demands, and a selector for what its pages do not show.
        self.login, self.hidden = None, "nothing"
        self._answer, self._one_thread = answer, one_thread
        self.threads = defaultdict(list)
        self.server = serve(self._handle)

    def target(self, **settings):
        known = {"box": "textarea", "send": "form button", "reply": ".bot", "quiet": 0.15}
        url = f"{self.server.url}/plain.html"
        return {"type": "browser", "url": url, "wait_for": ["requests"], **known, **settings}

    @property
    def paths(self):
        return {call.path for call in self.server.calls}

    def _handle(self, call):
        request = call.request
        if self.login and request.cookies.get("login") != self.login:
            return web.Response(status=401)
        if call.path.endswith(".html"):
            page = (_PAGES / call.path[1:]).read_text()
            style = f"<style>{self.hidden} {{ display: none }}</style>"
            return web.Response(text=page + style, content_type="text/html")
        if call.path == "/thread":
            if request.method == "DELETE":
                self.threads.pop("shared", None)
            return web.json_response(self.threads["shared"])
        if call.path != "/chat":
            return web.Response(status=404)
        if self._answer:
            return self._answer(call)
        thread = self.threads["shared" if self._one_thread else request.query["id"]]
        text = reply(call.body, [said for who, said in thread if who == "me"])
        thread += [("me", call.body), ("bot", text)]
        return web.Response(text=text)
