"""Where the detector has missed people.

Nobody can see a miss, but the share of people that it finds follows its sureness of those nearby, in
every scene. One weak sighting among sure ones means little; a whole patch of them is a crowd.
"""

import cv2
import numpy as np

from headcount.geometry import CELL, Bools, Floats, cells_of
from headcount.labels import SURE_SCORE

_NEARBY = 48 / CELL  # A Gaussian's sigma.
_MOST_DOUBT = 0.5
_AREA = 2 * np.pi * _NEARBY**2


def uncertain_region(heads: Floats, sureness: Floats, crowded: Bools) -> Bools:
    """Region map, from (N, 2) sightings with a sureness from 0 to 1, and a map of unresolved crowds."""
    # Anywhere in such a crowd, it is as if there were one sighting with no sureness at all.
    doubt = crowded * np.float32(SURE_SCORE / _AREA)
    np.add.at(doubt, cells_of(heads, doubt.shape), SURE_SCORE - sureness)
    return np.asarray(_AREA * cv2.GaussianBlur(doubt, (0, 0), _NEARBY) > _MOST_DOUBT)
