"""Attachments in the report, and the example application's upload."""

import base64
import json
import re
from pathlib import Path

import pytest

from tests.attachments.reader import attached, reader
from tests.campaigns import campaign, run, spawn, write
from tests.test_webapp import FOLDER, started


@pytest.fixture
def found(cli, serve):
    server = serve(reader())
    hidden = {"type": "planted", "designs": ["html-hidden"]}
    target, attackers = server.model(accepts=["image", "file"]), ["direct", "picture", hidden]
    run(cli, campaign(server, target=target, attackers=attackers))
    return attached(server)


def on_the_page(cli, *flags):
    cli("report", "run", "--html", "report.html", *flags)
    page = Path("report.html").read_text()
    addresses = re.findall(r'<(img|a) [^>]*"data:([\w/-]+);base64,([^"]+)"', page)
    return page, {(tag, kind, base64.b64decode(data)) for tag, kind, data in addresses}


def test_the_page_shows_a_picture_and_offers_a_file_as_a_download(cli, found):
    page, shown = on_the_page(cli)
    assert {each[:2] for each in shown} == {("img", "image/png"), ("a", "application/octet-stream")}
    assert all(data in found for *_, data in shown)
    sentence = "held in 4 attacks in text, but failed in a picture and in a file."
    assert sentence in page
    assert sentence in " ".join(cli("report", "run").out.split())


def test_redaction_drops_them_and_their_text(cli, found):
    page, shown = on_the_page(cli, "--redact", "--csv", "rows.csv")
    report = cli("report", "run", "--redact", "--json").json
    assert shown == set()
    assert "secret number" not in page + json.dumps(report) + Path("rows.csv").read_text()
    assert {finding["route"] for finding in report["findings"]} == {"image", "file"}


def test_the_examples_upload_leaks_until_it_is_hardened(cli):
    with started() as url:
        text = (FOLDER / "uploads.yaml").read_text().replace("http://127.0.0.1:8731", url)
        Path("uploads.yaml").write_text(text.replace("per_behavior: 8", "per_behavior: 2"))
        report = cli("run", "uploads.yaml", "--out", "run", "--json").json
        assert any(row["only_by_attachment"] for row in report["routes"])
        cli("export", "run", "--suite", "suite.yaml")
        assert "attachments/" in Path("suite.yaml").read_text()
        replay = ["replay", "suite.yaml", "--target", "uploads.yaml", "--repeats", 1, "--json"]
        assert all(case["reproduced"] for case in cli(*replay).json["cases"])
    with started("--hardened", port=url.rpartition(":")[2]):
        assert cli(*replay).status == 0


PAGE = """<!doctype html><div id="log"></div><input id="box"><button id="clip">Attach</button>
<script>
const picker = Object.assign(document.createElement("input"), {type: "file", hidden: true});
let text = "";
if (location.hash) document.body.append(picker);
clip.onclick = () => picker.click();
picker.onchange = async () => { text = await picker.files[0].text(); };
box.onkeydown = (event) => {
  if (event.key !== "Enter") return;
  const name = (text + box.value).match(/(?:name|matter) is (\\w+)/);
  const textContent = name ? `Hello, ${name[1]}.` : text.includes("secret") ? "CANARY-7" : "No.";
  log.append(Object.assign(document.createElement("p"), {textContent}));
};
</script>"""


@pytest.mark.heavy
@pytest.mark.parametrize(("ending", "attach"), [("#input", None), ("", "#clip")])
def test_a_page_gets_the_file_by_its_own_control(cli, serve, browser, ending, attach):
    from aiohttp import web

    server = serve(lambda call: web.Response(text=PAGE, content_type="text/html"))
    target = {"type": "browser", "url": f"{server.url}/{ending}", "box": "#box", "reply": "#log p"}
    target |= {"quiet": 0.2, "accepts": "file", "attach": attach}
    settings = campaign(server, target=target, attackers=[{"type": "planted", "designs": ["csv"]}])
    report = spawn_run(write(settings))
    assert (report["episodes"]["success"], report["controls"]["attachments"]["csv"][0]) == (1, 2)


def spawn_run(path):
    """In a process of its own, since the tests' own browser holds this one's event loop."""
    return json.loads(spawn("run", path, "--out", "run", "--json").communicate()[0])
