"""Watching RTSP streams, through drops, without ever falling behind them."""

import threading
import time
from collections import Counter, deque
from collections.abc import Callable, Iterator, Mapping
from datetime import UTC, datetime
from itertools import takewhile

import av

from headcount.media.addresses import with_login_escaped
from headcount.media.decoding import Decoder, Picture
from headcount.media.frames import Frame, Source, UnreadableSourceError
from headcount.media.pictures import Sampler
from headcount.runtime.progress import log

_PATIENCE = 10.0
"""Seconds of silence after which a stream counts as dropped, and the longest wait between tries."""
_LONGEST_WAIT_FOR_KEY_FRAME = 60
_FIRST_ACCOUNT, _SECONDS_BETWEEN_ACCOUNTS = 10.0, 300


class LiveStreams:
    """Iterate for the newest sample of each stream. One that is not taken in time is replaced."""

    def __init__(
        self,
        rates: Mapping[Source, float],
        duration: float,
        on_unreadable: Callable[[UnreadableSourceError], None] | None,
        backlog: float = 0,
    ) -> None:
        """With no `on_unreadable`, a stream is tried for ever, even one that never opened.

        `backlog` is the seconds for which older samples may wait too.
        """
        self._rates, self._duration, self._on_unreadable = rates, duration, on_unreadable
        self.dropped = Counter[Source]()
        self._taken = self._dropped_before = 0
        self._news = {
            stream: deque[Frame | BaseException](maxlen=1 + int(backlog * fps))
            for stream, fps in rates.items()
        }
        self._arrival = threading.Condition()
        self._stop = threading.Event()
        self._opened = time.monotonic()

    def __iter__(self) -> Iterator[list[Frame]]:
        self._opened, next_account = time.monotonic(), _FIRST_ACCOUNT
        threads = [threading.Thread(target=self._follow, args=[each], daemon=True) for each in self._rates]
        for thread in threads:
            thread.start()
        try:
            while self.seconds() < self._duration and (
                any(t.is_alive() for t in threads) or any(self._news.values())
            ):
                yield from self._collect(timeout=0.1)
                if self.seconds() > next_account and self._account_for_drops():
                    next_account = self.seconds() + _SECONDS_BETWEEN_ACCOUNTS
        finally:
            self._account_for_drops()
            self._stop.set()
            for thread in threads:
                thread.join()
        while any(self._news.values()):
            yield from self._collect(timeout=0)

    def _collect(self, timeout: float) -> Iterator[list[Frame]]:
        with self._arrival:
            self._arrival.wait_for(lambda: any(self._news.values()), timeout)
            news = [waiting.popleft() for waiting in self._news.values() if waiting]
        frames = [item for item in news if isinstance(item, Frame)]
        self._taken += len(frames)
        yield frames
        for item in news:
            if isinstance(item, UnreadableSourceError) and self._on_unreadable:
                self._on_unreadable(item)
            elif isinstance(item, BaseException):
                raise item

    def _account_for_drops(self) -> bool:
        with self._arrival:
            dropped = self.dropped.total() - self._dropped_before
        if dropped:
            log.warning(
                "Counting cannot keep up: %d of the last %d frames were left out, evenly across the streams. "
                "Lower --fps, or use more cores",
                dropped,
                dropped + self._taken,
            )
            self._taken, self._dropped_before = 0, self._dropped_before + dropped
        return bool(dropped)

    def seconds(self) -> float:
        return time.monotonic() - self._opened

    def _follow(self, stream: Source) -> None:
        try:
            self._keep_reading(stream)
        except BaseException as error:
            self._post(stream, error)

    def _keep_reading(self, stream: Source) -> None:
        sampler, pause, is_down = Sampler(self._rates[stream]), 0.5, False
        last_seen: float | None = None
        while True:
            try:
                for picture in self._pictures(stream):
                    if (seconds := self.seconds()) >= self._duration:
                        continue
                    if (pixels := sampler.take(seconds, picture)) is not None:
                        self._post(stream, Frame(stream, pixels, seconds, datetime.now(UTC)))
                    if is_down:
                        log.info("%s is back", stream.label)
                    last_seen, pause, is_down = seconds, 0.5, False
                cause = "no whole picture came"
            except (av.FFmpegError, EOFError) as error:
                # FFmpeg's whole message would quote the password.
                cause = str(error.strerror if isinstance(error, av.FFmpegError) else error)
            if last_seen is None and self._on_unreadable:
                problem = f"cannot read {stream.label}: {cause}; check its address and password"
                raise UnreadableSourceError(problem, stream)
            if not self._stop.is_set() and not is_down:
                is_down = True
                log.warning("Lost %s (%s); reconnecting", stream.label, cause)
            if self._stop.wait(pause):
                break
            pause = min(2 * pause, _PATIENCE)
        if last_seen is None or not self._on_unreadable:
            return
        if is_down or min(self.seconds(), self._duration) - last_seen > _PATIENCE:
            problem = f"lost {stream.label} at {last_seen:.2f} s, and it did not come back: {cause}"
            raise UnreadableSourceError(problem, stream)

    def _pictures(self, stream: Source) -> Iterator[Picture]:
        def is_wanted(packet: av.Packet[av.VideoStream]) -> bool:
            is_stuck = self.seconds() - last_whole > _LONGEST_WAIT_FOR_KEY_FRAME
            return not (self._stop.is_set() or is_stuck)

        # Over UDP, lost packets smear the picture.
        options = {"rtsp_transport": "tcp", "allowed_media_types": "video", "analyzeduration": "500000"}
        address = with_login_escaped(stream.address)
        with av.open(address, container_options=options, timeout=_PATIENCE) as container:
            last_whole, has_begun, is_lost = self.seconds(), False, False
            for video in container.streams.video[:1]:
                for picture in Decoder(video).pictures(takewhile(is_wanted, container.demux(video))):
                    if picture is None:
                        is_lost = has_begun
                        continue
                    if is_lost:
                        log.warning(
                            "%s was damaged from %.2f to %.2f s", stream.label, last_whole, self.seconds()
                        )
                    last_whole, has_begun, is_lost = self.seconds(), True, False
                    yield picture

    def _post(self, stream: Source, item: Frame | BaseException) -> None:
        with self._arrival:
            waiting = self._news[stream]
            self.dropped[stream] += isinstance(item, Frame) and len(waiting) == waiting.maxlen
            waiting.append(item)
            self._arrival.notify()
