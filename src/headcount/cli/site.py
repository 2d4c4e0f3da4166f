"""`headcount site`"""

from typing import Annotated

import typer


def site(
    sources: Annotated[
        list[str],
        typer.Argument(
            metavar="SOURCE...", help="An INPUT for each camera; or one site file, to draw on again."
        ),
    ],
    out: Annotated[str, typer.Option(metavar="DIR", help="Where the site file and the page go.")],
) -> None:
    """Write a first site file, a page on which to draw zones and lines, and frames to calibrate by."""
    from headcount.monitoring.site_draft import draft_site

    for address, purpose in draft_site(sources, out).items():
        typer.echo(f"{address}: {purpose}")
