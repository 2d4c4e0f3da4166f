import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from headcount.counting.peaks import find_peaks
from headcount.data.arrays import boxes_around
from headcount.training.targets import head_targets

NO_REACH = np.zeros((32, 32), np.float32)


@given(st.floats(10, 110), st.floats(10, 110))
def test_a_head_is_found_to_within_a_pixel(x, y):
    scores = head_targets(boxes_around(np.float32([[x, y]]), 10.0), (32, 32)).centres.numpy()
    assert np.abs(find_peaks(scores, NO_REACH) - [x, y]).max() < 1


def test_two_peaks_are_two_small_heads_or_one_large_one():
    scores = np.zeros((32, 32), np.float32)
    scores[10, 10], scores[10, 13] = 0.5, 0.9
    assert find_peaks(scores, NO_REACH + 4).tolist() == [[42, 42], [54, 42]]
    assert find_peaks(scores, NO_REACH + 20).tolist() == [[54, 42]]
