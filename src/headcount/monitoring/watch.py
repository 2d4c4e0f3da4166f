"""Watching a site: each camera's frames, counted by its model, as readings and events."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Generator, Iterable
from contextlib import ExitStack
from dataclasses import replace

from headcount.counting.counter import Crowd, PixelCounter
from headcount.errors import HeadcountError
from headcount.media.feed import OnUnreadable
from headcount.media.frames import Frame
from headcount.monitoring.cameras import Cameras
from headcount.monitoring.economy import Economy
from headcount.monitoring.events import Event
from headcount.monitoring.health import Health
from headcount.monitoring.reader import FootageReader
from headcount.monitoring.readings import Reading
from headcount.registry.references import load_model
from headcount.runtime.progress import log
from headcount.sites.layout import Layout
from headcount.sites.site_file import Site
from headcount.storage.workspace import Workspace

type Loaded = tuple[str, PixelCounter]
_STALE_SECONDS = 10


class Watcher(ExitStack):
    def __init__(
        self,
        site: Site,
        workspace: Workspace,
        *,
        model: str | None,
        fps: float | None,
        duration: float,
        interval: float,
        on_unreadable: OnUnreadable,
    ) -> None:
        """`model` and `fps` beat the site file's. `interval` is the seconds between looks at an alias."""
        super().__init__()
        for camera in site.cameras:
            if camera.size:  # A mistake should show now, and not when a camera that is offline comes back.
                Layout.fit(camera, camera.size, camera.size, f"camera '{camera.name}'")
        self.cameras = Cameras(site, fps, duration, on_unreadable)
        self.refs = {camera.name: model or site.model(camera) or "starter" for camera in site.cameras}
        if "starter" in self.refs.values() and not model:
            log.info("Using the starter model, which is for research use; pass --model to use your own")
        self._models = {ref: self._open(ref, workspace, interval) for ref in set(self.refs.values())}
        self._readers = {camera.name: FootageReader(camera, camera.name) for camera in site.cameras}
        self._health = {camera.name: Health() for camera in site.cameras}
        live_rates = {name: self.cameras.rates[name] for name in self.cameras.live.values()}
        self.economy = Economy(live_rates, lambda name, *seen: self._readers[name].counts(*seen))
        self.latest: dict[str, Reading] = {}
        self.counted = Counter[str]()

    def resume(self, events: Iterable[Event]) -> list[Event]:
        """Take up what an earlier watch left on. Returns those whose camera or zone has gone since."""
        live = set(self.cameras.live.values())
        return [
            replace(event, state="dropped")
            for event in events
            if event.camera not in live or not self._readers[event.camera].resume(event)
        ]

    def readings(self) -> Generator[Reading]:
        for frames in self.cameras.rounds():
            by_model = defaultdict(list)
            for name, frame in frames:
                by_model[self.refs[name]].append((name, frame))
            for ref, alike in by_model.items():
                version, counter = self._models[ref]()
                crowds = iter(self.economy.count(counter, [each for each in alike if each[1].pixels.size]))
                for name, frame in alike:
                    crowd = next(crowds) if frame.pixels.size else counter.unseen(frame.pixels, "offline")
                    yield self._read(name, frame, crowd, version, counter)

    def recent(self) -> dict[str, Reading]:
        """The latest readings, less any that is too old to stand for the present."""
        latest = dict(self.latest)
        now = max([self.cameras.seconds(), *(each.frame.time or 0 for each in latest.values())])
        return {
            name: each
            for name, each in latest.items()
            if now - (each.frame.time or 0) <= _STALE_SECONDS + 2 / self.cameras.rates[name]
        }

    def total(self) -> float | None:
        """The sum over the cameras, or None unless each has a recent count."""
        counts = [each.count for each in self.recent().values() if each.count is not None]
        return sum(counts) if len(counts) == len(self.refs) else None

    def _read(self, name: str, frame: Frame, crowd: Crowd, version: str, counter: PixelCounter) -> Reading:
        if (status := self._health[name].status(frame.time or 0, frame.pixels, crowd)) != crowd.status:
            crowd = counter.unseen(frame.pixels, status)
        self.latest[name] = self._readers[name].read(frame, crowd, version)
        self.counted[name] += status != "offline"
        return self.latest[name]

    def _open(self, ref: str, workspace: Workspace, interval: float) -> Callable[[], Loaded]:
        if not (alias := re.fullmatch(r"models:/([^/@]+)@(.+)", ref)):
            fixed = ref, PixelCounter(load_model(ref, workspace))
            return lambda: fixed
        from headcount.registry.alias_follower import AliasFollower
        from headcount.registry.client import Registry

        follower = AliasFollower(Registry.open(workspace), alias[1], interval, alias[2])
        self.callback(follower.stop)

        def current() -> Loaded:
            if not (champion := follower.champion):
                raise HeadcountError(follower.problem)
            return f"models:/{follower.name}/{champion.version}", champion.counter

        current()
        return current
