"""The recordings that a run is given, camera by camera."""

import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack, closing
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from typing import NamedTuple

import numpy as np

from headcount.errors import UnreadablePhotoError
from headcount.geometry import Floats
from headcount.media.addresses import is_stream, without_password
from headcount.media.feed import feed, refuse
from headcount.media.frames import Source
from headcount.media.sources import find_sources, list_files
from headcount.media.video import Extent, VideoWriter, measure_video, sample_video
from headcount.runtime.digests import digest, file_digest
from headcount.runtime.progress import log, track
from headcount.sites.camera import Camera
from headcount.sites.site_file import find_site
from headcount.storage.store import Store, split_location
from headcount.training.views import SAME_VIEW, layout_of

FRAMES_FOLDER = "frames"
type Skip = Callable[[str], None]


class Inputs(NamedTuple):
    address: str
    """Of the site file, or of the folder that `photos` are in."""
    photos: list[str]
    footage: list[tuple[str | None, Camera, list[Source]]]
    """Each camera's name, keys and files. With no name, the files may be of several cameras."""


@dataclass(frozen=True)
class Recording:
    source: Source
    extent: Extent
    view: Floats | None = None
    key: str | None = None
    """For a stream's recording, the stream's key."""


def find_inputs(location: str) -> Inputs:
    if site := find_site(location):
        return Inputs(site.address, [], [(each.folder, each, site.recordings(each)) for each in site.cameras])
    if is_stream(location):
        (stream,) = find_sources([location])
        return Inputs(stream.label, [], [(stream.name, Camera(), [stream])])
    store, sources = list_files(location)
    videos = [source for source in sources if source.kind == "video"]
    photos = [source.name for source in sources if source.kind == "photo"]
    return Inputs(store.uri(), photos, [(None, Camera(), videos)] if videos else [])


def frames_key(source: Source) -> str:
    """What the frames of a source are stored under, so that `forget` finds them by it."""
    if source.kind == "stream":
        return digest(without_password(source.address).encode())
    store, name = split_location(source.address)
    with store.local_file(name) as path:
        return file_digest(path)


def survey(sources: Sequence[Source], skip: Skip) -> list[Recording]:
    """A photo counts as a second of footage."""

    def surveyed(source: Source) -> Iterator[Recording]:
        if source.kind == "photo":
            yield Recording(source, Extent(1, 1, 1))
            return
        store, name = split_location(source.address)
        try:
            with store.local_file(name) as path, closing(sample_video(path, source.label, 1)) as frames:
                yield Recording(source, measure_video(path, source.label), layout_of(next(frames)[1]))
        except UnreadablePhotoError as error:
            skip(str(error))

    return [recording for source in track(sources, "Reading recordings") for recording in surveyed(source)]


def by_view(recordings: list[Recording]) -> dict[str, list[Recording]]:
    """Recordings that start with the same view are one camera, which is named after the first."""
    from sklearn.cluster import AgglomerativeClustering

    numbers: Iterable[int] = range(len(recordings))
    if len(recordings) > 1:
        views = np.stack([np.asarray(each.view) for each in recordings])
        grouping = AgglomerativeClustering(
            None, metric="precomputed", linkage="average", distance_threshold=1 - SAME_VIEW
        )
        numbers = grouping.fit_predict((1 - views @ views.T).clip(0))
    groups: dict[int, list[Recording]] = {}
    for number, recording in zip(numbers, recordings, strict=True):
        groups.setdefault(number, []).append(recording)
    return {group[0].source.name: group for group in groups.values()}


def record_streams(
    streams: Sequence[Source], store: Store, seconds: float, frames: int
) -> dict[Source, Recording]:
    """A stream's recording serves until the day ends, so that a run that was stopped continues."""
    names = {
        each: f"{FRAMES_FOLDER}/{frames_key(each)}/{datetime.now(UTC):%F}-{seconds:g}s.mp4"
        for each in streams
    }

    if missing := [stream for stream, name in names.items() if not store.exists(name)]:
        log.info("Recording %s for %g s", ", ".join(each.label for each in missing), seconds)
        fps = min(math.ceil(4 * frames / seconds), 5)
        with ExitStack() as files:
            paths = {each: files.enter_context(store.draft(names[each])) for each in missing}
            writers = {
                each: files.enter_context(closing(VideoWriter(path, fps))) for each, path in paths.items()
            }
            for batch in feed(missing, 1, fps, seconds, refuse):
                for frame in batch:
                    writers[frame.source].write(frame.time or 0, frame.pixels)

    def fail(problem: str) -> None:
        raise UnreadablePhotoError(problem)

    copies = {each: replace(each, kind="video", address=store.uri(name)) for each, name in names.items()}
    return {each: replace(survey([copy], fail)[0], key=frames_key(each)) for each, copy in copies.items()}
