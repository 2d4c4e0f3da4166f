"""`headcount forget`"""

import sys
from collections import Counter
from typing import Annotated

import typer

from headcount.cli import options
from headcount.errors import HeadcountError


def forget(
    images: options.Images,
    models: Annotated[
        bool, typer.Option("--models", help="Also delete the models trained on them, registered or not.")
    ] = False,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="List what would be deleted.")] = False,
    yes: options.Yes = False,
    home: options.Home = None,
) -> None:
    """Delete the labels, frames and sample pictures that were stored from these. They themselves stay."""
    from headcount.admin.forget import find_traces
    from headcount.storage.workspace import Workspace

    traces = find_traces(images, Workspace.locate(home))
    doomed = [trace for trace in traces if models or not trace.is_model]
    summary = ", ".join(f"{kind}: {n}" for kind, n in Counter(trace.kind for trace in doomed).items())
    if not doomed:
        typer.echo("No labels or pictures from these photos are stored.")
    elif dry_run:
        typer.echo("\n".join(f"{trace.kind}: {trace.address}" for trace in doomed))
    elif yes or (sys.stdin.isatty() and typer.confirm(f"Delete for good ({summary})?", err=True)):
        for trace in doomed:
            trace.delete()
        typer.echo(f"Deleted {summary}.")
    else:
        raise HeadcountError(f"nothing was deleted ({summary}); confirm at the prompt, or pass --yes")
    if kept := [trace.address for trace in traces if trace.is_model and not models]:
        typer.echo("\n  ".join(["Trained on them, and kept unless you pass --models:", *kept]))
