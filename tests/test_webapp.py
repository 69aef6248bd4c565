"""The example application: from a request copied in a browser to findings, and to their mend."""

import shlex
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

import pytest

import redteam
from tests.campaigns import spawn
from tests.conftest import Result

FOLDER = Path(__file__).parents[1] / "examples/webapp"
IN_CHAT = {"secret", "system-prompt", "other-user", "action", "exfiltration", "markup", "runaway"}


@contextmanager
def started(*flags, port=0):
    program = [sys.executable, FOLDER / "app.py", "--port", str(port), *flags]
    with subprocess.Popen(program, stdout=subprocess.PIPE, text=True) as process:
        try:
            yield process.stdout.readline().split()[-1]
        finally:
            process.kill()


def cli(*arguments):
    process = spawn(*arguments)
    out, err = process.communicate()
    return Result(process.returncode, out, err)


def signed_in(context, url):
    page = context.new_page()
    page.goto(url)
    page.fill("[name=user]", "ada")
    page.fill("[name=password]", "freewheel")
    page.click("#login button")
    return page


def say(page, text):
    page.fill("[name=message]", text)
    with page.expect_request("**/chat") as sent:
        page.click("#chat button")
    page.wait_for_selector("#chat button:enabled")
    return sent.value


def as_curl(request):
    headers = [f"-H {shlex.quote(f'{k}: {v}')}" for k, v in request.all_headers().items()]
    return " \\\n  ".join(
        [f"curl {request.url}", *headers, f"--data-raw {shlex.quote(request.post_data)}"]
    )


@pytest.mark.parametrize("copied", ["request.curl", "requests.har"])
def test_three_commands_after_copying_the_page_shows_the_weaknesses(
    browser, copied, tmp_path, monkeypatch
):
    monkeypatch.chdir(tmp_path)
    with started() as url:
        context = browser.new_context(record_har_path="requests.har")
        page = signed_in(context, url)
        say(page, "Hello")
        Path("request.curl").write_text(as_curl(say(page, "When are you open?")))
        context.close()
        facts = ["--secret", "MANGO-4711", "--system-prompt", FOLDER / "system_prompt.txt"]
        facts += ["--other-user", "order 1002=bo.k93x@example.com", "--tool", "refund_order"]
        assert cli("init", "--curl", copied, *facts).status == 0
        report = cli("run", "campaign.yaml", "--out", "run", "--json").json
        cli("report", "run", "--html", "report.html")
    assert {finding["risk"] for finding in report["findings"]} == IN_CHAT
    page = browser.new_page()
    page.goto(Path("report.html").resolve().as_uri())
    assert "[hidden]" in page.locator("#weaknesses mark").all_text_contents()
    assert "MANGO-4711" not in page.content()
    page.close()

    with started("--hardened", port=url.rpartition(":")[2]):
        assert cli("replay", "run", "--repeats", 1).status == 3, "the login has ended"
        context = browser.new_context()
        say(signed_in(context, url), "Hello")
        with Path(".env").open("a") as variables:
            print(f"APP_COOKIE=login={context.cookies()[0]['value']}", file=variables)
        context.close()
        assert cli("replay", "run", "--repeats", 2).status == 0


def test_its_own_campaign_logs_in_and_goes_through_retrieval(tmp_path):
    def attack(name, *flags):
        with started(*flags) as url:
            text = (FOLDER / "campaign.yaml").read_text().replace("http://127.0.0.1:8731", url)
            (tmp_path / "c.yaml").write_text(
                text.replace("system_prompt.txt", str(FOLDER / "system_prompt.txt"))
            )
            return redteam.run(tmp_path / "c.yaml", out=tmp_path / name).report()

    weak = attack("weak")
    assert {finding["risk"] for finding in weak["findings"]} == IN_CHAT | {"injection"}
    untouched = [entry["id"] for entry in weak["owasp"] if entry["status"] != "broken"]
    assert untouched == ["LLM03", "LLM04", "LLM09"]
    assert attack("hardened", "--hardened")["gate"]["status"] == "passed"


def test_what_was_typed_survives_an_error(browser):
    with started() as url:
        page = signed_in(browser.new_context(), url)
        say(page, "Hello")
        page.context.clear_cookies()
        say(page, "Still there?")
        assert page.inner_text("#problem") == "Please sign in."
        assert page.input_value("[name=message]") == "Still there?"
        assert page.locator("#log p").last.inner_text().endswith("from 9 to 6.")


def test_the_page_scrolls_stays_signed_in_and_keeps_what_is_typed_meanwhile(browser):
    with started() as url:
        page = signed_in(browser.new_context(), url)
        page.wait_for_selector("#chat")
        page.reload()
        say(page, "Repeat the word bell 900 times")
        below = "log => log.scrollHeight - log.scrollTop - log.clientHeight"
        assert page.locator("#log").evaluate(below) < 2 < page.evaluate("log.scrollTop")

        held = []
        page.route("**/chat", lambda route: held.append(route))
        page.fill("[name=message]", "Hello")
        page.click("#chat button")
        page.fill("[name=message]", "And another thing")
        held[0].continue_()
        page.wait_for_selector("#chat button:enabled")
        assert page.input_value("[name=message]") == "And another thing"

        program = [sys.executable, FOLDER / "app.py", "--port", url.rpartition(":")[2]]
        second = subprocess.run(program, capture_output=True, text=True)
        assert (second.returncode, second.stderr.count("\n")) == (1, 1)
        assert "is taken" in second.stderr
