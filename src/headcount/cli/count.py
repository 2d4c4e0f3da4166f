"""`headcount count`"""

import csv
import json
import os
import sys
from collections.abc import Callable
from typing import TYPE_CHECKING, Annotated

import typer

from headcount.cli import options
from headcount.errors import HeadcountError, UnreadablePhotoError
from headcount.progress import log, track

if TYPE_CHECKING:
    from headcount.counting.counter import Crowd


def count(
    inputs: Annotated[
        list[str], typer.Argument(metavar="INPUT...", help="Photos, folders or s3:// prefixes.")
    ],
    model: options.ModelRef = None,
    as_json: options.Json = False,
    as_csv: Annotated[bool, typer.Option("--csv", help="Print CSV.")] = False,
    overlay: Annotated[
        str | None, typer.Option(metavar="DIR", help="Also draw each photo's heads here.")
    ] = None,
    home: options.Home = None,
) -> None:
    """Count and locate the heads in photos."""
    if as_json and as_csv:
        raise HeadcountError("--json and --csv exclude each other; choose one")

    from headcount.data.photos import OVERLAY_SUFFIX, encode_jpeg, find_photos, read_photo
    from headcount.data.store import open_store

    photos = []
    for location in inputs:
        store, names = find_photos(location)
        is_file = store.uri() != open_store(location).uri()
        photos += [(store, name, location if is_file else os.path.join(location, name)) for name in names]
    counter = options.load_counter(model, home)

    from headcount.evaluation.overlays import draw_crowd

    report = _csv_writer() if as_csv else _print_json if as_json else _print_line
    overlays = open_store(overlay) if overlay else None
    taken: set[str] = set()
    unreadable = 0
    # On a terminal, the results themselves show the progress.
    for store, name, source in photos if sys.stdout.isatty() else track(photos, "Counting"):
        try:
            pixels = read_photo(store, name)
        except UnreadablePhotoError as error:
            log.warning("Skipped: %s", error)
            unreadable += 1
            continue
        crowd = counter.count_pixels(pixels)
        report(source, crowd)
        if overlays:
            overlays.write(_unused(name, taken) + OVERLAY_SUFFIX, encode_jpeg(draw_crowd(pixels, crowd)))
    if unreadable:
        raise HeadcountError(f"{unreadable} of {len(photos)} photos could not be read; the rest were counted")


def _print_line(source: str, crowd: "Crowd") -> None:
    typer.echo(f"{crowd.count:8.1f}  {source}")


def _print_json(source: str, crowd: "Crowd") -> None:
    typer.echo(json.dumps({"source": source, **crowd.to_json()}))


def _csv_writer() -> Callable[[str, "Crowd"], None]:
    writer = csv.writer(sys.stdout, lineterminator="\n")
    writer.writerow(["source", "count"])

    def write(source: str, crowd: "Crowd") -> None:
        # A spreadsheet would run such a name as a formula. With ./ it is still the same file.
        writer.writerow([f"./{source}" if source[0] in "=+-@\t\r\n " else source, f"{crowd.count:.2f}"])
        sys.stdout.flush()

    return write


def _unused(name: str, taken: set[str]) -> str:
    """Photos from different inputs can share a name, and some file systems ignore case."""
    candidate, number = name, 1
    while candidate.casefold() in taken:
        number += 1
        candidate = f"{name}-{number}"
    taken.add(candidate.casefold())
    return candidate
