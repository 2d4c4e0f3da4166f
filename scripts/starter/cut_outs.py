"""Labelled people, cut out by their masks and stood in front of other things."""

from collections.abc import Iterator
from typing import NamedTuple

import cv2
import numpy as np

from headcount.geometry import Floats, Pixels, box_centres, box_sizes, boxes_around, rescale
from headcount.training.examples import Example

_SURE_SCORE, _NARROWEST_HEAD, _WHOLE_BODY = 0.8, 8, 3.5  # The last is in head widths.
_HEAD_WIDTHS = (7, 30)  # A smaller one would teach that any speck on a lawn is somebody.
_HALF_HIDDEN_SHARE = 0.2
_MOST_PEOPLE = 10


class CutOut(NamedTuple):
    pixels: Pixels
    cover: Floats
    """(H, W): how much of each pixel is the person's."""
    head: Floats


def cut_outs(example: Example) -> Iterator[CutOut]:
    people = example.people
    widths, heights = box_sizes(people.heads)[:, 0], box_sizes(people.boxes)[:, 1]
    people = people[
        (people.scores > _SURE_SCORE) & (widths > _NARROWEST_HEAD) & (heights > _WHOLE_BODY * widths)
    ]
    for box, mask, head in zip(people.boxes.round().astype(int), people.masks, people.heads, strict=True):
        pixels = np.array(example.photo[box[1] : box[3], box[0] : box[2]])
        cover = cv2.resize(mask.astype(np.float32) / 255, pixels.shape[1::-1]).astype(np.float32)
        yield CutOut(pixels, cover, head - np.tile(box[:2], 2))


def peopled(
    ground: Pixels, decoy: Pixels, people: list[CutOut], random: np.random.Generator
) -> tuple[Pixels, Floats]:
    """A square `ground` with people in front, as a high camera shows them, and their (N, 4) heads."""
    side, width = len(ground), np.exp(random.uniform(*np.log(_HEAD_WIDTHS)))
    count = random.integers(2, 1 + min(_MOST_PEOPLE, int(side // width)))
    places = random.uniform(0, (side, 0.85 * side), (count, 2))
    tilt, squash, light = random.normal(0, 12), random.uniform(0.6, 1.05), random.uniform(0.7, 1.1)
    photo, heads = cv2.convertScaleAbs(ground, alpha=light * random.uniform(0.4, 1.1)), []
    for _ in range(count // 2):  # Or the edge of a cut-out would be enough to tell a person by.
        person, place = people[random.integers(len(people))], random.uniform(0, side, 2)
        _, cover, _ = _placed(person, width, place, random.uniform(90, 270), 1, side)
        photo = cv2.blendLinear(decoy, photo, cover, 1 - cover)
    for place in places[np.argsort(places[:, 1])]:
        person = people[random.integers(len(people))]
        if random.random() < _HALF_HIDDEN_SHARE:
            chest = person.head[3] + random.uniform(0.7, 2) * (person.head[3] - person.head[1])
            person = person._replace(
                cover=person.cover * (np.arange(len(person.cover)) < int(chest))[:, None]
            )
        front, cover, head = _placed(
            person, width * random.uniform(0.8, 1.25), place, random.normal(tilt, 7), squash, side
        )
        lit = cv2.convertScaleAbs(front, alpha=light * random.uniform(0.6, 1.1))
        photo = cv2.blendLinear(lit, photo, cover, 1 - cover)
        heads.append(head)
    return np.asarray(photo, np.uint8), np.vstack(heads, dtype=np.float32)


def _placed(
    person: CutOut, head_width: float, place: np.ndarray, degrees: float, squash: float, side: int
) -> CutOut:
    """On a square of `side`, with the head at `place`."""
    size, centre = box_sizes(person.head[None]), box_centres(person.head[None])[0]
    zoom = head_width / size[0, 0]
    pixels = rescale(person.pixels, zoom)  # A warp alone would alias.
    cover = cv2.resize(person.cover, pixels.shape[1::-1], interpolation=cv2.INTER_AREA)
    turn = cv2.getRotationMatrix2D((0, 0), degrees, 1)[:, :2] * (1, squash)
    warp = np.column_stack([turn, place - turn @ centre * zoom])
    return CutOut(
        np.asarray(cv2.warpAffine(pixels, warp, (side, side), borderMode=cv2.BORDER_REPLICATE), np.uint8),
        np.asarray(cv2.GaussianBlur(cv2.warpAffine(cover, warp, (side, side)), (3, 3), 0.5), np.float32),
        boxes_around(place[None].astype(np.float32), size * zoom)[0],
    )
