"""`headcount watch`"""

import json
import math
import os
import signal
from collections.abc import Callable
from contextlib import ExitStack, closing, nullcontext, suppress
from functools import partial
from typing import TYPE_CHECKING, Annotated

import typer

from headcount.cli import options
from headcount.errors import HeadcountError
from headcount.runtime.progress import log

if TYPE_CHECKING:
    from headcount.monitoring.events import Event
    from headcount.monitoring.readings import Reading


def watch(
    site: Annotated[str, typer.Argument(metavar="SITE", help="A site file.")],
    model: Annotated[
        str | None, typer.Option(metavar="REF", help="Count every camera with this, whatever the file says.")
    ] = None,
    as_json: options.Json = False,
    prometheus: Annotated[
        int | None, typer.Option(min=1, max=65535, metavar="PORT", help="Serve metrics on this port.")
    ] = None,
    host: Annotated[str, typer.Option(help="Address for the metrics, which have no login.")] = "127.0.0.1",
    mqtt: Annotated[
        str | None, typer.Option(metavar="URL", envvar="HEADCOUNT_MQTT", help="Publish readings and events.")
    ] = None,
    webhook: Annotated[
        str | None, typer.Option(metavar="URL", envvar="HEADCOUNT_WEBHOOK", help="Post events here.")
    ] = None,
    fps: options.Fps = None,
    duration: Annotated[
        float, typer.Option(show_default=False, help="Stop after this many seconds.")
    ] = math.inf,
    report: options.Report = None,
    samples: options.Samples = 4,
    interval: Annotated[float, typer.Option(min=0.1, help="Seconds between looks at a model's alias.")] = 15,
    home: options.Home = None,
) -> None:
    """Count every camera of a site, raise alerts, and say when a camera is blind."""
    from headcount.cli.printers import print_json, print_line
    from headcount.media.frames import first_few
    from headcount.monitoring.sinks.outbox import Outbox, Send
    from headcount.monitoring.watch import Watcher
    from headcount.runtime.digests import digest
    from headcount.sites.site_file import Site
    from headcount.storage.workspace import Workspace

    # MLflow's own retries take minutes, and the next look at the alias is a retry.
    os.environ.setdefault("MLFLOW_HTTP_REQUEST_MAX_RETRIES", "2")
    place, workspace, skipped = Site.read(site), Workspace.locate(home), list[str]()
    sinks: dict[str, Send] = {}
    outputs: list[Callable[[Reading], None]] = [partial(print_json, heads=False) if as_json else print_line]

    def skip(error: HeadcountError) -> None:
        log.warning("Skipped: %s", error)
        skipped.append(str(error))

    def tell(event: Event) -> None:
        outbox.post(event, resumable=isinstance(event.start, str))
        typer.echo(json.dumps(event.to_json()) if as_json else event.message)

    with ExitStack() as ending:
        ending.callback(
            signal.signal, signal.SIGTERM, signal.signal(signal.SIGTERM, signal.default_int_handler)
        )
        if webhook:
            from headcount.monitoring.sinks.webhook import Webhook

            sinks["the webhook"] = Webhook(webhook).send
        watcher = ending.enter_context(
            Watcher(
                place,
                workspace,
                model=model,
                fps=fps,
                duration=duration,
                interval=interval,
                on_unreadable=skip,
            )
        )
        if mqtt:
            from headcount.monitoring.sinks.mqtt import Mqtt

            broker = ending.enter_context(closing(Mqtt(mqtt)))
            sinks["MQTT"] = broker.send
            outputs.append(broker.add)
        if report:
            from headcount.monitoring.report import SiteReport

            page = ending.enter_context(
                closing(SiteReport(watcher, samples, skipped, options.output_file(report, ".html")))
            )
            outputs.append(page.add)
        outbox = Outbox(workspace.home / "watch" / f"{digest(os.fsencode(place.address))}.db", sinks)
        ending.callback(
            lambda: outbox.close(event for each in watcher.latest.values() for event in each.ongoing)
        )
        if prometheus:
            from headcount.monitoring.sinks.prometheus import serving_metrics

            ending.enter_context(serving_metrics(watcher, outbox.waiting, host, prometheus))
        for event in watcher.resume(outbox.ongoing()):
            tell(event)
        # Being interrupted is how a live watch ends.
        with suppress(KeyboardInterrupt) if watcher.cameras.live else nullcontext():
            for reading in ending.enter_context(closing(watcher.readings())):
                for event in reading.events:
                    tell(event)
                for output in outputs:
                    output(reading)
    if skipped:
        raise HeadcountError(first_few(skipped, most=1))
