"""Giving each core work of its own. Cores that share out small operations mostly wait for each other."""

from collections.abc import Callable, Iterable
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait

import torch

from headcount.runtime.device import best_device

_MOST_WORKERS = 4  # In labelling, each holds a photo and SAM's work on a sheet.


def worker_count() -> int:
    return min(torch.get_num_threads(), _MOST_WORKERS) if best_device().type == "cpu" else 1


def side_by_side[Item, Result](work: Callable[[Item], Result], items: Iterable[Item]) -> list[Result]:
    """The results, in order. At most one item waits for a worker, and none starts after a failure is seen."""
    threads, workers = torch.get_num_threads(), worker_count()
    if workers == 1:  # In another thread, torch would start a second, slower team of threads.
        return list(map(work, items))
    futures: list[Future[Result]] = []
    running: set[Future[Result]] = set()
    torch.set_num_threads(threads // workers)
    try:
        with ThreadPoolExecutor(workers) as pool:
            for item in items:
                if len(running) == workers:
                    done, running = wait(running, return_when=FIRST_COMPLETED)
                    if any(future.exception() for future in done):
                        break
                futures.append(pool.submit(work, item))
                running.add(futures[-1])
    finally:
        torch.set_num_threads(threads)
    return [future.result() for future in futures]
