"""Writing overlays: a picture for each photo, and a video for each video or stream."""

from collections.abc import Collection, Iterator
from contextlib import AbstractContextManager, ExitStack, closing, contextmanager, nullcontext, suppress
from pathlib import Path
from typing import TYPE_CHECKING

from headcount.counting.counter import as_text
from headcount.geometry import Pixels
from headcount.media.frames import Source
from headcount.media.photos import OVERLAY_SUFFIX, VIDEO_OVERLAY_SUFFIX, encode_jpeg
from headcount.monitoring.readings import Reading
from headcount.rendering.overlays import blur_heads, draw_crowd, draw_outline
from headcount.runtime.progress import log
from headcount.storage.outputs import OutputStore
from headcount.storage.store import Store

if TYPE_CHECKING:
    from headcount.media.video import VideoWriter


def draw_reading(reading: Reading, layers: Collection[str], blur: bool) -> Pixels:
    pixels, crowd = reading.frame.pixels, reading.crowd
    canvas = draw_crowd(
        blur_heads(pixels, crowd.possible_heads) if blur else pixels, crowd, layers, reading.count
    )
    if layout := reading.layout:
        for region in layout.ignored:
            draw_outline(canvas, region.corners, "ignored", alarm=False)
        for each, region in zip(reading.zones, layout.zones, strict=True):
            caption = f"{each.zone.name}: {as_text(each.count, '?', '.0f')}"
            draw_outline(canvas, region.corners, caption, alarm=bool(each.flagged))
        for (name, crossed), ends in zip(reading.lines.items(), layout.lines, strict=False):
            draw_outline(canvas, ends, f"{name}: {crossed.inward} in, {crossed.outward} out", alarm=False)
    return canvas


class _AbandonedError(Exception):
    """Leaves a draft without making it the file."""


class OverlayFiles:
    """A new overlay appears at once. One that replaces another waits, since the command may yet fail."""

    def __init__(self, folder: Store, layers: Collection[str], blur: bool, fps: float) -> None:
        folder.create()
        self._folder, self._outputs = folder, OutputStore(folder)
        self._layers, self._blur, self._fps = layers, blur, fps
        self._taken: set[str] = set()
        self._videos: dict[Source, VideoWriter] = {}
        self._open_videos, self._replacements = ExitStack(), ExitStack()
        self.incomplete: set[Source | None] = set()
        """Sources whose video must not replace an earlier one."""

    def add(self, reading: Reading) -> None:
        frame, picture = reading.frame, draw_reading(reading, self._layers, self._blur)
        if frame.source not in self._videos and any(source.kind == "video" for source in self._videos):
            self._videos.clear()  # Files come one after another; only streams come at once.
            self._open_videos.close()
        if frame.time is None:
            with self._draft(frame.source, OVERLAY_SUFFIX) as path:
                path.write_bytes(encode_jpeg(picture))
            return
        if frame.source not in self._videos:
            from headcount.media.video import VideoWriter

            path = self._open_videos.enter_context(self._draft(frame.source, VIDEO_OVERLAY_SUFFIX))
            self._videos[frame.source] = self._open_videos.enter_context(
                closing(VideoWriter(path, self._fps))
            )
        self._videos[frame.source].write(frame.time, picture)

    def close(self, has_ended: bool) -> None:
        with suppress(_AbandonedError), self._replacements:
            self._open_videos.close()
            if not has_ended:
                raise _AbandonedError

    def _draft(self, source: Source, suffix: str) -> AbstractContextManager[Path]:
        if self._folder.exists(name := self._unused(source.name, suffix)):
            return nullcontext(self._replacements.enter_context(self._replacement(source, name)))
        return self._outputs.draft(name)

    @contextmanager
    def _replacement(self, source: Source, name: str) -> Iterator[Path]:
        with ExitStack() as draft:
            yield draft.enter_context(self._outputs.draft(name))
            if source in self.incomplete:
                log.warning("Kept the earlier %s, since this one is incomplete", self._folder.uri(name))
                with suppress(_AbandonedError), draft.pop_all():
                    raise _AbandonedError

    def _unused(self, name: str, suffix: str) -> str:
        """Inputs can share a name, and some file systems ignore case."""
        candidate, number = name, 1
        while candidate.casefold() in self._taken:
            number += 1
            candidate = f"{name}-{number}"
        self._taken.add(candidate.casefold())
        return candidate + suffix
