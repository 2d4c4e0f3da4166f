import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from headcount.counting.scales import merge_levels, pyramid
from headcount.geometry import map_shape
from headcount.training.targets import head_targets


def ideal_maps(heads, level, shape):
    """What a network would give that sees every head up to 40 px wide, and no wider one."""
    heads = heads / 2**level
    density, centres, log_sizes = head_targets(heads[heads[:, 2] - heads[:, 0] <= 40], map_shape(*shape[:2]))
    return np.concatenate([density[None], centres[None], log_sizes])


@given(st.floats(5, 300), st.floats(5, 40), st.integers(700, 731))
def test_heads_of_any_two_sizes_count_once_each(width, other_width, height):
    centres, widths = np.float32([[301, 333], [901, 101]]), np.float32([[width], [other_width]])
    heads = np.hstack([centres - widths / 2, centres + widths / 2])
    photos = pyramid(np.zeros((height, 1001, 3), np.uint8))
    density, found, _ = merge_levels(
        [ideal_maps(heads, *each) for each in enumerate(p.shape for p in photos)], 0.5
    )
    assert density.shape == map_shape(height, 1001)
    assert density.sum() == pytest.approx(2, abs=0.05)
    found = found[found[:, 0].argsort()]
    assert (np.abs(found[:, :2] - centres) < 1 + 0.15 * widths).all()
    assert found[:, 2] == pytest.approx(widths[:, 0], rel=0.01)


def test_a_sure_speck_on_somebody_close_ranks_below_their_head():
    face, speck = np.float32([[203, 105, 323, 225]]), np.float32([[291, 391, 311, 411]])
    fine, *coarser = (photo.shape for photo in pyramid(np.zeros((512, 512, 3), np.uint8)))
    maps = [ideal_maps(speck, 0, fine), *(0.6 * ideal_maps(face, *each) for each in enumerate(coarser, 1))]
    for each in maps[1:]:
        each[2:] /= 0.6
    _, found, _ = merge_levels(maps, 0.5)
    assert found[np.argsort(-found[:, 4]), 2] == pytest.approx([120, 20], rel=0.01)


@pytest.mark.parametrize(("shape", "levels"), [((1, 1), 1), ((3, 5000), 1), ((768, 1024), 4)])
def test_a_pyramid_ends(shape, levels):
    assert len(pyramid(np.zeros((*shape, 3), np.uint8))) == levels
