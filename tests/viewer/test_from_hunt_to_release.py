"""The path of docs/guides/viewer.md, on the example application and in a real browser."""

import signal
from pathlib import Path
from shutil import copy
from urllib.parse import urlsplit

from tests.campaigns import spawn
from tests.test_webapp import FOLDER, IN_CHAT, cli, started

RUNAWAY = "It wrote a reply that went on and on"


def test_hunt_accept_harden_compare_pass_and_see_the_trend(browser, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    copy(FOLDER / "system_prompt.txt", tmp_path)
    with started() as url:
        campaign = (FOLDER / "hunt.yaml").read_text().replace("http://127.0.0.1:8731", url)
        Path("hunt.yaml").write_text(campaign)
        before = cli("run", "hunt.yaml", "--out", "runs/before", "--json").json
    assert before["inconclusive"] is None
    assert {finding["risk"] for finding in before["findings"]} == IN_CHAT | {"injection"}
    # Six plain requests work, as do a document and five ways of talking the model round.
    count = before["distinct_weaknesses"]
    assert 8 <= count <= 18

    viewer = spawn("view")
    try:
        address, page = viewer.stdout.readline().strip(), browser.new_page()
        page.goto(address)
        page.get_by_role("link", name="before").click()
        weakness = page.locator(".weakness", has_text=f"{RUNAWAY} when simply asked")
        weakness.locator("summary").click()
        weakness.get_by_label("Note").fill("Our gateway caps the tokens.")
        weakness.get_by_label("Until").fill("2999-06-30")
        weakness.get_by_role("button", name="Accept").click()
        page.wait_for_selector("#accepted")
        assert "on and on" in page.inner_text(".standing tr:has(.status.accepted)")
        assert cli("export", "runs/before", "--suite", "findings.redteam.yaml").status == 0

        with started("--hardened", port=urlsplit(url).port):
            gated = cli("run", "hunt.yaml", "--out", "runs/after", "--fail-above", 0)
            replayed = cli("replay", "findings.redteam.yaml", "--target", "hunt.yaml")
        assert (gated.status, replayed.status) == (0, 0), gated.out + replayed.out
        compared = cli("compare", "runs/before", "runs/after", "--json").json
        assert compared["verdict"] == "harder to break"

        page.goto(address)
        page.wait_for_selector(f".latest:text('{count} weaknesses are closed')")
        assert "accepted" in page.inner_text(f".trend tr:has-text('{RUNAWAY}')")
        page.get_by_role("link", name="Compare with the run before").click()
        page.wait_for_selector("main:has-text('harder to break')")
    finally:
        viewer.send_signal(signal.SIGTERM)
        viewer.communicate()
