"""The frames of a site's cameras, in the order of their times."""

import heapq
from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import replace
from datetime import UTC, datetime
from itertools import batched

import numpy as np

from headcount.media.feed import OnUnreadable, check_sampling, feed
from headcount.media.frames import Frame, Source
from headcount.media.streams import LiveStreams
from headcount.sites.site_file import Site

type Round = list[tuple[str, Frame]]
"""Frames with their cameras' names. A camera that is offline gives a frame with no pixels."""

_SILENCE, _FIRST_SILENCE = 5, 15
"""Seconds without a frame after which a camera is offline. The first must wait for a key frame."""
_BACKLOG = 1.5
"""Seconds for which a frame may wait, so that a short rush loses none."""
_NO_PIXELS = np.zeros((0, 0, 3), np.uint8)


class Cameras:
    def __init__(self, site: Site, fps: float | None, duration: float, on_unreadable: OnUnreadable) -> None:
        self._sources = {camera.name: site.sources(camera) for camera in site.cameras}
        self.rates = {camera.name: camera.rate(fps) for camera in site.cameras}
        for rate in self.rates.values():
            check_sampling(rate, duration)
        self._duration, self._on_unreadable = duration, on_unreadable
        self.live = {first: name for name, (first, *_) in self._sources.items() if first.kind == "stream"}
        rates = {stream: self.rates[name] for stream, name in self.live.items()}
        self._streams = LiveStreams(rates, duration, on_unreadable=None, backlog=_BACKLOG)

    @property
    def dropped(self) -> Mapping[str, int]:
        """By camera, the frames that a newer one replaced before their turn came."""
        return Counter({name: self._streams.dropped[stream] for stream, name in self.live.items()})

    def seconds(self) -> float:
        """Since the streams were opened; 0 if there are none."""
        return self._streams.seconds() if self.live else 0

    def rounds(self) -> Iterator[Round]:
        """Recordings alone go as fast as they can be counted. Beside a stream, they go at its pace."""
        played = (self._played(name) for name in self._sources if name not in self.live.values())
        recorded = heapq.merge(*played, key=lambda each: each[1].time or 0)
        if not self.live:
            yield from map(list, batched(recorded, len(self._sources), strict=False))
            return
        due, upcoming = dict.fromkeys(self.live, float(_FIRST_SILENCE)), next(recorded, None)
        for frames in self._streams:
            seconds, round_ = self._streams.seconds(), [(self.live[frame.source], frame) for frame in frames]
            for name, frame in round_:
                due[frame.source] = seconds + max(_SILENCE, 2 / self.rates[name])
            for stream, name in self.live.items():
                if seconds >= due[stream]:
                    due[stream] = seconds + max(1, 1 / self.rates[name])
                    round_.append((name, Frame(stream, _NO_PIXELS, seconds, datetime.now(UTC))))
            while upcoming and (upcoming[1].time or 0) <= seconds and len(round_) < 2 * len(self._sources):
                round_.append(upcoming)
                upcoming = next(recorded, None)
            yield round_

    def _played(self, name: str) -> Iterator[tuple[str, Frame]]:
        """A camera's files, one after another on one clock. A photo lasts for one reading."""
        period, start, end = 1 / self.rates[name], 0.0, 0.0
        source: Source | None = None
        for (frame,) in feed(self._sources[name], 1, self.rates[name], self._duration, self._on_unreadable):
            if frame.source is not source:
                source, start = frame.source, end
            if (seconds := start + (frame.time or 0)) >= self._duration:
                return
            end = seconds + period
            yield name, replace(frame, time=seconds)
