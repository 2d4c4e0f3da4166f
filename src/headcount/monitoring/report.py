"""The report of counted photos and video. Its memory does not grow with a video's length."""

import copy
import threading
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from datetime import datetime
from typing import TYPE_CHECKING, Any

import numpy as np

from headcount.errors import HeadcountError
from headcount.media.frames import Source
from headcount.monitoring.events import Event
from headcount.monitoring.overlay_files import draw_reading
from headcount.monitoring.readings import Reading
from headcount.rendering.charts import plot_over_time
from headcount.rendering.page import render, thumbnail
from headcount.runtime.progress import log

if TYPE_CHECKING:
    from headcount.monitoring.movement import Crossings, Dwell
    from headcount.monitoring.watch import Watcher

_MOST_POINTS = _MOST_EPISODES = 1000
_SECONDS_BETWEEN_SAVES = 600


@dataclass
class Timeline:
    """Counts over time. As it grows, each point stands for more frames, by their highest count.

    A point is NaN, and leaves a gap, if none of its frames could be counted.
    """

    seconds: list[float] = field(default_factory=list)
    highest: list[float] = field(default_factory=list)
    frames: int = 0
    counted: int = 0
    total: float = 0
    peak: float = 0
    flagged: int = 0
    _stride: int = 1

    def add(self, seconds: float, count: float | None, flagged: bool | None) -> None:
        if self.frames % self._stride == 0:
            if len(self.seconds) == _MOST_POINTS:
                self.seconds, self._stride = self.seconds[::2], 2 * self._stride
                self.highest = np.fmax(self.highest[::2], self.highest[1::2]).tolist()
            self.seconds.append(seconds)
            self.highest.append(np.nan)
        self.frames += 1
        if count is not None:
            self.highest[-1], self.peak = float(np.fmax(self.highest[-1], count)), max(self.peak, count)
            self.counted += 1
            self.total += count
            self.flagged += bool(flagged)


@dataclass
class _Clip:
    started: datetime | None
    series: list[tuple[str, float | None, Timeline]]
    """Name, limit and counts: of the whole picture, then of each zone."""
    label: str
    lines: Mapping[str, Crossings] = field(default_factory=dict)
    dwell: dict[str, Dwell] = field(default_factory=dict)


class FootageReport:
    def __init__(self, model: str, samples: int) -> None:
        self._model, self._samples = model, samples
        self._photos: list[dict[str, Any]] = []
        self._clips: dict[Source | str, _Clip] = {}
        self._episodes: dict[str, Event] = {}
        self._forgotten = 0
        self._total: Timeline | None = None
        self._busiest: list[dict[str, Any]] = []

    @property
    def is_empty(self) -> bool:
        return not (self._photos or self._clips)

    def add(self, reading: Reading) -> None:
        frame, count, zones = reading.frame, reading.count, reading.zones
        camera = reading.camera if reading.model else None
        facts = {"source": camera or frame.source.label, "time": frame.time, "count": count, "zones": zones}
        facts["status"] = reading.crowd.status
        if frame.time is None:
            self._photos.append(facts)
        else:
            if not (clip := self._clips.get(camera or frame.source)):
                parts = [("Whole picture", None), *((each.zone.name, each.zone.limit) for each in zones)]
                clip = _Clip(
                    frame.timestamp, [(*part, Timeline()) for part in parts], camera or frame.source.label
                )
                self._clips[camera or frame.source] = clip
            values = [(count, reading.flagged), *((each.count, each.flagged) for each in zones)]
            for (_, _, timeline), value in zip(clip.series, values, strict=True):
                timeline.add(frame.time, *value)
            clip.lines = reading.lines
            clip.dwell |= {each.zone.name: each.dwell for each in zones if each.dwell}
            self._episodes |= {event.id: event for event in (*reading.ongoing, *reading.events)}
            if len(self._episodes) > _MOST_EPISODES:
                del self._episodes[min(self._episodes, key=lambda name: self._episodes[name].end is None)]
                self._forgotten += 1
        if count is not None and sum(count <= shown["count"] for shown in self._busiest) < self._samples:
            self._busiest.append(facts | {"picture": thumbnail(draw_reading(reading, ["boxes"], blur=True))})
            self._busiest = sorted(self._busiest, key=lambda shown: -shown["count"])[: self._samples]

    def html(self, skipped: list[str]) -> bytes:
        return render(
            "footage.html",
            model=self._model,
            photos=self._photos,
            clips=self._clips,
            busiest=self._busiest,
            total=self._total,
            episodes=list(self._episodes.values()),
            forgotten=self._forgotten,
            skipped=skipped,
            plot_over_time=plot_over_time,
        )


class SiteReport(FootageReport):
    """Saves itself now and then, in the background, since a watch has no end to wait for."""

    def __init__(
        self, watcher: Watcher, samples: int, skipped: list[str], save: Callable[[bytes], None]
    ) -> None:
        super().__init__(", ".join(dict.fromkeys(watcher.refs.values())), samples)
        self._watcher, self._skipped, self._save = watcher, skipped, save
        self._total = Timeline() if len(watcher.refs) > 1 else None
        self._due, self._saving = float(_SECONDS_BETWEEN_SAVES), threading.Thread()
        self._totalled = -1.0

    def add(self, reading: Reading) -> None:
        super().add(reading)
        seconds, watcher = reading.frame.time or 0, self._watcher
        if self._total and seconds > self._totalled and len(watcher.latest) == len(watcher.refs):
            self._total.add(seconds, watcher.total(), None)
            self._totalled = seconds
        if seconds > self._due and not self._saving.is_alive():
            self._due, snapshot = seconds + _SECONDS_BETWEEN_SAVES, copy.copy(self)
            snapshot._clips, snapshot._total, snapshot._episodes, snapshot._busiest = copy.deepcopy(
                (self._clips, self._total, self._episodes, self._busiest)
            )
            self._saving = threading.Thread(target=snapshot._try_to_save)
            self._saving.start()

    def close(self) -> None:
        if self._saving.is_alive():
            self._saving.join()
        if not self.is_empty:
            self._save(self.html(self._skipped))

    def _try_to_save(self) -> None:
        try:
            self._save(self.html(self._skipped))
        except (HeadcountError, OSError) as error:
            log.warning("Cannot save the report: %s", error)
