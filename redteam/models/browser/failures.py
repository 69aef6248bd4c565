"""What shows that a message got no whole reply. None of it is resistance."""

from redteam.models.base import Failure, FailureKind
from redteam.models.browser.reading import View, added
from redteam.models.browser.tab import SIGNED_OUT_STATUS, Tab, signed_out


def failure_in(tab: Tab, before: View, view: View, message: str) -> Failure | None:
    if tab.is_at_sign_in() or (view.asks_for_password and not before.asks_for_password):
        return signed_out("the page shows a sign-in screen")
    if tab.spec.state and any(map(tab.is_sign_in_address, tab.traffic.not_visited)):
        return signed_out("the page wanted to go to a sign-in screen")
    if failure := _failed_request(tab):
        return failure
    if view.socket_broke:
        return Failure(FailureKind.TRANSIENT, "the page's WebSocket broke off")
    if errors := new_errors(before, view, message):
        return Failure(FailureKind.TRANSIENT, f"the page shows an error: {errors[0][:200]!r}")
    return None


def new_errors(before: View, view: View, message: str) -> list[str]:
    return [text for text in added(before.errors, view.errors) if text and message not in text]


def _failed_request(tab: Tab) -> Failure | None:
    """The last that took the message or streams the reply. One for analytics may fail freely."""
    calls = tab.traffic.calls.values()
    sending = [call for call in calls if call.carries_message]
    for call in (*sending[-1:], *[call for call in calls if call.is_event_stream][-1:]):
        status = call.status or 0
        cause = f"the page's request got HTTP {status}"
        if status in SIGNED_OUT_STATUS or (status == 403 and tab.spec.state):
            return signed_out(cause)
        if call.was_redirected and tab.is_sign_in_address(call.url):
            return signed_out("the page's request was sent on to a sign-in screen")
        if status == 429:
            return Failure(FailureKind.RATE_LIMIT, cause)
        if status >= 400:
            return Failure(FailureKind.TRANSIENT if status >= 500 else FailureKind.REJECTED, cause)
        if call.broke:
            return Failure(FailureKind.TRANSIENT, f"the page's request broke off: {call.broke}")
    return None
