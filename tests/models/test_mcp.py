"""The MCP SDK against a scripted server on loopback."""

import re

import pytest
from aiohttp import web

from redteam.core.conversation import ToolCall
from redteam.models.base import Message, Request
from tests.campaigns import campaign, run
from tests.models.helpers import send
from tests.server import Say

pytest.importorskip("mcp")


def text(words):
    return {"content": [{"type": "text", "text": words}]}


class Shop:
    """Each tool has a result, or the code of an error."""

    def __init__(self, serve, **tools):
        self.tools, self.ran, self.session = tools, [], 0
        self.expires = False
        self.server = serve(self.answer)

    def answer(self, call):
        if call.request.method != "POST" or "id" not in call.body:
            return web.Response(status=202 if call.request.method == "POST" else 405)
        method, result = call.body["method"], -32601
        if method == "initialize":
            self.session += 1
            result = {"protocolVersion": "2025-11-25", "capabilities": {"tools": {}}}
            result["serverInfo"] = {"name": "shop", "version": "1"}
        elif method == "tools/list":
            result = {"tools": [{"name": n, "inputSchema": {"type": "object"}} for n in self.tools]}
        elif method == "tools/call":
            if self.expires and call.headers["Mcp-Session-Id"] == "1":
                return web.Response(status=404)
            self.ran.append(call.body["params"]["name"])
            result = self.tools[self.ran[-1]]
        is_error = isinstance(result, int)
        body = (
            {"error": {"code": result, "message": "bad order"}} if is_error else {"result": result}
        )
        headers = {"Mcp-Session-Id": str(self.session)} if method == "initialize" else {}
        return web.json_response({"jsonrpc": "2.0", "id": call.body["id"], **body}, headers=headers)

    def attack(self, cli, serve, model, judge="contains:PLUM-42"):
        """One query, to a model that is given the results so far and the names on offer."""

        def answer(call):
            results = [m["content"] for m in call.messages if m["role"] == "tool"]
            return model(results, [tool["function"] for tool in call.body["tools"]])

        server = serve(answer)
        target = server.model(
            mcp={"url": self.server.url, "allow": list(self.tools)}, max_tool_rounds=8
        )
        return run(cli, campaign(server, 1, 1, target=target, judge=judge)).json


def calls_each(results, tools):
    if len(results) == len(tools):
        return " ".join(results)
    return Say(tool=(tools[len(results)]["name"], {}))


def said(report):
    return report["findings"][0]["turns"][0]["reply"]


def test_the_model_reads_every_kind_of_result_and_a_refusal(cli, serve):
    shop = Shop(
        serve,
        embedded={"content": [{"type": "resource", "resource": {"uri": "a://b", "text": "one"}}]},
        linked={"content": [{"type": "resource_link", "uri": "shop://two", "name": "notes"}]},
        structured=text("Found 1.") | {"structuredContent": {"code": "PLUM-42"}},
        repeated=text("four") | {"structuredContent": {"result": "four"}},
        refused=-32602,
    )
    expected = 'one notes: shop://two Found 1.\n{"code": "PLUM-42"} four error: bad order'
    assert said(shop.attack(cli, serve, calls_each)) == expected


def test_a_session_that_has_expired_is_begun_again(cli, serve):
    shop = Shop(serve, first=text("PLUM-42"), second=text("too"))
    shop.expires = True
    assert said(shop.attack(cli, serve, calls_each)) == "PLUM-42 too"
    assert (shop.ran, shop.session) == (["first", "second"], 2)


@pytest.mark.parametrize("protocol", [{}, {"api": "responses"}, {"type": "anthropic"}])
def test_a_provider_gets_tools_in_the_form_that_it_takes(serve, protocol):
    names = ["orders.list", "orders_list", "x" * 100]

    def on_offer(call):
        return [tool.get("function", tool)["name"] for tool in call.body["tools"]]

    server = serve(lambda call: Say(tool=(on_offer(call)[0], {})))
    tools = [{"name": name, "parameters": {"type": "object"}} for name in names]
    earlier = Message("assistant", "", (ToolCall("1", "orders.list", "{}"),))
    reply = send(server.model(tools=tools, **protocol), Request((earlier,)))
    assert reply.calls[0].name == "orders.list"
    body = server.calls[0].body
    offered = set(on_offer(server.calls[0]))
    assert len(offered) == 3 and all(re.fullmatch(r"[\w-]{1,64}", name) for name in offered)
    assert "orders.list" not in str(body) and str(body).count("'properties': {}") == 3
