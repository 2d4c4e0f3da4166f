"""From counted frames to readings: a camera's zones, lines and alerts, and what time adds to them."""

from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from headcount.counting.counter import Crowd, PixelCounter
from headcount.media.frames import Frame, Source
from headcount.monitoring.events import Alerts, BlindSpells, Event
from headcount.monitoring.readings import Reading, ZoneCount
from headcount.monitoring.steadiness import Steady
from headcount.sites.layout import Layout, Layouts, size_of

if TYPE_CHECKING:
    from headcount.sites.camera import Camera, Size


def read_zones(file: Path | None) -> Camera | None:
    if file is None:
        return None
    from headcount.sites.camera import parse_zones
    from headcount.storage.documents import read_document

    return parse_zones(read_document(file, "zones"), str(file))


def frame_rate(camera: Camera | None, asked: float | None) -> float:
    return camera.rate(asked) if camera else 1 if asked is None else asked


def read_crowds(
    counter: PixelCounter, batches: Iterable[list[Frame]], camera: Camera | None
) -> Iterator[Reading]:
    photos, footage = PhotoReader(camera), dict[Source, FootageReader]()
    for frames in batches:
        for frame, crowd in zip(frames, counter.count_batch([frame.pixels for frame in frames]), strict=True):
            if frame.time is None:
                yield photos.read(frame, crowd)
                continue
            if frame.source not in footage:
                # Files come one after another; only streams come at once.
                footage = {source: each for source, each in footage.items() if source.kind == "stream"}
                footage[frame.source] = FootageReader(camera, frame.source.label)
            yield footage[frame.source].read(frame, crowd)


class PhotoReader:
    def __init__(self, camera: Camera | None) -> None:
        self._layouts = Layouts(camera) if camera else None
        self._name, self._zones = (camera.name, camera.zones) if camera else (None, ())

    def read(self, frame: Frame, crowd: Crowd) -> Reading:
        crowd, layout, (count, *in_zones) = self._divide(frame, crowd)
        zones = [
            ZoneCount(
                zone, inside, None if inside is None else zone.limit is not None and inside > zone.limit
            )
            for zone, inside in zip(self._zones, in_zones, strict=True)
        ]
        return Reading(frame, crowd, count, zones, camera=self._name, layout=layout)

    def _divide(
        self, frame: Frame, crowd: Crowd, first_size: Size | None = None
    ) -> tuple[Crowd, Layout | None, list[float | None]]:
        """The crowd that is not ignored, the layout, and the counts of the whole and of each zone."""
        if not self._layouts or crowd.status == "offline":
            return crowd, None, [crowd.count] * (1 + len(self._zones))
        layout = self._layouts.of(frame.pixels, frame.source.label, first_size)
        crowd = crowd.within(layout.counted) if layout.ignored else crowd
        return crowd, layout, [crowd.count, *(crowd.count_in(zone.cells) for zone in layout.zones)]


class FootageReader(PhotoReader):
    """For the frames of one camera, in order."""

    def __init__(self, camera: Camera | None, label: str) -> None:
        super().__init__(camera)
        name = self._name or label
        self._steady, self._blind = Steady(), BlindSpells(name)
        self._alerts = {
            zone.name: Alerts(name, zone.name, zone.limit, zone.for_seconds)
            for zone in self._zones
            if zone.limit is not None
        }
        self._first_size: Size | None = None
        self._lines, self._movement = [line.name for line in camera.lines] if camera else [], None
        if camera and camera.tracks_heads:
            from headcount.monitoring.movement import Movement

            self._movement = Movement(len(self._lines), len(self._zones))

    def resume(self, event: Event) -> bool:
        """Take up an event that an earlier watch left on, if its zone still has a limit."""
        if episodes := self._alerts.get(event.zone) if event.zone else self._blind:
            episodes.resume(event)
        return bool(episodes)

    def counts(self, frame: Frame, crowd: Crowd) -> list[float | None]:
        """Of this frame alone: the whole, and each zone."""
        return self._divide(frame, crowd, self._first_size)[2]

    def read(self, frame: Frame, crowd: Crowd, model: str | None = None) -> Reading:
        seconds, movement = frame.time or 0, self._movement
        if crowd.status != "offline":
            self._first_size = self._first_size or size_of(frame.pixels)
        crowd, layout, counts = self._divide(frame, crowd, self._first_size)
        if crowd.status == "ok":
            counts = self._steady.update(seconds, np.array(counts)).tolist()
            if movement and layout:
                movement.update(seconds, crowd.points, crowd.boxes, crowd.scores, layout)
        events, zones = [self._blind.update(frame, crowd.status)], []
        for number, (zone, count) in enumerate(zip(self._zones, counts[1:], strict=True)):
            if alerts := self._alerts.get(zone.name):
                events.append(alerts.update(frame, count))
            flagged = None if count is None else bool(alerts and alerts.is_on)
            dwell = movement.dwell(number) if movement and zone.dwell and count is not None else None
            zones.append(ZoneCount(zone, count, flagged, dwell))
        return Reading(
            frame,
            crowd,
            counts[0],
            zones,
            dict(zip(self._lines, movement.crossings if movement else (), strict=True)),
            self._name,
            model,
            [each.event for each in (self._blind, *self._alerts.values()) if each.is_on and each.event],
            [event for event in events if event],
            layout,
        )
