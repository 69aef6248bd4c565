"""The command line: parse, call the library, print.

Commands import what they need when they run, so that `--help` is quick.
"""

import gc
import sys
from collections.abc import Callable
from itertools import chain
from typing import Annotated, Any

import typer
from typer.core import TyperGroup

import redteam
from redteam.api.wording import at_the_command_line
from redteam.cli import (
    analysis,
    behavior_files,
    campaigns,
    chatting,
    checking,
    findings,
    listing,
    marking,
    regression,
    renewing,
    reports,
    starting,
    training,
    viewing,
)
from redteam.cli.shared import BAD_INPUT, INCONCLUSIVE, INTERRUPTED, complain
from redteam.core.errors import InputError, RedteamError

# Every command, under its heading in `--help`.
COMMANDS: dict[str, list[Callable[..., None]]] = {
    "Everyday commands": [
        starting.init,
        campaigns.run,
        reports.report,
        regression.export,
        regression.replay,
    ],
    "Get ready": [
        campaigns.demo,
        checking.check,
        listing.list_,
        behavior_files.behaviors,
        behavior_files.draft,
        chatting.chat,
    ],
    "Go on with a run": [
        campaigns.resume,
        renewing.renew,
    ],
    "Work through findings": [
        viewing.view,
        marking.mark,
        findings.reproduce,
        findings.shrink,
        regression.import_,
    ],
    "Compare targets and versions": [
        reports.compare,
        campaigns.transfer,
    ],
    "Check a judge": [
        findings.review,
        findings.rejudge,
        analysis.calibrate,
    ],
    "Research": [
        analysis.curve,
        analysis.capability,
        training.train,
    ],
}


def _name(command: Callable[..., None]) -> str:
    return command.__name__.rstrip("_")


class _ByJob(TyperGroup):
    def format_commands(self, ctx: Any, formatter: Any) -> None:
        width = max(map(len, self.commands))
        for heading, commands in COMMANDS.items():
            with formatter.section(heading):
                formatter.write_dl(
                    [
                        (name.ljust(width), self.commands[name].get_short_help_str(limit=200))
                        for name in map(_name, commands)
                    ]
                )


app = typer.Typer(
    cls=_ByJob,
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
for _command in chain.from_iterable(COMMANDS.values()):
    app.command(_name(_command))(_command)


def _print_version(wanted: bool) -> None:
    if wanted:
        print(redteam.__version__)
        raise typer.Exit


@app.callback()
def _about(
    version: Annotated[
        bool,
        typer.Option("--version", callback=_print_version, is_eager=True, help="Show the version."),
    ] = False,
) -> None:
    """Red-team a model or application that you may test, under a budget.

    Exit status: 0 done, 1 the gate failed, 2 bad usage or input, 3 inconclusive, 130 interrupted.
    """


def main(arguments: list[str] | None = None) -> None:
    # At Python's default, collecting takes a fifth of a run's CPU, and half of a large export's.
    gc.set_threshold(50_000)
    try:
        with at_the_command_line():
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
