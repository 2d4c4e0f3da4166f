import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from headcount.labelling.uncertainty import uncertain_region
from headcount.labelling.votes import Ballot, tally

WHOLE, CORNER, ELSEWHERE = (0, 0, 400, 400), (0, 0, 200, 200), (200, 200, 400, 400)
PERSON = (50, 40, 110, 160)


def ballot(tile, *sightings):
    rows = np.float32(sightings).reshape(-1, 5)
    return Ballot(np.float32(tile), rows[:, :4], rows[:, 4])


@pytest.mark.parametrize(
    ("other", "score"),
    [(ballot(WHOLE, (*PERSON, 0.7)), 0.8), (ballot(WHOLE), 0.45), (ballot(ELSEWHERE), 0.9)],
    ids=["agrees", "sees nobody there", "does not show the place"],
)
def test_a_score_is_the_mean_of_the_tiles_that_show_the_person(other, score):
    boxes, scores = tally([ballot(CORNER, (*PERSON, 0.9)), other])
    assert boxes.tolist() == [pytest.approx(PERSON)]
    assert scores.tolist() == [pytest.approx(score)]


def test_a_tile_in_which_somebody_is_a_speck_has_hardly_a_say():
    assert tally([ballot(CORNER, (*PERSON, 0.9)), ballot((0, 0, 3000, 3000))])[1][0] > 0.85


def test_somebody_cut_off_by_a_tile_is_the_same_person_and_keeps_their_legs():
    boxes, _ = tally(
        [ballot((0, 0, 200, 80), (50, 40, 110, 80, 0.99)), ballot(WHOLE, (50, 40, 110, 300, 0.8))]
    )
    assert boxes.tolist() == [pytest.approx((50, 40, 110, 300))]


def test_two_people_in_one_tile_stay_two_however_they_overlap():
    pair = (*PERSON, 0.9), (65, 45, 125, 165, 0.9)
    boxes, scores = tally([ballot(CORNER, *pair), ballot(WHOLE, *pair[::-1])])
    assert sorted(boxes[:, 0].round()) == [50, 65]
    assert scores == pytest.approx([0.9, 0.9])


@given(st.integers(0, 10**6), st.integers(0, 30), st.integers(1, 4))
def test_identical_ballots_change_nothing(seed, count, copies):
    random = np.random.default_rng(seed)
    corners = random.uniform(0, 300, (count, 2))
    rows = np.hstack(
        [corners, corners + random.uniform(5, 80, (count, 2)), random.uniform(0.2, 1, (count, 1))]
    )
    boxes, scores = tally([ballot(WHOLE, *rows)] * copies)
    order = scores.argsort()
    np.testing.assert_allclose(np.column_stack([boxes, scores])[order], rows[rows[:, 4].argsort()], rtol=1e-4)


def uncertain(sureness, crowded=False):
    """Whether the middle of nine neighbours is."""
    heads = np.float32([(x, y) for x in (180, 200, 220) for y in (180, 200, 220)])[: len(sureness)]
    region = uncertain_region(heads, np.float32(sureness), np.full((100, 100), crowded))
    assert crowded or not region[0, 0]
    return region[50, 50]


def test_a_patch_of_weak_sightings_is_uncertain_and_one_among_sure_people_is_not():
    assert uncertain([0.5] * 9)
    assert not uncertain([0.2] * 2 + [0.95] * 7)
    assert not uncertain([0.3])


def test_a_box_around_a_crowd_is_uncertain_until_its_people_are_found():
    assert uncertain([], crowded=True)
    assert not uncertain([0.95] * 9, crowded=True)
