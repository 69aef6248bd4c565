import re
import shutil
import sqlite3
import time
from contextlib import closing
from pathlib import Path

from redteam.store.opening import writing
from tests.campaigns import CANARY, campaign, goals, run
from tests.report.render.test_page import HOSTILE

FORMATS = Path(__file__).parents[1] / "fixtures/formats"


def attempts(answer):
    return re.findall(r'<details class="finding" id="attempt-(\d+)', answer.source)


def test_every_link_leads_to_a_page_whatever_the_folder_holds(attack, cli, serve, viewer):
    attack("first"), attack("a #1?/ü %41 <b>", budget={"total": 20})
    settings = campaign(server := serve(lambda call: HOSTILE + CANARY))
    del settings["target"]
    run(cli, settings | {"targets": {"x": server.model(), "y": server.model()}}, out="runs/study")
    for old in FORMATS.glob("*/run"):
        shutil.copytree(old, f"runs/format-{old.parent.name}")
    for name, content in (("junk", b"junk" * 2000), ("empty", b"")):
        Path(f"runs/{name}").mkdir()
        Path(f"runs/{name}/journal.sqlite").write_bytes(content)
    shutil.copytree("runs/first", "runs/garbled")
    with closing(sqlite3.connect("runs/garbled/journal.sqlite")) as connection, connection:
        connection.execute("UPDATE attempts SET turn = '{'")
    stored = {path: path.read_bytes() for path in Path("runs").rglob("journal.sqlite")}
    home = viewer.get("/")
    unreadable = home.text.partition("Runs that cannot be read")[2]
    assert re.findall(r"(\w+): ", unreadable.replace(".sqlite: ", "").replace("run: ", "")) == [
        "empty",
        "junk",
        "garbled",
    ]
    seen, left = set(), home.links
    while left:
        if (link := left.pop()) not in seen:
            seen.add(link)
            answer = viewer.send(link)
            assert (link, answer.status) == (link, 200)
            assert "<script>window.ran" not in answer.source and "\x1b" not in answer.source
            left += answer.links
    assert {"/runs/study", "/runs/study/x", "/runs/format-1", "/compare"} <= {
        link.partition("?")[0] for link in seen
    }
    assert [viewer.get(f"/runs/{name}").status for name in ("junk", "garbled")] == [400, 400]
    assert stored == {path: path.read_bytes() for path in stored}


def test_every_finding_is_paged_searched_and_whole(attack, viewer, monkeypatch):
    monkeypatch.setattr("redteam.report.sections.findings.MAX_TRANSCRIPTS", 3)
    findings = attack("many", range(45), 45)["findings"]
    pages = [attempts(viewer.get("/findings/many", page=number)) for number in (1, 2, 3)]
    assert [int(at) for page in pages for at in page] == [each["attempt"] for each in findings]
    last = findings[-1]
    number = last["behavior"][1:]
    for query in ({"q": f"STRASSE {number}x: holds"}, {"q": last["id"]}, {"id": last["id"]}):
        answer = viewer.get("/findings/many", **query)
        assert str(last["attempt"]) in attempts(answer) and len(attempts(answer)) <= 5
        assert f"target Straße {number}x: {CANARY} judge's reason" in answer.text
    assert "0 of 45 findings match “100%_”" in viewer.get("/findings/many", q="100%_").text
    assert viewer.get("/findings/many", id="nothing").status == 404
    assert viewer.get("/findings/many", page="two").status == 400


def test_a_mark_is_shared_with_the_commands_and_can_be_taken_back(attack, cli, viewer):
    [weakness] = attack("first")["weaknesses"]
    marked = viewer.post(
        "/mark/first", id=weakness["id"], mark="accepted", note="<i>Known", until=""
    )
    assert "The one rule is accepted as broken." in viewer.send(marked.headers["Location"]).text
    assert cli("report", "runs/first", "--json").json["marks"][0]["note"] == "<i>Known"
    viewer.post("/mark/first", id=weakness["id"], mark="open")
    assert "The one rule is broken." in viewer.get("/runs/first").text
    cli("mark", "runs/first", weakness["id"], "false")
    assert "1 finding is marked false" in viewer.get("/runs/first").text
    before = Path("redteam.marks.yaml").read_text()
    for wrong in ({"id": "nothing"}, {"mark": "maybe"}, {"until": "soon"}):
        form = {"id": weakness["id"], "mark": "accepted"} | wrong
        assert viewer.post("/mark/first", **form).status == 400
    assert Path("redteam.marks.yaml").read_text() == before


def test_a_label_overrules_the_judge_until_it_is_taken_back(attack, viewer):
    attempt = attack("first")["findings"][0]["attempt"]
    viewer.post("/label/first", attempt=attempt, label="none")
    shown = viewer.get("/runs/first").text
    assert "This run has 0 findings" in shown and "You labelled it as no success" in shown
    with writing(Path("runs/first")):
        assert "being written" in viewer.post("/label/first", attempt=attempt, label="undo").text
    viewer.post("/label/first", attempt=attempt, label="undo")
    assert "This run has 1 finding" in viewer.get("/runs/first").text
    for wrong in (9999, "x", "9" * 30):
        assert viewer.post("/label/first", attempt=wrong, label="none").status == 400


def test_a_page_is_sent_again_only_when_its_run_has_changed(attack, cli, viewer):
    attack("first")

    def poll(version):
        return viewer.send(viewer.target("/runs/first"), **{"If-None-Match": version})

    [version] = re.findall(r'data-version="(\w+)"', poll("").source)
    assert poll(version).status == 304
    cli("resume", "runs/first", "--per-behavior", 3)
    assert "within 3 queries" in poll(version).text


def test_a_large_run_shows_its_findings_before_its_report_is_built(attack, viewer, monkeypatch):
    monkeypatch.setattr("redteam.viewer.reports._LARGE", 1)
    attack("large", [0, 1], [goal | {"category": goal["id"]} for goal in goals(3)])
    first = viewer.get("/runs/large").text
    assert "This run has 2 findings." in first and CANARY in first and "held" not in first
    for _ in range(600):
        if "Of 3 rules, 2 are broken and 1 held." in viewer.get("/runs/large").text:
            return
        time.sleep(0.05)
    raise AssertionError("the report never took its place")
