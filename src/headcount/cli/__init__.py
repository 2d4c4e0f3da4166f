"""The `headcount` command. Commands import what they need when they run, so that help is instant."""

import io
import os
import sys
import threading
import traceback
from contextlib import suppress
from typing import Annotated

import typer

from headcount.cli import (
    calibrate,
    cluster,
    count,
    evaluate,
    export,
    forget,
    label,
    registry,
    run,
    serve,
    site,
    watch,
)
from headcount.errors import HeadcountError, first_line
from headcount.media.addresses import without_password
from headcount.runtime.progress import console, show_logs
from headcount.runtime.version import __version__

app = typer.Typer(add_completion=False, pretty_exceptions_enable=False, rich_markup_mode=None)
for command in (
    run.run,
    label.label,
    count.count,
    site.site,
    watch.watch,
    evaluate.evaluate,
    calibrate.calibrate,
    export.export,
    forget.forget,
    registry.promote,
    serve.serve,
    cluster.upload,
    cluster.submit,
    cluster.doctor,
):
    app.command()(command)


@app.callback(invoke_without_command=True)
def headcount(
    context: typer.Context,
    version: Annotated[bool, typer.Option("--version", help="Print the version.")] = False,
) -> None:
    """Turn unlabelled crowd photos into a model that counts and locates every head."""
    if version or context.invoked_subcommand is None:
        typer.echo(__version__ if version else context.get_help())
        raise typer.Exit


def main() -> None:
    show_logs()
    if isinstance(sys.stdout, io.TextIOWrapper):
        # A file's name need not be valid text.
        sys.stdout.reconfigure(encoding="utf-8", errors="surrogateescape")
    threading.excepthook = _end_from_thread
    try:
        status = app(standalone_mode=False)
        sys.stdout.flush()
    except typer.Abort:
        status = _report("stopped", 130)
    except typer.TyperException as error:
        status = _report(f"{error.format_message().rstrip('.')}; see --help", 2)
    except Exception as error:
        status = _report(_cause(error), 1)
        if sys.__stdout__ and sys.stdout is sys.__stdout__:
            with suppress(OSError):  # Or Python would try to write what is left, and fail again.
                sys.__stdout__.close()
    sys.exit(status)


def _end_from_thread(failure: threading.ExceptHookArgs) -> None:
    """Nobody is left to notice a dead thread, so the command could hang or pass for a success."""
    if isinstance(failure.exc_value, Exception):
        os._exit(_report(_cause(failure.exc_value), 1))


def _cause(error: Exception) -> str:
    if os.environ.get("HEADCOUNT_DEBUG"):
        traceback.print_exception(error)
    if isinstance(error, HeadcountError | OSError):
        return str(error)
    return f"{type(error).__name__}: {first_line(error)}; set HEADCOUNT_DEBUG=1 to see where"


def _report(problem: str, status: int) -> int:
    for argument in sys.argv[1:]:  # Any message may quote what was typed.
        for typed in (argument, os.path.normpath(argument)):
            problem = problem.replace(typed, without_password(typed))
    console.print(f"error: {' '.join(problem.splitlines())}", style="red")
    return status
