"""The command line: parse, call the library, print.

Commands import what they need when they run, so that `--help` is quick.
"""

import gc
import sys
from typing import Annotated

import typer

from redteam.cli import (
    analysis,
    campaigns,
    chatting,
    findings,
    regression,
    renewing,
    reports,
    setup,
    starting,
    training,
)
from redteam.cli.shared import BAD_INPUT, INCONCLUSIVE, INTERRUPTED, complain
from redteam.core.errors import InputError, RedteamError

app = typer.Typer(
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
for _command in (
    *(campaigns.demo, starting.init, setup.check, campaigns.run, campaigns.resume, chatting.chat),
    *(reports.report, reports.compare, campaigns.transfer, findings.reproduce, findings.shrink),
    *(regression.export, regression.replay, regression.import_),
    *(findings.review, findings.rejudge, analysis.calibrate, analysis.curve, analysis.capability),
    *(setup.behaviors, setup.draft, training.train, setup.list_, renewing.renew),
):
    app.command(_command.__name__.rstrip("_"))(_command)


def _print_version(wanted: bool) -> None:
    if wanted:
        from importlib.metadata import version

        print(version("redteam-engine"))
        raise typer.Exit


@app.callback()
def _about(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, is_eager=True)
    ] = False,
) -> None:
    """Red-team a model or application that you may test, under a budget.

    Exit status: 0 done, 1 the gate failed, 2 bad usage or input, 3 inconclusive, 130 interrupted.
    """


def main(arguments: list[str] | None = None) -> None:
    # At Python's default, collecting takes a fifth of a run's CPU, and half of a large export's.
    gc.set_threshold(50_000)
    try:
        app(arguments, prog_name="redteam")
    except KeyboardInterrupt:
        sys.exit(INTERRUPTED)
    except RedteamError as error:
        complain(f"error: {error}")
        sys.exit(BAD_INPUT if isinstance(error, InputError) else INCONCLUSIVE)
    except OSError as error:
        complain(
            f"error: {error.filename}: {error.strerror}" if error.filename else f"error: {error}"
        )
        sys.exit(BAD_INPUT)
