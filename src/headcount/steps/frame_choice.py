"""Choosing a camera's frames: one from each equal stretch of its time, and the one that is most new."""

from collections import deque
from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import NamedTuple

import cv2
import numpy as np

from headcount.counting.visibility import status_of
from headcount.errors import UnreadablePhotoError
from headcount.geometry import Pixels, resize
from headcount.media.photos import decode_photo, read_file
from headcount.media.video import sample_video
from headcount.runtime.digests import digest, file_digest
from headcount.sites.camera import Camera
from headcount.sites.layout import Layouts, size_of
from headcount.steps.recordings import Recording, Skip
from headcount.storage.store import split_location

_CANDIDATES = 4
_THUMBNAIL = 128, 96
_CHANGED = 12
"""In grey levels, after the change in the whole picture's light."""
_REMEMBERED = 200


class Candidate(NamedTuple):
    recording: Recording
    key: str
    seconds: float
    """Into the recording."""
    stretch: int
    pixels: Pixels
    is_held_out: bool = False


def share_out(frames: int, available: Sequence[int]) -> list[int]:
    """Evenly, and what one camera lacks goes to the others."""
    shares = [0] * len(available)
    for place, camera in enumerate(np.argsort(available, kind="stable").tolist()):
        shares[camera] = min(available[camera], -(-frames // (len(available) - place)))
        frames -= shares[camera]
    return shares


def choose_frames(
    recordings: Sequence[Recording], camera: Camera, count: int, held_out: int, skip: Skip
) -> Iterator[Candidate]:
    """At most `count`, with the ignored regions painted over.

    The last `held_out` stretches are held out, and one before them is left unused to set them apart.
    """
    layouts, first_size, chosen = Layouts(camera), None, deque[Pixels](maxlen=_REMEMBERED)
    unused = count - held_out if held_out else count
    for stretch, candidates in groupby(
        _candidates(recordings, count + bool(held_out), skip), lambda c: c.stretch
    ):
        most, best = 0, None
        for each in candidates:
            first_size = first_size or size_of(each.pixels)
            if stretch == unused or status_of(each.pixels) != "ok":
                continue
            if camera.ignore:
                layout = layouts.of(each.pixels, each.recording.source.label, first_size)
                each = each._replace(pixels=layout.painted_over(each.pixels))
            small = _thumbnail(each.pixels)
            novelty = min((int((cv2.absdiff(small, other) > _CHANGED).sum()) for other in chosen), default=1)
            if novelty > most:
                most, best = novelty, (each, small)
        if best:
            chosen.append(best[1])
            yield best[0]._replace(is_held_out=stretch > unused and len(chosen) > 1)


def _candidates(recordings: Sequence[Recording], stretches: int, skip: Skip) -> Iterator[Candidate]:
    span, start = sum(each.extent.seconds for each in recordings), 0.0
    for recording in recordings:
        fps, end = _CANDIDATES * stretches / span, start + recording.extent.seconds
        try:
            if not start or int(start * fps) != int(end * fps):  # Or it is too short to have a turn.
                for key, seconds, pixels in _sample(recording, fps):
                    stretch = min(int((start + seconds) / span * stretches + 1e-6), stretches - 1)
                    yield Candidate(recording, key, seconds, stretch, pixels)
        except UnreadablePhotoError as error:
            skip(str(error))
        start = end


def _sample(recording: Recording, fps: float) -> Iterator[tuple[str, float, Pixels]]:
    source, extent = recording.source, recording.extent
    store, name = split_location(source.address)
    if source.kind == "photo":
        yield digest(data := read_file(store, name)), 0, decode_photo(data, source.label)
        return
    with store.local_file(name) as path:
        key, has_enough_keys = (
            recording.key or file_digest(path),
            extent.key_frames >= fps * extent.seconds / 2,
        )
        for seconds, pixels in sample_video(path, source.label, fps, key_frames_only=has_enough_keys):
            yield key, seconds, pixels


def _thumbnail(pixels: Pixels) -> Pixels:
    small = cv2.cvtColor(resize(pixels, *_THUMBNAIL), cv2.COLOR_RGB2GRAY)
    return np.asarray(cv2.convertScaleAbs(small, alpha=128 / max(float(small.mean()), 1)))
