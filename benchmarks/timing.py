"""Clocks and memory gauges."""

import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import IO, NamedTuple

from headcount.cli.tables import print_table

_PER_GIGABYTE = 2**30 if sys.platform == "darwin" else 2**20


class Cost(NamedTuple):
    seconds: float
    gigabytes: float


def median_seconds(work: Callable[[], object], repeats: int) -> float:
    work()
    durations = []
    for _ in range(repeats):
        started = time.perf_counter()
        work()
        durations.append(time.perf_counter() - started)
    return statistics.median(durations)


def python(
    *arguments: object, output: IO[bytes] | int = subprocess.DEVNULL, folder: Path | None = None
) -> Cost:
    """The time and peak memory of a new process. Ours must be small, since a child starts as its copy."""
    started = time.perf_counter()
    process = subprocess.Popen(
        [sys.executable, *map(str, arguments)], stdout=output, stderr=subprocess.DEVNULL, cwd=folder
    )
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise RuntimeError(f"failed: {process.args!r}")
    return Cost(time.perf_counter() - started, usage.ru_maxrss / _PER_GIGABYTE)


def printed_by(*arguments: object) -> tuple[Cost, bytes]:
    """The same, and its standard output."""
    with tempfile.TemporaryFile() as output:
        cost = python(*arguments, output=output)
        output.seek(0)
        return cost, output.read()


def show(headings: Sequence[str], rows: Sequence[Sequence[object]]) -> None:
    cells = [[f"{cell:.3g}" if isinstance(cell, float) else cell for cell in row] for row in rows]
    print_table(
        {name: (name, "{}") for name in headings}, [dict(zip(headings, row, strict=False)) for row in cells]
    )
    print(flush=True)
