"""The first stage's labels: person masks, background and uncertain regions."""

from collections.abc import Iterator, Sequence

import numpy as np

from headcount.config import LabellingConfig
from headcount.geometry import Pixels
from headcount.labelling.detector import PersonDetector
from headcount.labelling.masks import segment_people
from headcount.labelling.merge import guess_heads
from headcount.labelling.sam import Segmenter
from headcount.labelling.zoom import find_people
from headcount.labels import Labels, People
from headcount.runtime.device import best_device


def photos_at_once() -> int:
    """A photo's first zooms have too few tiles to fill a GPU."""
    return 8 if best_device().type == "cuda" else 1


def label_photos(
    photos: Sequence[Pixels],
    detector: PersonDetector,
    segmenter: Segmenter,
    config: LabellingConfig,
    randoms: Sequence[np.random.Generator],
) -> Iterator[Labels]:
    for photo, seen, random in zip(photos, find_people(photos, detector, config), randoms, strict=True):
        masks = segment_people(photo, seen.boxes, segmenter, config, random)
        stages = np.ones(len(seen.boxes), np.uint8)
        people = People(masks.boxes, masks.masks, seen.scores, guess_heads(seen.boxes), stages)
        yield Labels(people, seen.uncertain, confirmed=np.zeros_like(seen.uncertain))
