"""What tracks tell: who crossed each line, and how long people stay in each zone."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from headcount.geometry import Bools, Floats, box_sizes, cells_of
from headcount.monitoring.tracks import Tracker, Tracks
from headcount.sites.layout import Layout

_CLEAR_OF_LINE = 0.25
"""In head widths. Somebody who stands on a line does not cross it again and again."""
_SECONDS_TO_LEAVE = 1


class Crossings(NamedTuple):
    inward: int
    outward: int


@dataclass(frozen=True)
class Dwell:
    visits: int
    """How many have come and gone."""
    mean: float | None
    """Seconds that those stayed."""
    longest: float
    """Seconds that anybody who is there now has stayed."""


class Movement:
    def __init__(self, lines: int, zones: int) -> None:
        self._crossed = np.zeros((lines, 2), int)
        self._visits, self._stayed = np.zeros(zones, int), np.zeros(zones)
        self._tracker, self._numbers = Tracker(), np.zeros(0, np.intp)
        self._layout: Layout | None = None
        self._anchors = np.zeros((0, lines, 2))
        """For each track and line: where it last was clear of the line."""
        self._stays = np.zeros((0, zones, 2))
        """For each track and zone: when it was first and last seen there on this visit."""

    def update(self, seconds: float, points: Floats, boxes: Floats, scores: Floats, layout: Layout) -> None:
        if layout is not self._layout:  # The picture has another size, so every place has changed.
            self._layout, self._tracker, self._numbers = layout, Tracker(), self._numbers[:0]
            self._anchors, self._stays = self._anchors[:0], self._stays[:0]
        tracks = self._tracker.update(seconds, points, box_sizes(boxes).max(axis=1, initial=1), scores)
        alive = np.isin(self._numbers, tracks.numbers)
        self._end_visits(~alive[:, None])
        new = len(tracks.numbers) - int(alive.sum())
        self._anchors, self._stays = (
            np.pad(each[alive], [(0, new), (0, 0), (0, 0)], constant_values=np.nan)
            for each in (self._anchors, self._stays)
        )
        self._numbers, seen = tracks.numbers, tracks.last_seen == seconds
        self._cross(tracks, seen, layout.lines)
        if layout.zones:
            cells = cells_of(tracks.points, layout.counted.shape)
            inside = np.column_stack([zone.cells[cells] for zone in layout.zones])
            self._stay(inside, seen & tracks.are_real, seconds)

    @property
    def crossings(self) -> list[Crossings]:
        return [Crossings(*each) for each in self._crossed.tolist()]

    def dwell(self, zone: int) -> Dwell:
        visits, stays = int(self._visits[zone]), np.diff(self._stays[:, zone])
        mean = float(self._stayed[zone]) / visits if visits else None
        return Dwell(visits, mean, float(np.nanmax(stays, initial=0)))

    def _cross(self, tracks: Tracks, seen: Bools, lines: Floats) -> None:
        starts, lengths = lines[:, 0], np.linalg.norm(lines[:, 1] - lines[:, 0], axis=1)
        directions = (lines[:, 1] - starts) / lengths[:, None]

        def along_and_right(points: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
            (x, y), (dx, dy) = np.moveaxis(points - starts, -1, 0), directions.T
            return x * dx + y * dy, y * dx - x * dy

        here = np.broadcast_to(tracks.points[:, None], self._anchors.shape)
        (along, right), (was_along, was_right) = along_and_right(here), along_and_right(self._anchors)
        is_clear = seen[:, None] & (np.abs(right) > _CLEAR_OF_LINE * tracks.widths[:, None])
        changed = is_clear & tracks.are_real[:, None] & (right * was_right < 0)
        where = was_along + (along - was_along) * was_right / np.where(changed, was_right - right, 1)
        crossed = changed & (where >= 0) & (where <= lengths)
        self._crossed += np.column_stack([(crossed & (right > 0)).sum(0), (crossed & (right < 0)).sum(0)])
        moved_on = (is_clear & tracks.are_real[:, None]) | np.isnan(was_right)
        self._anchors[moved_on] = here[moved_on]

    def _stay(self, inside: Bools, seen: Bools, seconds: float) -> None:
        self._end_visits(seen[:, None] & ~inside & (seconds - self._stays[..., 1] > _SECONDS_TO_LEAVE))
        present = seen[:, None] & inside
        self._stays[present & np.isnan(self._stays[..., 0])] = seconds
        self._stays[present, 1] = seconds

    def _end_visits(self, ending: Bools) -> None:
        stays = np.where(ending, np.diff(self._stays)[..., 0], np.nan)
        self._visits += (stays > 0).sum(axis=0)
        self._stayed += np.nansum(stays, axis=0)
        self._stays[~np.isnan(stays)] = np.nan
