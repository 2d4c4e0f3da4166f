"""Frames of recordings, as photos of a run. They are kept in the store, where every step finds them."""

from pathlib import PurePosixPath

from headcount.config import Config
from headcount.media.photos import encode_jpeg
from headcount.runtime.digests import digest
from headcount.runtime.progress import log
from headcount.sites.camera import Camera
from headcount.steps.frame_choice import choose_frames, share_out
from headcount.steps.photo_set import Photo, held_out_of
from headcount.steps.recordings import FRAMES_FOLDER, Inputs, Recording, Skip, by_view, record_streams, survey
from headcount.storage.store import Store

_FEWEST_TO_HOLD_OUT_FROM = 4


def store_frames(inputs: Inputs, count: int, config: Config, store: Store, skip: Skip) -> list[Photo]:
    streams = [source for *_, sources in inputs.footage for source in sources if source.kind == "stream"]
    recorded = record_streams(streams, store, config.live_seconds, count)
    cameras: list[tuple[str, Camera, list[Recording]]] = []
    for name, camera, sources in inputs.footage:
        recordings = survey([source for source in sources if source not in recorded], skip)
        recordings += [recorded[source] for source in sources if source in recorded]
        groups = {name: recordings} if name else by_view(recordings)
        cameras += [(each, camera, group) for each, group in groups.items()]
    shares = share_out(count, [sum(each.extent.frames for each in recordings) for *_, recordings in cameras])
    photos: list[Photo] = []
    for (name, camera, recordings), share in zip(cameras, shares, strict=True):
        held_out = held_out_of(share, config.holdout) if share >= _FEWEST_TO_HOLD_OUT_FROM else 0
        before = len(photos)
        for number, frame in enumerate(
            choose_frames(recordings, camera, share, held_out, skip) if share else (), 1
        ):
            data, origin = (
                encode_jpeg(frame.pixels, 95),
                PurePosixPath(frame.recording.source.name).stem[:100],
            )
            if not store.exists(stored := f"{FRAMES_FOLDER}/{frame.key}/{digest(data)}.jpg"):
                store.write(stored, data)
            photos.append(
                Photo(
                    name=f"{FRAMES_FOLDER}/{name}/{number:04}-{origin}-{frame.seconds:.1f}s.jpg",
                    digest=digest(data),
                    camera=name,
                    stored=stored,
                    is_held_out=frame.is_held_out,
                )
            )
        if (taken := len(photos) - before) < share or not taken:
            log.warning(
                "%s: %d frames of the %d wanted; the rest are alike, or show nothing", name, taken, share
            )
        else:
            log.info("%s: %d frames", name, taken)
    return photos
