"""`headcount count`"""

import math
import os
import signal
import sys
from collections.abc import Callable
from contextlib import ExitStack, closing
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from headcount.cli import options
from headcount.errors import HeadcountError
from headcount.runtime.progress import log, track

if TYPE_CHECKING:
    from headcount.media.frames import UnreadableSourceError
    from headcount.monitoring.report import FootageReport


def count(
    inputs: Annotated[
        list[str],
        typer.Argument(
            metavar="INPUT...", help="Photos, videos, folders, s3:// prefixes or rtsp:// streams."
        ),
    ],
    model: options.ModelRef = None,
    as_json: options.Json = False,
    as_csv: Annotated[bool, typer.Option("--csv", help="Print CSV.")] = False,
    zones: Annotated[
        Path | None, typer.Option(metavar="FILE", help="YAML or JSON: zones, lines and regions to ignore.")
    ] = None,
    fps: options.Fps = None,
    duration: Annotated[
        float, typer.Option(show_default=False, help="Stop each video or stream after this many seconds.")
    ] = math.inf,
    overlay: Annotated[
        str | None, typer.Option(metavar="DIR", help="Also draw each photo and video here.")
    ] = None,
    draw: Annotated[
        str, typer.Option(help="What overlays show: any of boxes,points,heat, or none.")
    ] = "boxes",
    blur: Annotated[bool, typer.Option("--blur", help="Blur the heads in overlays.")] = False,
    report: options.Report = None,
    samples: options.Samples = 4,
    precision: options.Precision = "fastest",
    home: options.Home = None,
) -> None:
    """Count and locate the heads in photos, video and streams."""
    if as_json and as_csv:
        raise HeadcountError("--json and --csv exclude each other; choose one")

    from headcount.cli import printers
    from headcount.media.feed import feed
    from headcount.media.frames import first_few
    from headcount.media.sources import find_sources
    from headcount.monitoring.overlay_files import OverlayFiles
    from headcount.monitoring.reader import frame_rate, read_crowds, read_zones
    from headcount.monitoring.readings import Reading
    from headcount.rendering.overlays import parse_layers
    from headcount.storage.store import open_store

    layers, sources, camera = parse_layers(draw), find_sources(inputs), read_zones(zones)
    fps, model = frame_rate(camera, fps), camera.model if camera and model is None else model
    counter = options.load_counter(model, home, precision)
    page = files = None
    outputs: list[Callable[[Reading], None]] = []
    skipped: list[str] = []

    def skip(error: UnreadableSourceError) -> None:
        if len(sources) > 1:  # Or the last line says it.
            log.warning("Skipped: %s", error)
        skipped.append(str(error))
        if files:
            files.incomplete.add(error.source)

    # On a terminal, the results themselves show the progress.
    queue = sources if sys.stdout.isatty() else track(sources, "Counting")
    batches = feed(queue, counter.batch, fps, duration, skip)
    if report:
        from headcount.monitoring.report import FootageReport

        options.output_file(report, ".html")  # Fails now, before the work.
        page = FootageReport(model or "starter", samples)
        outputs.append(page.add)
    if overlay:
        files = OverlayFiles(open_store(overlay), layers, blur, fps)
        outputs.append(files.add)
    if as_csv:
        kinds = {source.kind for source in sources}
        outputs.append(printers.CsvPrinter(kinds, camera, calibrated=bool(counter.calibration)))
    else:
        outputs.append(printers.print_json if as_json else printers.print_line)

    def is_stopped_early(error: BaseException | None) -> bool:
        """Being interrupted is how a stream ends."""
        return error is not None and not (isinstance(error, KeyboardInterrupt) and last_kind == "stream")

    last_kind = None
    with ExitStack() as ending:
        earlier_handler = signal.signal(signal.SIGTERM, signal.default_int_handler)
        ending.callback(signal.signal, signal.SIGTERM, earlier_handler)
        if report and page:  # Runs after the overlays are closed, and so knows if that failed.
            ending.push(lambda _, error, __: _save_report(report, page, skipped, is_stopped_early(error)))
        if files:
            ending.push(lambda _, error, __: files.close(has_ended=not is_stopped_early(error)))
        for reading in read_crowds(counter, ending.enter_context(closing(batches)), camera):
            last_kind = reading.frame.source.kind
            for output in outputs:
                output(reading)
    if skipped:
        share = f"{len(skipped)} of {len(sources)} inputs could not be read in full: " * (len(sources) > 1)
        raise HeadcountError(share + first_few(skipped, most=1))


def _save_report(location: str, page: FootageReport, skipped: list[str], is_cut_off: bool) -> None:
    from headcount.storage.store import split_location

    if page.is_empty:
        return
    missing = skipped + ["Whatever follows: the command was stopped, or failed."] * is_cut_off
    folder, name = split_location(location)
    if missing and folder.exists(name):
        location = f"{os.path.splitext(location)[0]}.partial.html"
        log.warning("Kept the earlier report; this incomplete one is %s", location)
    options.output_file(location, ".html")(page.html(missing))
