"""The scenes on which a change is judged: which photos train, and which are scored."""

from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple
from xml.etree import ElementTree

import av
import numpy as np

from headcount.datasets import read_dataset
from headcount.geometry import Floats
from headcount.media.photos import encode_jpeg

_EVEN, _ODD = slice(0, None, 2), slice(1, None, 2)
# Folder, preset, the photos that train and those that are scored.
_FOLDERS = {
    "ShanghaiTech A": ("ShanghaiTech/part_A/train_data", "standard", slice(200), slice(200, 300)),
    "ShanghaiTech B": ("ShanghaiTech/part_B/train_data", "standard", slice(200), slice(200, 300)),
    "Mall": ("Mall", "quick", _EVEN, _ODD),
    "lecture": ("lecture", "quick", _EVEN, _ODD),
    "Beijing-BRT": ("Beijing-BRT", "quick", _EVEN, _ODD),
    "SCUT-HEAD": ("SCUT_HEAD", "quick", slice(25), slice(25, None)),
}
NAMES = [*_FOLDERS, "PETS 2009"]
HEAD_ABOVE_CENTRE = 0.42  # In heights of a body's box.


class Photo(NamedTuple):
    file: bytes
    heads: Floats


class Scene(NamedTuple):
    preset: str
    training: list[bytes]
    """The photos alone: no annotation can reach a run."""
    scored: list[Photo]


def read_scene(name: str, data: Path) -> Scene:
    if name in _FOLDERS:
        folder, preset, training, scored = _FOLDERS[name]
        photos = read_photos(data / folder)
    else:
        photos, preset, training, scored = list(_pets(data / "PETS2009")), "quick", slice(40), slice(40, None)
    return Scene(preset, [photo.file for photo in photos[training]], photos[scored])


def read_photos(folder: Path) -> list[Photo]:
    dataset = read_dataset(str(folder))
    return [
        Photo(dataset.store.read(name), np.asarray(each.points)) for name, each in dataset.annotations.items()
    ]


def split_nobody(data: Path) -> tuple[list[Path], list[Path]]:
    """The photos of nobody that train the starter, and every fourth, which is scored."""
    paths = sorted(data.glob("nobody/*.jpg"))
    return [path for at, path in enumerate(paths) if at % 4 < 3], paths[3::4]


def _pets(folder: Path) -> Iterator[Photo]:
    """Every tenth frame."""
    with av.open(folder / "S2L1.avi") as video:
        truths = ElementTree.parse(folder / "S2L1.xml").iter("frame")
        for number, (frame, truth) in enumerate(zip(video.decode(video=0), truths, strict=True)):
            if number % 10 == 0:
                boxes = [[box.attrib[key] for key in ("xc", "yc", "h")] for box in truth.iter("box")]
                x, y, height = np.array(boxes, np.float32).T
                heads = np.column_stack([x, y - HEAD_ABOVE_CENTRE * height])
                yield Photo(encode_jpeg(np.asarray(frame.to_image())), heads)
