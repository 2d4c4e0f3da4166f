"""`headcount upload`, `submit` and `doctor`"""

from typing import Annotated

import typer

from headcount.cli import options
from headcount.cli.request_options import takes
from headcount.errors import HeadcountError
from headcount.kubeflow.request import ClusterRequest

Host = Annotated[str | None, typer.Option(envvar="KFP_HOST", help="Address of Kubeflow Pipelines.")]


def upload(
    folder: Annotated[
        str, typer.Argument(metavar="IMAGES", help="Photos, recordings, a site file or an annotated set.")
    ],
    destination: Annotated[str, typer.Argument(metavar="s3://BUCKET/PREFIX")],
    overwrite: Annotated[bool, typer.Option("--overwrite", help="Replace files that differ.")] = False,
) -> None:
    """Copy photos and recordings, and any annotations among them, to S3. Files already there are skipped."""
    from headcount.admin.upload import upload_folder

    sent, present = upload_folder(folder, destination, overwrite=overwrite)
    typer.echo(f"{sent:,} files uploaded to {destination}; {present:,} were there already.")


@takes(ClusterRequest)
def submit(request: ClusterRequest, host: Host = None) -> None:
    """Start a Kubeflow run, as from its UI."""
    from headcount.kubeflow.client import Kubeflow

    typer.echo(Kubeflow(host).submit(request))


def doctor(host: Host = None, home: options.Home = None) -> None:
    """Check the device, the weights, S3, MLflow and Kubeflow, and say what is wrong."""
    from headcount.admin.doctor import examine
    from headcount.storage.workspace import Workspace

    faults = []
    for part, healthy, finding in examine(Workspace.locate(home), host):
        typer.echo(f"{'ok' if healthy else 'FAIL':4}  {part:8}  {finding}")
        faults += [] if healthy else [part]
    if faults:
        raise HeadcountError(f"{', '.join(faults)} failed; the lines above say how to fix it")
