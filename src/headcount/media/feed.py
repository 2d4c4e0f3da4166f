"""Frames from every kind of source, decoded while the last ones are counted."""

import math
from collections.abc import Callable, Generator, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from functools import partial

from headcount.errors import HeadcountError, UnreadablePhotoError
from headcount.media.frames import Frame, Source, UnreadableSourceError
from headcount.media.photos import read_photo
from headcount.storage.store import split_location

OnUnreadable = Callable[[UnreadableSourceError], None]
type _Item = Frame | UnreadableSourceError

_BYTES_AHEAD = 100 * 2**20
_HIGHEST_FPS = 1000


def refuse(error: UnreadableSourceError) -> None:
    """The `OnUnreadable` that goes on with nothing."""
    raise error


def feed(
    sources: Iterable[Source], batch: int, fps: float, duration: float, on_unreadable: OnUnreadable
) -> Generator[list[Frame]]:
    """Batches of frames: the files in order, then all the streams at once."""
    check_sampling(fps, duration)
    return _batches(sources, batch, fps, duration, on_unreadable)


def check_sampling(fps: float, duration: float) -> None:
    if not (0 < fps <= _HIGHEST_FPS and duration > 0):
        raise HeadcountError(f"fps and duration must be over 0, and fps at most {_HIGHEST_FPS}")


def _batches(
    sources: Iterable[Source], batch: int, fps: float, duration: float, on_unreadable: OnUnreadable
) -> Generator[list[Frame]]:
    streams = []

    def file_frames() -> Generator[_Item]:
        for source in sources:
            try:
                if source.kind == "photo":
                    yield Frame(source, read_photo(*split_location(source.address)))
                elif source.kind == "video":
                    yield from _video_frames(source, fps, duration)
                else:
                    streams.append(source)
            except UnreadablePhotoError as error:
                yield UnreadableSourceError(str(error), source)

    # Errors travel with the frames, so that they reach the caller in order and in its own thread.
    with closing(file_frames()) as items, closing(_read_ahead(items, batch)) as batches:
        for taken in batches:
            if frames := [item for item in taken if isinstance(item, Frame)]:
                yield frames
            if isinstance(error := taken[-1], UnreadableSourceError):
                on_unreadable(error)
    if streams:
        from headcount.media.streams import LiveStreams

        yield from LiveStreams(dict.fromkeys(streams, fps), duration, on_unreadable)


def in_batches[T](photos: Iterable[T], most: int, size: Callable[[T], float]) -> Iterator[list[T]]:
    """Large photos come in smaller batches. `size` gives a photo's bytes."""
    batch: list[T] = []
    for photo in photos:
        batch.append(photo)
        if len(batch) == most or sum(map(size, batch)) > _BYTES_AHEAD:
            yield batch
            batch = []
    yield batch


def _video_frames(source: Source, fps: float, duration: float) -> Iterator[Frame]:
    from headcount.media.video import sample_video

    store, name = split_location(source.address)
    with store.local_file(name) as path:
        for seconds, pixels in sample_video(path, source.label, fps, duration):
            yield Frame(source, pixels, seconds)


def _read_ahead(items: Iterator[_Item], batch: int) -> Generator[list[_Item]]:
    """An error ends its batch. Nothing is read ahead of a large batch."""

    def size(item: _Item) -> float:
        return item.pixels.nbytes if isinstance(item, Frame) else math.inf

    take = partial(next, in_batches(items, batch, size), list[_Item]())
    with ThreadPoolExecutor(1) as reader:
        taken = take()
        while taken:
            following = take if sum(map(size, taken)) > _BYTES_AHEAD else reader.submit(take).result
            yield taken
            taken = following()
