"""Keeping up with a model's champion. MLflow's own server resolves an alias only when it starts."""

import threading
from dataclasses import dataclass

import numpy as np
from mlflow import MlflowException

from headcount.counting.counter import PixelCounter
from headcount.errors import first_line
from headcount.registry.client import CHAMPION, Registry
from headcount.runtime.progress import log


@dataclass(frozen=True)
class Champion:
    version: int
    source: str
    counter: PixelCounter


class AliasFollower:
    """Loads each new champion in the background, so that no request waits or fails for a change."""

    def __init__(self, registry: Registry, name: str, interval: float, alias: str = CHAMPION) -> None:
        self._registry, self.name, self._alias = registry, name, alias
        self._stopped = threading.Event()
        self.champion: Champion | None = None
        self.problem: str | None = None
        """Why the last look at the alias gave no model."""
        self._refresh()
        threading.Thread(target=self._follow, args=[interval], daemon=True).start()

    def stop(self) -> None:
        self._stopped.set()

    def _follow(self, interval: float) -> None:
        while not self._stopped.wait(interval):
            try:
                self._refresh()
            except Exception as error:  # Whatever went wrong, the model in hand keeps serving.
                self._report(f"cannot follow {self.name}@{self._alias}: {first_line(error)}")

    def _refresh(self) -> None:
        absent = f"{self.name} has no {self._alias} yet" + f"; run `headcount promote {self.name}`" * (
            self._alias == CHAMPION
        )
        with self._registry.errors():
            try:
                target = self._registry.aliased(self.name, self._alias)
            except MlflowException as error:
                # A server may start before the first run, and a missing model may look like a forbidden one.
                if error.get_http_status_code() not in (403, 404):
                    raise
                target, absent = None, f"{absent} (MLflow has no such model that this user may read)"
        if not target:
            return self._report(absent)
        version, source = int(target.version), str(target.source)
        if not self.champion or (self.champion.version, self.champion.source) != (version, source):
            counter = PixelCounter(self._registry.download(f"models:/{self.name}/{version}"))
            counter.look(np.zeros((64, 64, 3), np.uint8))  # One that cannot count replaces none.
            self.champion = Champion(version, source, counter)
            log.info("Counting with version %d of %s", version, self.name)
        return self._report(None)

    def _report(self, problem: str | None) -> None:
        if problem and problem != self.problem:
            log.warning(problem)
        self.problem = problem
