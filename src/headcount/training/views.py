"""Which photos share the view of one fixed camera."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np

from headcount.geometry import Floats, Indices, Pixels, resize

_THUMBNAIL = 48
SAME_VIEW = 0.4  # The correlation of two thumbnails. For unrelated photos it is about 0.1.
_FEWEST_PHOTOS = 8
_MOST_WITNESSES = 32
_MEDIAN_OF = 15
_LONGEST_SIDE = 1280


def find_views(photos: Sequence[Pixels]) -> list[list[int]]:
    """The indices of each group of photos that show one view, often enough to tell its background."""
    by_size = defaultdict(list)
    for index, photo in enumerate(photos):
        by_size[photo.shape].append(index)
    views = []
    for indices in by_size.values():
        left, layouts = np.array(indices), np.stack([layout_of(photos[index]) for index in indices])
        while len(left) >= _FEWEST_PHOTOS:
            # The mean of a photo's likes shows less of any one crowd than the photo does.
            typical = _unit(layouts[layouts @ layouts[0] > SAME_VIEW].sum(axis=0))
            alike = layouts @ typical > SAME_VIEW
            alike[0] = True
            views.append(left[alike].tolist())
            left, layouts = left[~alike], layouts[~alike]
    return [view for view in views if len(view) >= _FEWEST_PHOTOS]


@dataclass(frozen=True)
class View:
    """What one camera sees at other times, in grey and at `scale`."""

    photos: Sequence[Pixels]

    @cached_property
    def scale(self) -> float:
        return float(min(_LONGEST_SIDE / max(self.photos[0].shape), 1))

    @cached_property
    def witnesses(self) -> Pixels:
        """(N, H, W): an even sample of the photos."""
        return np.stack([self.grey(self.photos[index]) for index in self.sample])

    @cached_property
    def sample(self) -> list[int]:
        count = min(len(self.photos), _MOST_WITNESSES)
        return [index * len(self.photos) // count for index in range(count)]

    def grey(self, photo: Pixels) -> Pixels:
        height, width = (round(length * self.scale) for length in photo.shape[:2])
        return resize(np.asarray(cv2.cvtColor(photo, cv2.COLOR_RGB2GRAY)), width, height)

    def others(self, grey: Pixels) -> Indices:
        """The witnesses but for this very picture, the most alike first."""
        order = np.argsort(-self._layouts @ layout_of(grey), kind="stable")
        return order[int(np.array_equal(self.witnesses[order[0]], grey)) :]

    @cached_property
    def outlines(self) -> Floats:
        return np.stack([outlines(witness) for witness in self.witnesses])

    @cached_property
    def _layouts(self) -> Floats:
        return np.stack([layout_of(witness) for witness in self.witnesses])


def outlines(grey: Pixels) -> Floats:
    """Without noise or shading. Somebody who sits keeps their shading, but their outlines shift."""
    fine, coarse = (cv2.GaussianBlur(grey.astype(np.float32), (0, 0), sigma) for sigma in (1, 3))
    return np.asarray(fine - coarse, np.float32)


def background(alike: Sequence[Pixels]) -> Pixels:
    """The median of the most alike pictures, whose light is about the same."""
    alike = list(alike[:_MEDIAN_OF])
    # A bubble sort of whole pictures is ten times as fast as np.median.
    for settled in range(len(alike) // 2 + 1):
        for index in range(len(alike) - 1, settled, -1):
            pair = alike[index - 1], alike[index]
            alike[index - 1], alike[index] = np.minimum(*pair), np.maximum(*pair)
    return np.asarray(alike[len(alike) // 2])


def layout_of(photo: Pixels) -> Floats:
    """A thumbnail without its shading, as a vector of length one."""
    small = np.atleast_3d(resize(photo, _THUMBNAIL, _THUMBNAIL)).mean(axis=2, dtype=np.float32)
    return _unit(np.asarray(small - cv2.GaussianBlur(small, (0, 0), _THUMBNAIL / 12)).ravel())


def _unit(vector: Floats) -> Floats:
    return np.asarray(vector / max(float(np.linalg.norm(vector)), 1e-6), np.float32)
