"""Alerts and blind spells. Each is one event, which is told when it starts and when it ends."""

import uuid
from dataclasses import asdict, dataclass, replace
from typing import Any, Literal

from headcount.counting.visibility import Status
from headcount.media.frames import Frame

type Moment = str | float
"""A time in UTC for a stream, and seconds from the start for a recording."""

_LONGEST_CLEARING = 10
_BLIND_SECONDS = 2


@dataclass(frozen=True)
class Event:
    event: Literal["alert", "blind"]
    id: str
    camera: str
    start: Moment
    state: Literal["started", "ended", "dropped"] = "started"
    end: Moment | None = None
    zone: str | None = None
    limit: float | None = None
    peak: float | None = None
    peak_at: Moment | None = None
    status: Status | None = None

    @property
    def message(self) -> str:
        if self.event == "blind":
            return f"Blind spell {self.state}: {self.camera}, {self.status}"
        return f"Alert {self.state}: {self.camera}, {self.zone}, peak {self.peak:.0f}, limit {self.limit:g}"

    def to_json(self) -> dict[str, Any]:
        known = {key: value for key, value in asdict(self).items() if value is not None or key == "end"}
        return known | {"message": self.message}


class _Episodes:
    """Makes few events of a condition that comes and goes."""

    def __init__(self, to_start: float, to_end: float) -> None:
        self._to_start, self._to_end = to_start, to_end
        self.event: Event | None = None
        """The one that is on, or that may be about to start."""
        self.is_on = False
        self._held = 0.0
        self._last: tuple[float, str] = 0, ""
        self._clear_since: tuple[float, Moment] | None = None

    def resume(self, event: Event) -> None:
        self.event, self.is_on = event, True

    def _advance(self, frame: Frame, state: Literal["over", "near", "clear", "unknown"]) -> Event | None:
        """Returns the event if it has just started or ended."""
        seconds = frame.time or 0
        (then, before), self._last = self._last, (seconds, state)
        self._clear_since = (self._clear_since or (seconds, moment(frame))) if state == "clear" else None
        if not self.event:
            return None
        if self.is_on:
            if not self._clear_since or seconds - self._clear_since[0] < self._to_end - 1e-6:
                return None
            ended = replace(self.event, state="ended", end=self._clear_since[1])
            self.event, self.is_on, self._held = None, False, 0
            return ended
        # Time over the limit adds up through a small dip, and drains while nothing can be seen.
        self._held += (seconds - then) * ((state == before == "over") - (state == "unknown"))
        if state == "clear" or self._held < 0:
            self.event, self._held = None, 0
        self.is_on = state == "over" and self._held >= self._to_start - 1e-6
        return self.event if self.is_on else None


class Alerts(_Episodes):
    def __init__(self, camera: str, zone: str, limit: float, for_seconds: float) -> None:
        super().__init__(for_seconds, min(for_seconds, _LONGEST_CLEARING))
        self._camera, self._zone, self._limit = camera, zone, limit
        self._clears_at = limit - min(max(limit / 10, limit**0.5), limit / 2)

    def update(self, frame: Frame, count: float | None) -> Event | None:
        if count is None:
            return self._advance(frame, "unknown")
        if (count := round(count, 2)) <= self._limit:
            return self._advance(frame, "clear" if count <= self._clears_at else "near")
        now = moment(frame)
        event = self.event or Event("alert", _new_id(), self._camera, now, zone=self._zone, limit=self._limit)
        self.event = replace(event, peak=count, peak_at=now) if count > (event.peak or 0) else event
        return self._advance(frame, "over")


class BlindSpells(_Episodes):
    def __init__(self, camera: str) -> None:
        super().__init__(_BLIND_SECONDS, _BLIND_SECONDS)
        self._camera = camera

    def update(self, frame: Frame, status: Status) -> Event | None:
        if status == "ok":
            return self._advance(frame, "clear")
        event = self.event or Event("blind", _new_id(), self._camera, moment(frame))
        self.event = replace(event, status=status)
        return self._advance(frame, "over")


def moment(frame: Frame) -> Moment:
    return (
        frame.timestamp.isoformat(timespec="milliseconds") if frame.timestamp else round(frame.time or 0, 3)
    )


def _new_id() -> str:
    return uuid.uuid4().hex[:16]
