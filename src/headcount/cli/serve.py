"""`headcount serve`"""

import os
from pathlib import Path
from typing import Annotated

import typer

from headcount.cli import options
from headcount.runtime.progress import log


def serve(
    model: Annotated[str, typer.Argument(metavar="MODEL", help="The model's name in the registry.")],
    host: Annotated[str, typer.Option(help="Address to listen on. The server has no login.")] = "127.0.0.1",
    port: Annotated[int, typer.Option(min=1, max=65535)] = 8000,
    zones: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Zones for the requests that bring none.")
    ] = None,
    max_body: Annotated[int, typer.Option(min=1, metavar="MB", help="Larger requests are refused.")] = 32,
    interval: Annotated[float, typer.Option(min=0.1, help="Seconds between looks at the alias.")] = 15,
    home: options.Home = None,
) -> None:
    """Count posted photos with the champion, following promotions and rollbacks."""
    from headcount.monitoring.reader import read_zones
    from headcount.monitoring.server import Server, listen
    from headcount.registry.alias_follower import AliasFollower
    from headcount.registry.client import Registry
    from headcount.storage.workspace import Workspace

    # MLflow's own retries take minutes to report a wrong address, and the next look is a retry.
    os.environ.setdefault("MLFLOW_HTTP_REQUEST_MAX_RETRIES", "2")
    default_zones = read_zones(zones)
    with listen(host, port) as listener:
        follower = AliasFollower(Registry.open(Workspace.locate(home)), model, interval)
        log.info("Listening on %s:%d", host, port)
        Server(follower, default_zones, max_body).run(listener)
