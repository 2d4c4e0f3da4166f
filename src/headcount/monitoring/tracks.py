"""Following heads from frame to frame: a Kalman filter for each, and the likeliest pairing."""

from dataclasses import dataclass, fields
from typing import Self

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import min_weight_full_bipartite_matching
from scipy.spatial import KDTree

from headcount.geometry import Bools, Floats, Indices

# Standard deviations, in head widths and seconds.
_JITTER = 0.35
_SPEED = 4.0
_SWERVE = 1.5
_WORST_MATCH = 16.0
"""The cost of leaving a track unmatched. A pair costs twice its negative log-likelihood."""
_CANDIDATES = 5
_SIGHTINGS_TO_BE_REAL = 3
_CLEAR_SHARE = 0.5  # Of the frame's median score, since models differ in how sure they are.
LONGEST_ABSENCE = 3.0
"""Seconds for which a head may be hidden."""


@dataclass
class Tracks:
    """Parallel arrays."""

    numbers: Indices
    states: np.ndarray
    """(N, 2, 2): position and velocity, each as (x, y)."""
    spreads: np.ndarray
    """(N, 2, 2): their covariance along either axis, in head widths."""
    widths: np.ndarray
    sightings: Indices
    last_seen: np.ndarray

    @classmethod
    def starting(cls, first_number: int, points: Floats, widths: Floats, seconds: float) -> Self:
        count = len(points)
        return cls(
            first_number + np.arange(count),
            np.stack([points, np.zeros_like(points)], axis=1).astype(float),
            np.tile(np.diag([_JITTER**2, _SPEED**2]), (count, 1, 1)),
            widths.astype(float),
            np.ones(count, np.intp),
            np.full(count, seconds),
        )

    def __getitem__(self, chosen: Bools) -> Self:
        return type(self)(*(getattr(self, each.name)[chosen] for each in fields(self)))

    def __add__(self, others: Self) -> Self:
        return type(self)(*(np.concatenate([vars(self)[name], part]) for name, part in vars(others).items()))

    @property
    def points(self) -> np.ndarray:
        return self.states[:, 0]

    @property
    def are_real(self) -> Bools:
        """A phantom seldom lasts."""
        return np.asarray(self.sightings >= _SIGHTINGS_TO_BE_REAL)


class Tracker:
    def __init__(self) -> None:
        self._tracks = Tracks.starting(0, np.zeros((0, 2), np.float32), np.zeros(0, np.float32), 0)
        self._seconds, self._started = 0.0, 0

    def update(self, seconds: float, points: Floats, widths: Floats, scores: Floats) -> Tracks:
        """Every track, in the order of their numbers, after a frame with these heads."""
        tracks = self._tracks[seconds - self._tracks.last_seen <= LONGEST_ABSENCE]
        _advance(tracks, seconds - self._seconds)
        matched, heads = _pair(tracks, points)
        _correct(tracks, matched, points[heads], widths[heads])
        tracks.last_seen[matched] = seconds
        # A faint head may continue a track but not start one, since it is often a part of somebody else.
        clear = np.flatnonzero(scores >= _CLEAR_SHARE * np.median(scores)) if len(scores) else heads
        new = np.setdiff1d(clear, heads)
        # One sighting says nothing of where a head went, so such a track would only steal from others.
        tracks = tracks[(tracks.sightings > 1) | (tracks.last_seen == seconds)]
        self._tracks = tracks + Tracks.starting(self._started, points[new], widths[new], seconds)
        self._seconds, self._started = seconds, self._started + len(new)
        return self._tracks


def _advance(tracks: Tracks, seconds: float) -> None:
    step = np.array([[1, seconds], [0, 1]])
    drift = _SWERVE**2 * np.array([[seconds**3 / 3, seconds**2 / 2], [seconds**2 / 2, seconds]])
    tracks.states, tracks.spreads = step @ tracks.states, step @ tracks.spreads @ step.T + drift


def _pair(tracks: Tracks, points: Floats) -> tuple[Indices, Indices]:
    count = len(tracks.numbers)
    if not count or not len(points):
        return np.zeros(0, np.intp), np.zeros(0, np.intp)
    gaps, nearest = KDTree(points).query(tracks.points, range(1, min(_CANDIDATES, len(points)) + 1))
    variances = tracks.spreads[:, 0, :1] + _JITTER**2
    costs = (gaps / tracks.widths[:, None]) ** 2 / variances + 2 * np.log(variances / _JITTER**2)
    rows, ranks = np.nonzero(costs < _WORST_MATCH)
    # Each track also has a column of its own, which stands for no head.
    every = np.arange(count)
    weights = 1 + np.append(costs[rows, ranks], np.full(count, _WORST_MATCH))
    places = np.append(rows, every), np.append(nearest[rows, ranks], len(points) + every)
    matched, heads = min_weight_full_bipartite_matching(coo_array((weights, places)).tocsr())
    return matched[heads < len(points)], heads[heads < len(points)]


def _correct(tracks: Tracks, matched: Indices, points: Floats, widths: Floats) -> None:
    spreads = tracks.spreads[matched]
    gains = spreads[:, :, :1] / (spreads[:, :1, :1] + _JITTER**2)
    tracks.states[matched] += gains * (points - tracks.points[matched])[:, None]
    tracks.spreads[matched] -= gains * spreads[:, :1]
    tracks.sightings[matched] += 1
    tracks.widths[matched] += (widths - tracks.widths[matched]) / np.minimum(tracks.sightings[matched], 5)
