"""The settings of a chat page."""

from typing import Annotated, Any, Literal, Self

from pydantic import Field, PlainSerializer, model_validator

from redteam.models.browser import login
from redteam.models.fields import FilePath, Strings, Url
from redteam.models.keys import secrets
from redteam.models.spec import ModelSpec

# Between the selector of an iframe and that of an element inside it.
INTO_FRAME = " >>> "
NAMED_ERRORS = (
    '[class*="error" i], [id*="error" i], [data-testid*="error" i], [data-testid*="exception" i]'
)

Echo = Literal["bubble", "inside"]
Work = Literal["requests", "timers"]


def _mask_address(url: str) -> str:
    """A page's fragment often chooses its view, and is never sent."""
    address, mark, fragment = url.partition("#")
    return secrets.mask_url(address) + mark + (secrets.MASK if "=" in fragment else fragment)


class BrowserSpec(ModelSpec):
    meters_itself = True

    url: Annotated[Url, PlainSerializer(_mask_address)]
    """The page's address. Unless `box` and `reply` are given, each run first works out the
    settings that are not, as `init --url` does."""
    open: Strings = ()
    """What to click, in this order, until the box shows: a banner's button, a launcher."""
    reset: Strings = ()
    """What to click to begin a conversation, where the application keeps one thread for its user.
    Conversations then take turns."""
    box: str | None = None
    """Where a message is typed. Inside an iframe, write `IFRAME >>> BOX`. The selectors below are
    looked up in the box's frame."""
    send: str | None = None
    """The button that sends it. Unset, Enter does."""
    attach: str | None = None
    """With `accepts`: the page's `<input type="file">`, or a button that opens the dialog for
    choosing a file. Unset, the first such input that takes the attachment's type."""
    reply: str | None = None
    """CSS that matches each of the assistant's bubbles."""
    echo: Echo | None = None
    """Where `reply` takes in our own message, to leave it out: as a `bubble` before the reply's, or
    `inside` one element with it."""
    replaces: bool = False
    """Whether each reply takes the place of the one before."""
    ignore: Strings = ()
    """CSS for what stands in a bubble and is no part of the reply, such as a name or a time."""
    greeting: int = Field(0, ge=0)
    """How many bubbles it shows by itself, to wait for before the first message."""
    busy: Strings = ()
    """CSS for what shows only while it answers, such as a typing indicator."""
    interim: Strings = ()
    """Texts that hold a reply's place until it comes, such as `Thinking…`."""
    wait_for: tuple[Work, ...] = ()
    """`requests`, `timers` or both: a reply goes on while the page has any that it began since."""
    quiet: float = Field(3, gt=0, le=600)
    """Seconds with no change and no sign of work, after which a reply is finished."""
    error: str = f'[role="alert"], {NAMED_ERRORS}'
    """CSS for what shows an error. New text there is a failed request, and no reply."""
    blocked_status: tuple[int, ...] = ()
    """Statuses of the page's request that mean the application's filter spoke, such as `[403]`."""
    hosts: Strings = ()
    """Hosts that the page needs for a reply, beyond those that it used while it loaded."""
    state: FilePath | None = None
    """A file with the cookies and storage of a signed-in browser. `redteam renew` replaces it."""
    executable: str | None = None
    """The browser's program. Unset, it is the Chromium or Chrome that is installed, or else
    Playwright's own."""
    timeout: float = Field(120, gt=0)
    """Seconds for the page to show its box, and again for a whole reply."""
    retries: int = Field(1, ge=0, le=20)
    """Further tries after a failure that may pass. Each loads the page again."""

    @model_validator(mode="after")
    def _takes_only_typed_text(self) -> Self:
        if self.system or self.history:
            raise ValueError("a page takes no `system` or `history`")
        return self

    def having(self, **settings: Any) -> Self:
        return self.model_copy(update=settings)

    @property
    def name(self) -> str:
        return f"page at {secrets.mask_url(self.url).partition('?')[0]}"

    @property
    def stateful(self) -> bool:
        return True

    @property
    def deadline(self) -> None:
        """The adapter keeps the time itself, so that it can tell what the page showed by then."""
        return None

    def credentials(self) -> list[str]:
        saved = login.read_state(self.state) if self.state and self.state.exists() else {}
        return [*secrets.secrets_in({"url": self.url}), *login.tokens_in(saved)]

    @property
    def urls(self) -> tuple[str, ...]:
        return (self.url,)

    @property
    def runs_code(self) -> bool:
        return True
