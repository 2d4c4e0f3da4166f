import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from headcount.geometry import boxes_around
from headcount.monitoring.movement import Movement
from headcount.sites.camera import Camera
from headcount.sites.layout import Layout

DOOR = {"name": "door", "from": (200, 300), "to": (200, 100)}
HALL = {"name": "hall", "polygon": [(100, 0), (300, 0), (300, 400), (100, 400)]}


def follow(*paths, lines=(DOOR,), scores=1):
    """Paths have a point for each fifth of a second, which is NaN where the head is hidden."""
    layout = Layout.fit(Camera(lines=lines, zones=[HALL]), (400, 400), (400, 400), "clip")
    movement = Movement(len(lines), 1)
    for number, points in enumerate(np.stack(paths, axis=1).astype(np.float32)):
        seen = ~np.isnan(points[:, 0])
        now = np.broadcast_to(np.float32(scores), (len(paths[0]), len(paths)))[number]
        movement.update(number / 5, points[seen], boxes_around(points[seen], 12), now[seen], layout)
    return movement


def walk(start, end, steps=41):
    return np.linspace(start, end, steps)


def test_in_is_from_the_left_hand_to_the_right():
    turned = {"name": "turned", "from": DOOR["to"], "to": DOOR["from"]}
    assert follow(walk((20, 200), (380, 200)), lines=(DOOR, turned)).crossings == [(1, 0), (0, 1)]


def test_two_who_pass_each_other_and_are_hidden_on_the_line_both_count():
    there, back = walk((20, 200), (380, 200)), walk((380, 205), (20, 205))
    there[17:24] = back[19:22] = np.nan
    assert follow(there, back).crossings == [(1, 1)]


@pytest.mark.parametrize("sureness", [1, 0.2])
def test_a_faint_head_continues_a_track_and_starts_none(sureness):
    scores = np.tile([0.8, 0.8, 0.1], (41, 1))
    paths = [walk((20, y), (380, y)) for y in (50, 150, 250)]
    assert follow(*paths, scores=sureness * scores).crossings == [(1, 0)]
    scores[:5] = 0.8
    assert follow(*paths, scores=sureness * scores).crossings == [(2, 0)]


def test_nobody_crosses_by_going_round_standing_on_it_or_flickering():
    standing = np.array([200, 150]) + np.random.default_rng(0).uniform(-2, 2, (41, 2))
    phantom = np.full((41, 2), np.nan)
    phantom[5:7] = (190, 280), (210, 280)
    assert follow(walk((20, 50), (380, 50)), standing, phantom).crossings == [(0, 0)]


def test_dwell_is_the_time_between_coming_and_going():
    dwell = follow(walk((0, 50), (400, 50), 61), walk((150, 300), (160, 300), 61)).dwell(0)
    assert dwell.visits == 1
    assert (dwell.mean, dwell.longest) == pytest.approx((6, 12), abs=0.5)


@given(
    st.lists(
        st.tuples(st.sampled_from([30, 120, 280, 370]), st.sampled_from([30, 120, 280, 370])), max_size=5
    )
)
def test_people_in_their_own_lanes_are_counted_exactly(trips):
    paths = [
        walk((start, 110 + 40 * lane), (end, 110 + 40 * lane)) for lane, (start, end) in enumerate(trips)
    ]
    expected = sum(start < 200 < end for start, end in trips), sum(end < 200 < start for start, end in trips)
    assert follow(*paths, np.full((41, 2), np.nan)).crossings == [expected]
