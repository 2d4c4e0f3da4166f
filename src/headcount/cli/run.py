"""`headcount run`"""

import json
import shlex
from datetime import timedelta
from typing import TYPE_CHECKING

import typer

from headcount.cli import options
from headcount.cli.request_options import takes
from headcount.steps.request import RunRequest

if TYPE_CHECKING:
    from headcount.steps.loop import RunResult

_COLUMNS = {
    "stage": ("stage", "{}"),
    "people": ("people", "{:,}"),
    "trusted_people": ("trusted", "{:,}"),
    "count_agreement": ("count agr.", "{:.2f}"),
    "zoom_agreement": ("zoom agr.", "{:.2f}"),
    "label_agreement": ("label agr.", "{:.2f}"),
    "mae": ("MAE", "{:.1f}"),
    "rmse": ("RMSE", "{:.1f}"),
    "f1_sigma8": ("F1 8 px", "{:.2f}"),
    "ap": ("box AP", "{:.2f}"),
    "time": ("time", "{}"),
    "version": ("version", "{}"),
}


@takes(RunRequest)
def run(
    request: RunRequest,
    home: options.Home = None,
    report: options.Report = None,
    as_json: options.Json = False,
) -> None:
    """Train a counter on unlabelled photos or recordings. Run it again to continue after a stop."""
    request.config()  # A mistake in the settings should not wait for torch.
    save = options.output_file(report, ".html") if report else None

    from headcount.steps.loop import run_loop
    from headcount.storage.workspace import Workspace

    result = run_loop(request, Workspace.locate(home))
    if save:
        from headcount.steps.report import run_report

        save(
            run_report(result.job, [stage.report for stage in result.stages], result.stages[-1].registration)
        )
    if as_json:
        typer.echo(json.dumps(result.to_json()))
    else:
        _print_summary(result)


def _print_summary(result: RunResult) -> None:
    from headcount.cli.tables import print_table

    photos = result.job.photos
    rows = [
        {
            "stage": stage.report.stage,
            "time": timedelta(seconds=round(sum(stage.seconds.values()))),
            "version": stage.registration.version,
            **stage.report.figures(),
        }
        for stage in result.stages
    ]
    rows += [{"stage": name, **each.figures()} for name, each in result.stages[-1].report.baselines.items()]
    print_table(_COLUMNS, rows)
    advice = (
        "Do not rely on it: it failed its checks. Train for longer, or on more photos."
        if result.failures
        else f"Count with it:\n\n  headcount count PHOTO --model {shlex.quote(result.model)}"
    )
    typer.echo(
        f"\nPhotos: {len(photos.training)} trained on, {len(photos.held_out)} held out, "
        f"{len(photos.every) - len(photos.distinct)} duplicate, "
        f"{len(photos.skipped)} unreadable and skipped.\n"
        f"Registered as {result.registered}. {advice}"
    )
