"""`headcount calibrate`"""

import json
import shlex
from typing import Annotated

import typer

from headcount.cli import options


def calibrate(
    dataset: Annotated[str, typer.Argument(metavar="DATASET", help="About ten photos, and their counts.")],
    model: options.ModelRef = None,
    zones: Annotated[
        str | None,
        typer.Option(metavar="FILE", help="A zones or site file, whose ignored regions you left out."),
    ] = None,
    name: Annotated[
        str | None, typer.Option(help="The name in the registry; by default the model's own, or headcount.")
    ] = None,
    as_json: options.Json = False,
    home: options.Home = None,
) -> None:
    """Make a new version of a model, with corrected counts and a 90% interval."""
    from headcount.steps.calibrate import calibrate_model
    from headcount.storage.workspace import Workspace

    result = calibrate_model(
        dataset, "starter" if model is None else model, zones, name, Workspace.locate(home)
    )
    if as_json:
        typer.echo(json.dumps(result.to_json()))
        return
    standing = (
        "the challenger" if result.is_challenger else "no challenger, as the model that it corrects was none"
    )
    typer.echo(
        f"Counts are multiplied by {result.factor:.2f}. On {result.frames} frames, the MAE goes from "
        f"{result.mae_before:.1f} to {result.mae_after:.1f}, with each left out of its own correction.\n"
        f"Registered as {result.registered}, which is {standing}. Count with it:\n\n"
        f"  headcount count PHOTO --model {shlex.quote(result.model)}"
    )
