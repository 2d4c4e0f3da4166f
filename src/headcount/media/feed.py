"""Frames from every kind of source, decoded while the last ones are counted."""

from collections.abc import Callable, Generator, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

from headcount.errors import HeadcountError, UnreadablePhotoError
from headcount.media.frames import Frame, Source, UnreadableSourceError
from headcount.media.photos import read_photo
from headcount.storage.store import split_location

OnUnreadable = Callable[[UnreadableSourceError], None]
type _Batch = tuple[list[Frame], UnreadableSourceError | None]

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

    def file_frames() -> Generator[Frame | UnreadableSourceError]:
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
        for frames, error in batches:
            if frames:
                yield frames
            if error:
                on_unreadable(error)
    if streams:
        from headcount.media.streams import LiveStreams

        yield from LiveStreams(dict.fromkeys(streams, fps), duration, on_unreadable)


def in_batches[T](photos: Iterable[T], most: int, size: Callable[[T], int]) -> Iterator[list[T]]:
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


def _read_ahead(items: Iterator[Frame | UnreadableSourceError], batch: int) -> Generator[_Batch]:
    def is_large(frames: list[Frame]) -> bool:
        return sum(frame.pixels.nbytes for frame in frames) > _BYTES_AHEAD

    def take() -> _Batch:
        frames: list[Frame] = []
        while len(frames) < batch and not is_large(frames):
            if not isinstance(item := next(items, None), Frame):
                return frames, item
            frames.append(item)
        return frames, None

    with ThreadPoolExecutor(1) as reader:
        taken = take()
        while any(taken):
            following = take if is_large(taken[0]) else reader.submit(take).result
            yield taken
            taken = following()
