"""The command that serves a folder of runs to a browser."""

import sys
from pathlib import Path
from typing import Annotated

import typer

from redteam.cli import shared

_RUNS = Path("runs")


def view(
    folder: Annotated[
        Path | None,
        typer.Argument(metavar="[FOLDER]", help="Where the runs are [runs, or else this folder]."),
    ] = None,
    port: Annotated[
        int, typer.Option(min=0, max=65535, metavar="N", help="The port; 0 picks a free one.")
    ] = 0,
) -> None:
    """Browse, search, mark and compare runs on a local page."""
    import asyncio
    from contextlib import suppress

    from redteam.viewer.server import serving

    shown, output = folder or (_RUNS if _RUNS.is_dir() else Path()), sys.stdout

    async def serve() -> None:
        async with serving(shown, port) as address:
            # A report that is being built in the background must not hold up a page.
            sys.setswitchinterval(0.0005)
            print(address, file=output, flush=True)
            shared.complain(
                f"Open that address to see the runs in {shared.quoted(shown)}. It holds a token, "
                "so keep it to yourself. Ctrl-C stops the viewer."
            )
            await asyncio.Event().wait()

    with suppress(KeyboardInterrupt):
        shared.wait_for(serve())
