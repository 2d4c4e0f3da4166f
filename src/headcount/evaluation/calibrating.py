"""Fitting a calibration to a few counted frames."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np
from scipy.stats import t as student
from sklearn.linear_model import LinearRegression
from sklearn.model_selection import LeaveOneOut, cross_val_predict

from headcount.counting.calibration import Calibration, usual_error
from headcount.counting.counter import PixelCounter
from headcount.datasets import read_dataset
from headcount.errors import HeadcountError, UnreadablePhotoError
from headcount.geometry import cells_of
from headcount.media.frames import first_few
from headcount.media.photos import decode_photo, read_file
from headcount.runtime.digests import digest
from headcount.runtime.progress import log, track
from headcount.sites.layout import Layouts

FEWEST_FRAMES = 5
_MOST_FACTOR = 4
_FEWEST_PEOPLE = 10
_LEAST_SPREAD = 0.15
"""Ten frames may all be right by chance, and the next need not be."""


class CountedFrame(NamedTuple):
    digest: str
    true: float
    predicted: float


class Fit(NamedTuple):
    calibration: Calibration
    mae_before: float
    mae_after: float
    """Each frame is corrected by the others' factor."""


def count_frames(
    counter: PixelCounter, location: str, layouts_of: Callable[[str], Layouts | None]
) -> list[CountedFrame]:
    """Copies of one photo are one frame, or the interval would be too sure."""
    dataset = read_dataset(location)
    if dataset.orphans:
        log.warning(
            "Not used, since they have no photo: the counts of %s", first_few(dataset.orphans, most=3)
        )

    def counted() -> Iterator[CountedFrame]:
        for name, truth in track(list(dataset.annotations.items()), "Counting"):
            try:
                pixels = decode_photo(data := read_file(dataset.store, name), dataset.store.uri(name))
            except UnreadablePhotoError as error:
                log.warning("Not used: %s", error)
                continue
            crowd, people = counter.count_pixels(pixels), truth.count
            if layouts := layouts_of(dataset.store.uri(name)):
                region = layouts.of(pixels, name).counted
                crowd = crowd.within(region)
                people = (
                    people
                    if truth.points is None
                    else int(region[cells_of(truth.points, region.shape)].sum())
                )
            if crowd.count is None:
                log.warning("Not used: %s is %s", name, crowd.status)
            else:
                yield CountedFrame(digest(data), people, crowd.count)

    return list({frame.digest: frame for frame in counted()}.values())


def fit_calibration(true: np.ndarray, counts: np.ndarray) -> Fit:
    if len(true) < FEWEST_FRAMES:
        raise HeadcountError(
            f"only {len(true)} frames are counted; count about ten, and at least {FEWEST_FRAMES}"
        )
    if true.sum() < _FEWEST_PEOPLE or np.count_nonzero(true) < 3:
        raise HeadcountError("the counted frames show too few people to calibrate by; add some busy ones")
    if not 1 / _MOST_FACTOR <= counts.sum() / true.sum() <= _MOST_FACTOR:
        raise HeadcountError(
            f"the model counts {counts.mean():.1f} a frame where you count {true.mean():.1f}, "
            "which no factor mends; check the counts, or train on this camera"
        )
    # With these weights the factor is close to the ratio of the totals, and no one frame decides it.
    line, inputs, weights = LinearRegression(fit_intercept=False), counts[:, None], 1 / (counts + 1)
    unseen = cross_val_predict(line, inputs, true, cv=LeaveOneOut(), params={"sample_weight": weights})
    odd = np.maximum(true, unseen) > _MOST_FACTOR * np.minimum(true, unseen) + _FEWEST_PEOPLE
    for given, expected in zip(true[odd], unseen[odd], strict=True):
        log.warning("One frame is counted as %g, where the others suggest %.0f; check it", given, expected)
    typical = np.sqrt(np.mean(((true - unseen) / usual_error(unseen)) ** 2))
    spread = max(float(typical * student.ppf(0.95, len(true) - 1)), _LEAST_SPREAD)
    calibration = Calibration(float(line.fit(inputs, true, weights).coef_[0]), spread, len(true))
    return Fit(calibration, float(np.abs(true - counts).mean()), float(np.abs(true - unseen).mean()))
