import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from headcount.errors import HeadcountError
from headcount.evaluation.calibrating import fit_calibration


@given(st.floats(0.3, 3), st.lists(st.integers(5, 3000), min_size=5, max_size=12))
def test_a_pure_bias_is_undone_and_the_interval_is_never_a_point(factor, true):
    true = np.array(true, float)
    fit = fit_calibration(true, true / factor)
    assert fit.calibration.factor == pytest.approx(factor)
    assert fit.mae_after == pytest.approx(0, abs=1e-6)
    low, high = fit.calibration.interval(true[0])
    assert 0 <= low < true[0] < high


@pytest.mark.parametrize(("people", "power"), [((10, 60), 0.5), ((100, 1500), 1)])
def test_the_interval_holds_nine_in_ten_whether_errors_are_chance_or_bias(people, power):
    random, covered = np.random.default_rng(0), []
    for _ in range(40):
        true = random.uniform(*people, 60)
        counts = 0.7 * (true + random.normal(0, 0.5 if power < 1 else 0.15, 60) * true**power)
        calibration = fit_calibration(true[:10], counts[:10]).calibration
        low, high = np.array([calibration.interval(calibration.factor * each) for each in counts[10:]]).T
        covered.append((low <= true[10:]) & (true[10:] <= high))
    assert 0.86 < np.mean(covered) < 0.95


@pytest.mark.parametrize(
    ("true", "counts", "cause"),
    [
        ([9] * 4, [9] * 4, "only 4 frames"),
        ([0] * 9 + [50], [1] * 10, "too few people"),
        ([90] * 9, [0] * 9, "no factor"),
    ],
)
def test_frames_that_cannot_calibrate_are_refused(true, counts, cause):
    with pytest.raises(HeadcountError, match=cause):
        fit_calibration(np.array(true, float), np.array(counts, float))


def test_a_slip_of_the_finger_is_named(caplog):
    fit_calibration(np.array([30.0] * 9 + [300]), np.full(10, 25.0))
    assert caplog.messages == ["One frame is counted as 300, where the others suggest 30; check it"]
