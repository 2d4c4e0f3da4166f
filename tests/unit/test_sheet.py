"""From a photo to a sheet of portraits, and from the masks there back to the photo."""

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from headcount.config import LabellingConfig
from headcount.geometry import box_sizes, boxes_around
from headcount.labelling.masks import segment_people
from headcount.labelling.sheet import Sheet


class WhiteMasker:
    """A SAM that masks whatever is white in a portrait."""

    sheet = Sheet(448, 64, 112)
    batch = 5

    def embed(self, pixels):
        whiteness = torch.nn.functional.avg_pool2d(torch.tensor(pixels[None, ..., 0] > 190).float(), 4)
        return [self.sheet.cut(20 * whiteness[0] - 10)]

    def prompt(self, embedding, portraits, boxes, points):
        return embedding[0][portraits]


@given(st.integers(0, 10**6), st.integers(0, 70), st.integers(0, 2))
def test_each_mask_returns_to_its_own_person_at_any_size_and_at_the_edge(seed, count, prompts):
    random = np.random.default_rng(seed)
    corners = random.permutation([(x, y) for x in range(0, 1000, 100) for y in range(0, 700, 100)])[:count]
    widths = random.integers(8, 40, (count, 1))
    boxes = np.hstack([corners, corners + widths * random.uniform((1, 1), (1, 2), (count, 2))]).round()
    photo = np.zeros((680, 940, 3), np.uint8)
    for x0, y0, x1, y1 in boxes.astype(int):
        photo[y0:y1, x0:x1] = 255
    config = LabellingConfig(prompts=prompts, prompts_min_width=20)
    found = segment_people(photo, boxes.astype(np.float32), WhiteMasker(), config, random)
    assert (np.abs(found.boxes - boxes) <= 0.1 * np.tile(box_sizes(boxes), 2)).all()
    assert (found.masks.mean((1, 2)) > 220).all()


@pytest.mark.parametrize("size", [(0, 0), (0.3, 5), (900, 2), (3000, 3000)])
def test_a_box_of_any_shape_fits_its_portrait(size):
    sheet, box = WhiteMasker.sheet, boxes_around(np.float32([[1, 1]]), np.float32([size]))
    frame = sheet.frame(box)
    assert (frame[:, :2] <= box[:, :2]).all()
    assert (frame[:, 2:] >= box[:, 2:]).all()
    assert sheet.paste(np.zeros((2, 3, 3), np.uint8), frame).shape == (448, 448, 3)
