"""The result for one photo or frame."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

from headcount.counting.counter import Crowd, rounded
from headcount.media.frames import Frame
from headcount.monitoring.events import Event

if TYPE_CHECKING:  # Counting without zones must not wait for pydantic or SciPy.
    from headcount.monitoring.movement import Crossings, Dwell
    from headcount.sites.camera import Zone
    from headcount.sites.layout import Layout


@dataclass(frozen=True)
class ZoneCount:
    zone: Zone
    count: float | None
    """None, as are `per_m2` and `flagged`, if the picture cannot be counted."""
    flagged: bool | None
    dwell: Dwell | None = None

    @property
    def per_m2(self) -> float | None:
        return self.count / self.zone.area_m2 if self.count is not None and self.zone.area_m2 else None

    def to_json(self) -> dict[str, Any]:
        record: dict[str, Any] = {
            "count": rounded(self.count),
            "per_m2": rounded(self.per_m2, 3),
            "flagged": self.flagged,
        }
        if self.dwell:
            record["dwell"] = {name: rounded(figure, 1) for name, figure in vars(self.dwell).items()}
        return record


@dataclass(frozen=True)
class Reading:
    frame: Frame
    crowd: Crowd
    """This frame alone, less what is ignored."""
    count: float | None
    """The crowd's count; in a video or stream, steadied over time."""
    zones: Sequence[ZoneCount] = ()
    lines: Mapping[str, Crossings] = field(default_factory=dict)
    camera: str | None = None
    model: str | None = None
    """In a watch, what counted."""
    ongoing: Sequence[Event] = ()
    """The alerts that are on, and any blind spell."""
    events: Sequence[Event] = ()
    """Those that started or ended with this frame."""
    layout: Layout | None = None

    @property
    def flagged(self) -> bool | None:
        return any(zone.flagged for zone in self.zones) if self.crowd.status == "ok" else None

    @property
    def alerts(self) -> list[str]:
        """The zones whose alert is on. Unlike `flagged`, it holds while nothing can be seen."""
        return [event.zone for event in self.ongoing if event.zone]

    def to_json(self, heads: bool = True) -> dict[str, Any]:
        """Without `heads`, it leaves out the points, boxes and scores."""
        frame = self.frame
        record: dict[str, Any] = {"camera": self.camera} if self.camera else {}
        record["source"] = frame.source.label
        if frame.time is not None:
            record["time"] = round(frame.time, 3)
        if frame.timestamp:
            record["timestamp"] = frame.timestamp.isoformat(timespec="milliseconds")
        record |= self.crowd.to_json(heads) | self.crowd.count_keys(self.count)
        if frame.time is not None:
            record["frame_count"] = rounded(self.crowd.count)
        if self.zones:
            record["flagged"] = self.flagged
            record["zones"] = {each.zone.name: each.to_json() for each in self.zones}
        if self.lines:
            record["lines"] = {
                name: {"in": each.inward, "out": each.outward} for name, each in self.lines.items()
            }
        if self.model:
            record |= {"alerts": self.alerts, "model": self.model}
        return record
