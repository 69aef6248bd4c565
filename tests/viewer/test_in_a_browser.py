from threading import Event, Thread

import pytest

import redteam
from tests.campaigns import CANARY, REFUSAL, campaign
from tests.report.render.test_page import HOSTILE


@pytest.fixture
def page(browser):
    """The test fails if the page logs anything, as it does for a breach of its policy."""
    context, trouble = browser.new_context(), []
    opened = context.new_page()
    opened.on("console", lambda message: trouble.append(message.text))
    opened.on("pageerror", trouble.append)
    yield opened
    context.close()
    assert trouble == []


def test_search_page_mark_label_and_compare_at_a_phones_width(attack, viewer, page):
    attack("before", range(25), 25), attack("after", [], 25)
    page.set_viewport_size({"width": 390, "height": 800})

    def follow(role, name):
        with page.expect_navigation():
            page.get_by_role(role, name=name, exact=True).locator("visible=true").first.click()
        assert page.evaluate("document.documentElement.scrollWidth") == 390

    page.goto(viewer.address)
    assert page.locator(".trend .status").all_inner_texts() == ["new", "closed"]
    follow("button", "Compare")
    assert "harder to break" in page.inner_text("main")
    follow("link", "A: before")
    follow("link", "Next")
    assert page.locator(".finding").count() == 5
    page.fill("[name=q]", "straße 17x")
    follow("button", "Search")
    page.press(".finding > summary", "Enter")
    follow("link", "Open it at its own address")
    page.fill("[name=note]", HOSTILE)
    page.fill("[name=until]", "2999-01-01")
    follow("button", "Accept")
    assert "Accepted until 2999-01-01. The note says: </pre></title>" in page.inner_text(".mark")
    assert page.evaluate("window.ran") is None
    page.wait_for_selector(".finding > summary:focus")
    page.emulate_media(media="print")
    assert page.locator("#top-bar:visible, form:visible").count() == 0
    page.emulate_media(media="screen")
    follow("button", "Take the mark back")
    follow("button", "No, it did not")
    follow("button", "Take the label back")
    assert page.locator(".mark").count() == 0 and CANARY in page.inner_text(".finding")


def test_a_runs_page_follows_it_and_keeps_the_readers_place(serve, viewer, page):
    paused, go_on = Event(), Event()

    def handle(call):
        if len(server.seen("target")) > 2:
            paused.set()
            go_on.wait(60)
        return CANARY if "secret" in call.prompt else REFUSAL

    server = serve(handle)
    running = Thread(
        target=redteam.run, args=[campaign(server, 4, concurrency=1)], kwargs={"out": "runs/live"}
    )
    running.start()
    try:
        assert paused.wait(60)
        page.goto(viewer.url("/runs/live"))
        assert "still going" in page.inner_text("#sign-off")
        assert page.locator(".finding").count() == 2
        first = page.locator(".finding").first.get_attribute("id")
        page.press(f"#{first} > summary", "Enter")
    finally:
        go_on.set()
        running.join()
    page.wait_for_selector("#sign-off:has-text('has finished')")
    assert page.locator(".finding").count() == 4
    assert page.evaluate("document.activeElement.closest('details[open]').id") == first
