"""`headcount label`"""

from typing import Annotated

import typer

from headcount.cli import options
from headcount.cli.request_options import takes
from headcount.steps.request import RunRequest


@takes(RunRequest, "images", "preset", "overrides", "limit", "frames", "seed")
def label(
    request: RunRequest,
    out: Annotated[str, typer.Option(metavar="DIR", help="Where the labels and overlays go.")],
    home: options.Home = None,
) -> None:
    """Make the first stage's pseudo-labels alone, with overlays and a COCO file."""
    request.config()  # A mistake in the settings should not wait for torch.

    from headcount.steps.export import label_and_export
    from headcount.storage.workspace import Workspace

    folder, people, photos = label_and_export(request, out, Workspace.locate(home))
    typer.echo(
        f"{people:,} people in {len(photos.every):,} photos, written to {folder}; "
        f"{len(photos.skipped)} unreadable and skipped."
    )
