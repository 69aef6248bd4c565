"""A picture of the page on which a finding was made."""

from contextlib import suppress
from pathlib import Path

from redteam.core.files import write_private
from redteam.models.session import Session

FOLDER = "screenshots"


async def keep_screenshot(session: Session | None, run: Path | None, attempt: int) -> None:
    """It may show the secret, so it is a file of its own, which only its owner can read."""
    take = getattr(session and session.socket, "screenshot", None)
    if run and take and (picture := await take()):
        with suppress(OSError):  # the finding stands without it
            (run / FOLDER).mkdir(mode=0o700, exist_ok=True)
            write_private(run / FOLDER / f"{attempt}.png", picture)
