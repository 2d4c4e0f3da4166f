"""A watch's latest readings, for Prometheus to scrape."""

import math
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import get_args

from prometheus_client import CollectorRegistry, Metric, ProcessCollector, start_http_server

from headcount.counting.visibility import Status
from headcount.errors import HeadcountError
from headcount.monitoring.readings import Reading
from headcount.monitoring.watch import Watcher

type Sample = tuple[str, dict[str, str], float | None]

METRICS = {
    "people": "In a camera's picture; NaN while it cannot be counted.",
    "people_low": "With a calibrated model, the lower end of the 90% interval.",
    "people_high": "Its upper end.",
    "site_people": "The sum over the cameras; NaN unless each has a count.",
    "camera_status": "1 for the camera's status, and 0 for the others.",
    "zone_people": "In a zone; NaN while it cannot be counted.",
    "zone_limit": "The most people that raise no alert.",
    "alert": "1 while a zone's alert is on, even if its camera is blind.",
    "dwell_seconds": "The longest stay of anybody who is in a zone now.",
    "crossings_total": "Of a line, since the watch began.",
    "readings_total": "Frames that were looked at.",
    "dropped_readings_total": "Frames that were left out, because counting could not keep up.",
    "half_size": "1 while a camera is counted at half size, to save time.",
    "waiting_events": "Not yet sent to a sink.",
    "camera_model": "1 for the model that counts a camera.",
}


class _Collector:
    def __init__(self, watcher: Watcher, waiting: Callable[[], dict[str, int]]) -> None:
        self._watcher, self._waiting = watcher, waiting

    def collect(self) -> list[Metric]:
        families = {
            name: Metric(
                f"headcount_{name.removesuffix('_total')}",
                meaning,
                "counter" if name.endswith("_total") else "gauge",
            )
            for name, meaning in METRICS.items()
        }
        for name, labels, value in self._samples():
            families[name].add_sample(f"headcount_{name}", labels, math.nan if value is None else value)
        return list(families.values())

    def _samples(self) -> Iterator[Sample]:
        watcher, recent = self._watcher, self._watcher.recent()
        yield "site_people", {}, watcher.total()
        yield from (("waiting_events", {"sink": sink}, count) for sink, count in self._waiting().items())
        for camera in watcher.refs:
            yield "readings_total", {"camera": camera}, watcher.counted[camera]
            yield "dropped_readings_total", {"camera": camera}, watcher.cameras.dropped[camera]
            yield "half_size", {"camera": camera}, camera in watcher.economy.halved()
            if reading := recent.get(camera):
                yield from (
                    (name, {"camera": camera} | labels, value) for name, labels, value in _of(reading)
                )


def _of(reading: Reading) -> Iterator[Sample]:
    for key, figure in reading.crowd.count_keys(reading.count).items():
        yield "people" if key == "count" else f"people_{key}", {}, figure
    yield "camera_model", {"model": str(reading.model)}, 1
    yield from (
        ("camera_status", {"status": each}, each == reading.crowd.status) for each in get_args(Status)
    )
    for each in reading.zones:
        zone = {"zone": each.zone.name}
        yield "zone_people", zone, each.count
        if each.zone.limit is not None:
            yield "zone_limit", zone, each.zone.limit
            yield "alert", zone, each.zone.name in reading.alerts
        if each.zone.dwell:
            yield "dwell_seconds", zone, each.dwell.longest if each.dwell else None
    for line, crossings in reading.lines.items():
        for direction, count in zip(("in", "out"), crossings, strict=True):
            yield "crossings_total", {"line": line, "direction": direction}, count


@contextmanager
def serving_metrics(
    watcher: Watcher, waiting: Callable[[], dict[str, int]], host: str, port: int
) -> Iterator[None]:
    registry = CollectorRegistry()
    registry.register(_Collector(watcher, waiting))
    ProcessCollector(registry=registry)
    try:
        server, _ = start_http_server(port, host, registry)
    except OSError as error:
        raise HeadcountError(
            f"cannot listen on {host}:{port}: {error.strerror}; change --host or --prometheus"
        ) from error
    with server:
        try:
            yield
        finally:
            server.shutdown()
