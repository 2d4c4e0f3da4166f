import threading
import time

import pytest
import torch

from headcount.runtime.device import cores_shared
from headcount.runtime.workers import side_by_side, team_size


@pytest.mark.parametrize("delays", [[], [0], [20, 0, 5, 0, 0]])
def test_results_keep_their_order_whoever_ends_first(delays):
    def work(number):
        time.sleep(delays[number] / 1000)
        return number

    assert side_by_side(work, range(len(delays)), 2) == list(range(len(delays)))


@pytest.mark.usefixtures("two_cores")
def test_each_core_has_an_item_and_the_caller_gets_its_cores_back():
    both = threading.Barrier(2, timeout=30)

    def work(_):
        both.wait()
        return torch.get_num_threads(), team_size()

    with cores_shared(4) as workers:
        assert side_by_side(work, range(4), workers) == [(1, 2)] * 4
    assert (torch.get_num_threads(), team_size()) == (2, 1)


@pytest.mark.usefixtures("two_cores")
def test_a_lone_item_has_every_core():
    with cores_shared(1) as workers:
        assert side_by_side(lambda _: (torch.get_num_threads(), team_size()), [0], workers) == [(2, 1)]


def test_a_slow_item_holds_up_no_other():
    last_is_done = threading.Event()

    def work(number):
        if number == 9:
            last_is_done.set()
        return number > 0 or last_is_done.wait(30)

    assert all(side_by_side(work, range(10), 2))


@pytest.mark.usefixtures("two_cores")
def test_a_failure_is_raised_and_little_more_is_read():
    items = iter(range(100))
    with pytest.raises(ZeroDivisionError), cores_shared(100) as workers:
        side_by_side(lambda number: number / 0, items, workers)
    assert next(items) == 3
    assert torch.get_num_threads() == 2
