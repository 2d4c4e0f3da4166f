"""Readings on standard output: as lines, JSON or CSV."""

import csv
import json
import sys
from collections.abc import Sequence, Set
from typing import TYPE_CHECKING

import typer

from headcount.counting.counter import as_text
from headcount.monitoring.readings import Reading

if TYPE_CHECKING:
    from headcount.sites.camera import Camera


def print_line(reading: Reading) -> None:
    frame, crowd = reading.frame, reading.crowd
    parts = [as_text(reading.count, crowd.status).rjust(8)]
    if crowd.calibration and reading.count is not None:
        parts.append("({:.0f} to {:.0f})".format(*crowd.calibration.interval(reading.count)))
    parts.append(str(reading.camera) if reading.model else frame.source.label)
    if frame.timestamp:
        parts.append(frame.timestamp.isoformat(timespec="milliseconds"))
    elif frame.time is not None:
        parts.append(f"{frame.time:.2f} s")
    for each in reading.zones:
        density = "" if each.per_m2 is None else f" ({each.per_m2:.2f}/m2)"
        dwell = f" (up to {each.dwell.longest:.0f} s)" if each.dwell else ""
        parts.append(
            f"{each.zone.name}: {as_text(each.count, '?')}{density}{dwell}{' FLAGGED' * bool(each.flagged)}"
        )
    parts += [f"{name}: {each.inward} in, {each.outward} out" for name, each in reading.lines.items()]
    typer.echo("  ".join(parts))


def print_json(reading: Reading, heads: bool = True) -> None:
    typer.echo(json.dumps(reading.to_json(heads)))


class CsvPrinter:
    def __init__(self, kinds: Set[str], camera: Camera | None, calibrated: bool) -> None:
        zones, lines = (camera.zones, camera.lines) if camera else ((), ())
        self._columns = [
            "source",
            "count",
            *["time"] * (kinds != {"photo"}),
            *["timestamp"] * ("stream" in kinds),
        ]
        # With a word in front, no name can start a formula.
        self._columns += ["flagged"] * bool(zones)
        self._columns += [f"{key}:{zone.name}" for zone in zones for key in ("count", "per_m2", "flagged")]
        self._columns += [
            f"{key}:{zone.name}" for zone in zones if zone.dwell for key in ("visits", "mean", "longest")
        ]
        self._columns += [f"{key}:{line.name}" for line in lines for key in ("in", "out")]
        self._columns += [*["low", "high"] * calibrated, "status"]
        self._write(self._columns)

    def __call__(self, reading: Reading) -> None:
        record = reading.to_json(heads=False)
        for name, figures in (*record.get("zones", {}).items(), *record.get("lines", {}).items()):
            record |= {f"{key}:{name}": value for key, value in (figures | figures.get("dwell", {})).items()}
        # A spreadsheet would run such a name as a formula. With ./ it is still the same file.
        if record["source"][0] in "=+-@\t\r\n ":
            record["source"] = f"./{record['source']}"
        record["count"] = as_text(reading.count, "", ".2f")
        self._write([record.get(column) for column in self._columns])

    def _write(self, row: Sequence[object]) -> None:
        cells = (str(cell).lower() if isinstance(cell, bool) else cell for cell in row)
        csv.writer(sys.stdout, lineterminator="\n").writerow(cells)
        sys.stdout.flush()
