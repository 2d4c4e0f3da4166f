"""Large inputs for the benchmarks, made from one photo: `python -m benchmarks.inputs PHOTO FOLDER`."""

import sys
from pathlib import Path

import numpy as np
from PIL import Image

from headcount.geometry import Pixels, resize
from headcount.media.photos import encode_jpeg
from headcount.media.video import VideoWriter


def main(source: Path, folder: Path) -> None:
    photo = np.asarray(Image.open(source))
    for name, repeats in {"10": (3, 4), "100": (10, 13)}.items():
        Image.fromarray(np.tile(photo, (*repeats, 1))).save(folder / f"{name}.jpg")
    thumbnail = encode_jpeg(resize(photo, 160, 120))
    for count in (1000, 10_000):
        (folder / str(count)).mkdir()
        for number in range(count):
            (folder / f"{count}/{number}.jpg").write_bytes(thumbnail)
    for minutes in (6, 60):
        _pan(folder / f"{minutes}.mp4", resize(photo, 320, 240), 60 * minutes, fps=1)
    for name, size in {"1080p": (1920, 1080), "4K": (3840, 2160)}.items():
        _pan(folder / f"{name}.mp4", resize(photo, *size), 10, fps=25)


def _pan(path: Path, frame: Pixels, seconds: int, fps: int) -> None:
    writer = VideoWriter(path, fps)
    for number in range(seconds * fps):
        writer.write(number / fps, np.roll(frame, number, axis=1))
    writer.close()


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
