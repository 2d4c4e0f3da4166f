import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from headcount.media.frames import Frame
from headcount.monitoring.events import Alerts, BlindSpells
from headcount.monitoring.steadiness import Steady


def told(episodes, values):
    """The events of a value a second, each with the second at which it is told."""
    events = (
        (second, episodes.update(Frame(None, None, second), value)) for second, value in enumerate(values)
    )
    return [(second, event) for second, event in events if event]


def alerts(counts, limit=100, for_seconds=3):
    return told(Alerts("gate", "platform", limit, for_seconds), counts)


def test_an_alert_is_one_event_with_a_start_a_peak_and_an_end():
    (began, start), (finished, end) = alerts([50, 110, 120, 130, 120, 150, 95, 105, 80, 80, 80, 80, 80])
    assert (began, finished) == (4, 11)
    assert (start.state, start.start, start.peak, start.end) == ("started", 1, 130, None)
    assert (end.id, end.state, end.start, end.peak, end.peak_at, end.end) == (start.id, "ended", 1, 150, 5, 8)


@pytest.mark.parametrize("for_seconds", [0, 10])
def test_a_count_that_hovers_at_its_limit_raises_one_alert(for_seconds):
    counts = 100 + np.random.default_rng(0).uniform(-8, 8, 120)
    assert [event.state for _, event in alerts(counts, for_seconds=for_seconds)] == ["started"]


def test_short_peaks_raise_none():
    assert not alerts([50, 150, 150, 150, 50] * 9)


def test_blindness_neither_ends_an_alert_nor_starts_one():
    assert [second for second, _ in alerts([150] * 4 + [None] * 100 + [0, 0, None, 0, 0, 0, 0])] == [3, 110]
    assert not alerts([150, 150] + [None] * 100 + [150, 150])


def test_a_limit_of_nobody_clears():
    assert [event.state for _, event in alerts([0, 1, 0.004], limit=0, for_seconds=0)] == ["started", "ended"]


def test_a_blind_spell_outlasts_a_flicker():
    statuses = ["ok", "dark", "ok", *["dark"] * 3, "ok", "offline", *["ok"] * 3]
    (_, start), (_, end) = told(BlindSpells("gate"), statuses)
    assert (start.start, start.status, end.end, end.id) == (3, "dark", 8, start.id)


@given(st.lists(st.none() | st.floats(0, 200), max_size=60), st.integers(0, 5))
def test_events_alternate_and_none_ends_without_a_count_under_the_margin(counts, for_seconds):
    events = alerts(counts, for_seconds=for_seconds)
    for (began, start), (finished, end) in zip(events[::2], events[1::2], strict=False):
        assert (start.state, end.state, start.id) == ("started", "ended", end.id)
        assert began - start.start >= for_seconds
        assert round(counts[finished], 2) <= 90
        assert end.peak == max(round(count or 0, 2) for count in counts[start.start : finished])


def steadied(counts, fps=2):
    steady = Steady()
    return np.array(
        [steady.update(number / fps, np.array([count]))[0] for number, count in enumerate(counts)]
    )


def test_noise_is_steadied_and_a_surge_shows_at_once():
    noise = np.random.default_rng(0).normal(0, 3, 200)
    counts = steadied(np.repeat([30, 120], 100) + noise)
    assert np.abs(np.diff(counts[:100])).mean() < np.abs(np.diff(noise)).mean() / 3
    assert counts[100] > 100
    assert counts[106] == pytest.approx(120, abs=4)


@given(st.lists(st.floats(0, 5000), min_size=1, max_size=30))
def test_a_steadied_count_is_never_far_from_its_frames(counts):
    steady = steadied(counts)
    assert (steady >= 0).all()
    assert (np.abs(steady - counts) <= np.sqrt(counts) + 0.501).all()
