"""The Python API."""

import math
import os
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self, overload

import numpy as np
from PIL import Image

from headcount.counting.counter import Crowd, PixelCounter
from headcount.counting.engine import Precision
from headcount.errors import HeadcountError
from headcount.geometry import Pixels
from headcount.media.feed import OnUnreadable, feed, in_batches, refuse
from headcount.media.photos import decode_photo, read_photo, upright_rgb
from headcount.media.sources import find_sources
from headcount.monitoring.reader import frame_rate, read_crowds, read_zones
from headcount.monitoring.readings import Reading
from headcount.registry.references import load_model
from headcount.steps.request import RunRequest
from headcount.storage.store import split_location
from headcount.storage.workspace import Workspace

if TYPE_CHECKING:  # Counting must not wait for what these import.
    from headcount.evaluation.scoring import Scores
    from headcount.steps.calibrate import CalibrationResult
    from headcount.steps.export import LabelResult
    from headcount.steps.loop import RunResult

__all__ = ["Counter", "Crowd", "Reading", "calibrate", "evaluate", "label", "train", "watch"]


type Location = str | os.PathLike[str]
type Settings = Location | Mapping[str, Any] | None
type Photo = Location | bytes | bytearray | memoryview | Image.Image | Pixels


def _pixels(photo: Photo, name: str) -> Pixels:
    match photo:
        case str() | os.PathLike():
            return read_photo(*split_location(os.fspath(photo)))
        case bytes() | bytearray() | memoryview():
            return decode_photo(bytes(photo), name)
        case Image.Image():
            return upright_rgb(photo)
        case np.ndarray():
            if (
                photo.dtype == np.uint8
                and photo.size
                and photo.ndim > 1
                and photo.shape[2:] in ((), (3,), (4,))
            ):
                return upright_rgb(Image.fromarray(photo))
            raise HeadcountError(
                f"cannot count a {photo.dtype} array of {photo.shape}; pass uint8 RGB as (H, W, 3)"
            )
    raise HeadcountError(
        f"{name} is of type {type(photo).__name__}; pass a path, bytes, an image or an array"
    )


class Counter(PixelCounter):
    """A trained model. Call it with a photo to get a `Crowd`."""

    @classmethod
    def load(
        cls,
        ref: Location = "starter",
        home: Location | None = None,
        precision: Precision = "fastest",
    ) -> Self:
        """Load the starter, a local or S3 model folder, or a URI such as `models:/headcount@champion`.

        `home` holds the local registry; it defaults to `HEADCOUNT_HOME`, then `~/.headcount`.
        """
        return cls(load_model(os.fspath(ref), Workspace.locate(home)), precision)

    @overload
    def __call__(self, photo: Photo) -> Crowd: ...
    @overload
    def __call__(self, photo: list[Photo] | tuple[Photo, ...]) -> list[Crowd]: ...
    def __call__(self, photo: Photo | list[Photo] | tuple[Photo, ...]) -> Crowd | list[Crowd]:
        """Count a photo, or each of a list.

        A photo is a path, an `s3://` URI, a file's bytes, a PIL image, or a uint8 array: (H, W), RGB or RGBA.
        """
        if not isinstance(photo, list | tuple):
            return self.count_pixels(_pixels(photo, "the photo"))
        decoded = (_pixels(each, f"photo {number}") for number, each in enumerate(photo, start=1))
        batches = in_batches(decoded, self.batch, lambda pixels: pixels.nbytes)
        return [crowd for batch in batches for crowd in self.count_batch(batch)]

    def scan(
        self,
        *inputs: Location,
        fps: float | None = None,
        duration: float = math.inf,
        zones: Location | None = None,
        on_unreadable: OnUnreadable = refuse,
    ) -> Iterator[Reading]:
        """Count photos, videos, folders, `s3://` prefixes and RTSP streams, yielding results as they come.

        Video is sampled at `fps`, for up to `duration` seconds. `zones` is a YAML or JSON file.
        An unreadable input raises, unless `on_unreadable` is given to receive the error instead.
        """
        sources = find_sources(os.fspath(location) for location in inputs)
        camera = read_zones(Path(zones) if zones else None)
        batches = feed(sources, self.batch, frame_rate(camera, fps), duration, on_unreadable)
        return read_crowds(self, batches, camera)


def train(
    images: Location, *, config: Settings = None, home: Location | None = None, **parameters: Any
) -> RunResult:
    """Do what `headcount run` does. `parameters` are the fields of `RunRequest`."""
    from headcount.steps.loop import run_loop

    return run_loop(_request(images, config, parameters), Workspace.locate(home))


def label(
    images: Location,
    out: Location,
    *,
    config: Settings = None,
    home: Location | None = None,
    **parameters: Any,
) -> LabelResult:
    """Do what `headcount label` does, with `train`'s parameters."""
    from headcount.steps.export import label_and_export

    return label_and_export(_request(images, config, parameters), os.fspath(out), Workspace.locate(home))


def evaluate(
    dataset: Location,
    model: Location | Counter = "starter",
    *,
    fold: int | None = None,
    home: Location | None = None,
) -> Scores:
    """Do what `headcount evaluate` does."""
    from headcount.evaluation.scoring import score_dataset

    request = _request(dataset, None, {"fold": fold})
    return score_dataset(
        model if isinstance(model, Counter) else Counter.load(model, home), request.images, fold
    )


def calibrate(
    dataset: Location,
    model: Location = "starter",
    *,
    zones: Location | None = None,
    model_name: str | None = None,
    home: Location | None = None,
) -> CalibrationResult:
    """Do what `headcount calibrate` does."""
    from headcount.steps.calibrate import calibrate_model

    drawn = os.fspath(zones) if zones else None
    return calibrate_model(os.fspath(dataset), os.fspath(model), drawn, model_name, Workspace.locate(home))


def watch(
    site: Location,
    model: Location | None = None,
    *,
    fps: float | None = None,
    duration: float = math.inf,
    home: Location | None = None,
    on_unreadable: OnUnreadable = refuse,
) -> Iterator[Reading]:
    """The readings of `headcount watch`. Each has the `events` that started or ended with it."""
    from headcount.monitoring.watch import Watcher
    from headcount.sites.site_file import Site

    place, ref = Site.read(os.fspath(site)), os.fspath(model) if model else None
    with Watcher(
        place,
        Workspace.locate(home),
        model=ref,
        fps=fps,
        duration=duration,
        interval=15,
        on_unreadable=on_unreadable,
    ) as watcher:
        yield from watcher.readings()


def _request(images: Location, config: Settings, parameters: Mapping[str, Any]) -> RunRequest:
    from headcount.storage.documents import read_overrides

    given = {"images": images, **parameters}
    if config:
        given["overrides"] = read_overrides(config if isinstance(config, Mapping) else Path(config))
    typed: dict[str, Any] = {
        name: os.fspath(value) if isinstance(value, os.PathLike) else value
        for name, value in given.items()
        if value is not None
    }
    return RunRequest(**typed)
