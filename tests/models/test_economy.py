"""Counting at half size, on real footage."""

import numpy as np
import pytest
from PIL import Image

from headcount.media.frames import Frame
from headcount.monitoring.economy import Economy


@pytest.fixture(scope="module")
def views(data):
    """People so near that half size loses none, and a crowd so far that it loses many."""
    near = Image.open(min((data / "lecture").rglob("*.jpg"))).crop((300, 100, 600, 400)).resize((500, 500))
    far = Image.open(data / "ShanghaiTech/part_A/train_data/images/IMG_206.jpg").resize((500, 250))
    return np.asarray(near), np.tile(far, (2, 1, 1))


def counts(starter, rate, pictures):
    economy, found = Economy({"gate": rate}, lambda _, __, crowd: [crowd.count]), []
    for number, picture in enumerate(pictures):
        (crowd,) = economy.count(starter, [("gate", Frame(None, picture, number))])
        assert crowd.density.shape == (125, 125)
        found.append((crowd.count, economy.halved()))
    return found


def test_only_a_busy_watch_halves_and_only_a_camera_that_counts_the_same_so(starter, views):
    near, far = views
    count, halved = counts(starter, 1e6, [near] * 6)[-1]
    assert halved == ["gate"]
    assert count == pytest.approx(starter(near).count, rel=0.1)
    assert counts(starter, 1e6, [far] * 6)[-1] == (starter(far).count, [])
    assert counts(starter, 1e-6, [near] * 6)[-1] == (starter(near).count, [])


def test_a_far_crowd_that_comes_later_is_counted_whole_within_seconds(starter, views):
    near, far = views
    assert counts(starter, 1e6, [near] * 5 + [far] * 6)[-2:] == [(starter(far).count, [])] * 2
