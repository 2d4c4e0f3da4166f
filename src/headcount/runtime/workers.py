"""Giving each core work of its own. Cores that share out small operations mostly wait for each other."""

import threading
from collections.abc import Callable, Iterable
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait


class _Team(threading.local):
    size = 1


_team = _Team()


def team_size() -> int:
    """How many threads work side by side, the calling one among them."""
    return _team.size


def side_by_side[Item, Result](
    work: Callable[[Item], Result], items: Iterable[Item], workers: int
) -> list[Result]:
    """The results, in order. At most one item waits for a worker, and none starts after a failure is seen."""
    if workers == 1:  # In another thread, torch would start a second, slower team of threads.
        return list(map(work, items))
    futures: list[Future[Result]] = []
    running: set[Future[Result]] = set()
    with ThreadPoolExecutor(workers, initializer=lambda: setattr(_team, "size", workers)) as pool:
        for item in items:
            if len(running) == workers:
                done, running = wait(running, return_when=FIRST_COMPLETED)
                if any(future.exception() for future in done):
                    break
            futures.append(pool.submit(work, item))
            running.add(futures[-1])
    return [future.result() for future in futures]
