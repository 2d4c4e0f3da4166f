"""The Python API."""

import os
from pathlib import Path
from typing import Self

import numpy as np
from PIL import Image

from headcount.counting.counter import Crowd, PixelCounter
from headcount.data.arrays import Bytes
from headcount.data.photos import read_photo, upright_rgb
from headcount.data.store import split_location
from headcount.errors import HeadcountError
from headcount.steps.models import load_model
from headcount.steps.workspace import Workspace

__all__ = ["Counter", "Crowd"]


class Counter(PixelCounter):
    """A trained model. Call it with a photo to get a `Crowd`."""

    @classmethod
    def load(cls, ref: str | os.PathLike[str], home: str | os.PathLike[str] | None = None) -> Self:
        """Load a model folder, local or on S3, or an MLflow URI such as `models:/headcount@champion`.

        `home` holds the local registry; it defaults to `HEADCOUNT_HOME`, then `~/.headcount`.
        """
        return cls(load_model(os.fspath(ref), Workspace.locate(Path(home) if home else None)))

    def __call__(self, photo: str | os.PathLike[str] | Image.Image | Bytes) -> Crowd:
        """Count a file or `s3://` object, a PIL image, or a uint8 array: (H, W), RGB or RGBA."""
        if isinstance(photo, np.ndarray):
            if (
                photo.dtype != np.uint8
                or photo.ndim < 2
                or photo.shape[2:] not in ((), (3,), (4,))
                or not photo.size
            ):
                raise HeadcountError(
                    f"cannot count a {photo.dtype} array of {photo.shape}; pass uint8 RGB as (H, W, 3)"
                )
            photo = Image.fromarray(photo)
        if isinstance(photo, Image.Image):
            return self.count_pixels(upright_rgb(photo))
        return self.count_pixels(read_photo(*split_location(os.fspath(photo))))
