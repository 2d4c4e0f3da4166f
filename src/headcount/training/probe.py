"""Finding the crowds in which the detector saw nobody at all.

They pass for background, and would teach the counter that dense crowds are empty. So each region's
ImageNet features are compared with those of the crowds that were labelled. A classifier would not
do: trained against this background, it learns to tell the missed crowds from the labelled ones.
"""

from collections.abc import Sequence
from dataclasses import replace

import cv2
import numpy as np
import torch
from torch.nn import functional

from headcount.counting.networks import build_backbone
from headcount.geometry import (
    CELL,
    Bools,
    Pixels,
    box_centres,
    box_sizes,
    boxes_around,
    paint_boxes,
    rescale,
)
from headcount.labels import SURE_SCORE
from headcount.runtime.device import autocast, best_device, fastest_dtype, network_input
from headcount.runtime.progress import track
from headcount.training.examples import Example

_LONGEST_SIDE = 2048
_CROWD_WIDTH = 48  # Wider people show what a person looks like, and not a crowd.
_MOST_PHOTOS = 100
_CELLS_A_PHOTO = 300
_FEWEST_CELLS = 100
_QUANTILE = 0.35  # A suspect region is more like the mean crowd than this share of the labelled crowd is.
_FRINGE = np.ones((44 // CELL,) * 2, np.uint8)


class BackboneFeatures:
    def __init__(self, backbone: str) -> None:
        self._device = best_device()
        self._dtype = fastest_dtype(self._device)
        self._network = build_backbone(backbone, pretrained=True, strides=(16,)).eval()
        self._network.to(self._device, memory_format=torch.channels_last)

    @torch.inference_mode()
    def __call__(self, photo: Pixels) -> torch.Tensor:
        """(H / 16, W / 16, C), each of length one."""
        photo = rescale(photo, min(_LONGEST_SIDE / max(photo.shape), 1))
        with autocast(self._device, self._dtype):
            (features,) = self._network(network_input(photo[None], self._device))
        return functional.normalize(features[0].permute(1, 2, 0).float(), dim=2).cpu()


def revise_trust(examples: Sequence[Example], backbone: str) -> list[Example]:
    """The same examples, with the background that looks like a crowd made suspect."""
    features, random = BackboneFeatures(backbone), np.random.default_rng(0)
    crowd = torch.cat([_crowd_cells(features(each.photo), each, random) for each in examples[:_MOST_PHOTOS]])
    if len(crowd) < _FEWEST_CELLS:
        return list(examples)
    typical = crowd.mean(0)
    threshold = float((crowd @ typical).quantile(_QUANTILE))
    revised = []
    for example in track(examples, "Looking for missed crowds"):
        likeness = cv2.GaussianBlur((features(example.photo) @ typical).numpy(), (0, 0), 1)
        likeness = cv2.resize(likeness, example.trusted.shape[::-1])
        revised.append(_revised(example, likeness > threshold))
    return revised


def _crowd_cells(features: torch.Tensor, example: Example, random: np.random.Generator) -> torch.Tensor:
    heads = example.people.heads[box_sizes(example.people.boxes)[:, 0] < _CROWD_WIDTH]
    crowd = paint_boxes(example.trusted.shape, boxes_around(box_centres(heads), 2 * box_sizes(heads)))
    shares = cv2.resize(crowd.astype(np.float32), features.shape[1::-1], interpolation=cv2.INTER_AREA)
    return features.flatten(0, 1)[random.permutation(np.flatnonzero(shares > 0.4))[:_CELLS_A_PHOTO].tolist()]


def _revised(example: Example, crowded: Bools) -> Example:
    people, sizes, shape = example.people, box_sizes(example.people.boxes), crowded.shape
    near_people = paint_boxes(shape, boxes_around(box_centres(people.boxes), sizes + sizes[:, :1]))
    missed = cv2.dilate((crowded & ~near_people).view(np.uint8), _FRINGE) > 0
    suspect = example.trusted & missed & ~paint_boxes(shape, people.boxes[people.scores > SURE_SCORE])
    return replace(example, trusted=example.trusted & ~suspect, suspect=suspect)
