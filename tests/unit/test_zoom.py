from unittest.mock import Mock

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.distance import cdist

from headcount.config import LabellingConfig
from headcount.geometry import box_centres, box_sizes, boxes_around
from headcount.labelling.merge import merge_detections, suppress_by_heads
from headcount.labelling.zoom import find_people


class BlobDetector:
    """Sees white blobs as people, and, as a real detector does, is unsure of the small ones."""

    def __init__(self):
        self.tiles = 0

    def __call__(self, tiles):
        found = []
        for tile in tiles:
            self.tiles += 1
            blobs = cv2.connectedComponentsWithStats((tile[..., 0] > 127).astype(np.uint8))[2][1:, :4]
            boxes = np.hstack([blobs[:, :2], blobs[:, :2] + blobs[:, 2:]]) / np.tile(tile.shape[1::-1], 2)
            found.append(
                (boxes.astype(np.float32), np.where(blobs[:, 2] >= 24, 0.99, 0.2).astype(np.float32))
            )
        return found


def street():
    """One large person, and sixteen tiny ones in a corner."""
    photo = np.zeros((768, 1024, 3), np.uint8)
    photo[400:640, 600:680] = 255
    for y in range(20, 110, 26):
        for x in range(20, 110, 26):
            photo[y : y + 14, x : x + 6] = 255
    return photo


def test_zoom_goes_only_where_it_is_uncertain_and_finds_everyone_once():
    detector = BlobDetector()
    [seen] = find_people([street()], detector, LabellingConfig(min_patch=64))
    assert len(seen.boxes) == 17
    assert detector.tiles < 30  # Every patch of every level would be 257.
    assert not seen.uncertain[100:, 100:].any()


@pytest.mark.parametrize("settings", [{"tau": 1}, {"min_patch": 256}])
def test_without_zoom_the_tiny_people_are_missed_but_left_uncertain(settings):
    [seen] = find_people([street()], BlobDetector(), LabellingConfig(**settings))
    assert len(seen.boxes) == 1
    assert seen.uncertain[5:28, 5:28].any()


def test_photos_of_one_shape_share_the_detectors_calls_and_are_seen_as_they_are_alone():
    photos = [street(), street()[:500, :700], 0 * street(), street()[::-1, ::-1].copy()]
    detector, config = Mock(side_effect=BlobDetector()), LabellingConfig(min_patch=64)
    alone = [find_people([photo], BlobDetector(), config)[0] for photo in photos]
    np.testing.assert_equal([*map(vars, find_people(photos, detector, config))], [*map(vars, alone)])
    assert detector.call_count <= 10  # Two shapes, at five zooms.


@given(st.integers(1, 700), st.integers(1, 700))
def test_a_photo_of_any_shape_is_covered(height, width):
    [seen] = find_people(
        [np.zeros((height, width, 3), np.uint8)], BlobDetector(), LabellingConfig(detector_size=128)
    )
    assert seen.uncertain.shape == (-(-height // 4), -(-width // 4))
    assert len(seen.boxes) == 0


@st.composite
def crowds(draw):
    random, count = np.random.default_rng(draw(st.integers(0, 10**6))), draw(st.integers(0, 60))
    sizes = np.exp(random.uniform(1, 5, (count, 2))).astype(np.float32)
    return boxes_around(random.uniform(0, [400, 300], (count, 2)).astype(np.float32), sizes), random.random(
        count
    )


@given(crowds())
def test_nms_leaves_no_two_alike_and_drops_none_without_a_better_twin(crowd):
    heads, scores = crowd
    widths = box_sizes(heads)[:, 0]
    alike = cdist(box_centres(heads), box_centres(heads)) <= 0.7 * np.minimum.outer(widths, widths)
    kept = suppress_by_heads(heads, scores, 0.7)
    assert alike[np.ix_(kept, kept)].sum() == len(kept)
    assert (alike[:, kept] & (scores[kept] >= scores[:, None])).any(axis=1).all()


def test_a_weak_box_on_a_body_is_a_part_but_a_sure_one_is_a_person():
    boxes = np.float32([[0, 0, 60, 180], [10, 90, 50, 170]])
    assert merge_detections(boxes, np.float32([0.99, 0.6]), 0.7).tolist() == [0]
    assert merge_detections(boxes, np.float32([0.99, 0.97]), 0.7).tolist() == [0, 1]
