"""A file's video packets on one clock, with the damage that its container shows."""

import math
from collections import deque
from collections.abc import Iterator
from typing import cast

import av
from av.format import Flags

from headcount.media.damage import JPEG_END, reads_past_end

type Packet = av.Packet[av.VideoStream]

_SECONDS_OF_JITTER = 0.5
_LONGEST_PAUSE = 10
"""Where a format lets its clock jump, a longer step forward is a join, as it is to the ffmpeg command."""
_BYTES_BETWEEN_BLOCKS = 128
_MOST_READ_ERRORS = 1000
_LONGEST_GROUP = 1000


def seconds_of(packet: Packet) -> float:
    return float((packet.dts or 0 if packet.pts is None else packet.pts) * packet.time_base)


class Packets:
    def __init__(self, container: av.container.InputContainer, video: av.VideoStream) -> None:
        self._container, self._video = container, video
        self.usual_duration = 1 / float(video.guessed_rate or 25)
        self.start = 0.0
        """Seconds on the file's own clock, at the first packet."""
        self.end = 0.0
        """Seconds, on the file's own clock, that any of its streams has reached."""
        self._is_matroska = "matroska" in container.format.name
        self._is_padded = False
        self._shift = self._due = 0
        self._last: int | None = None

    def __iter__(self) -> Iterator[Packet]:
        is_ts = self._container.format.name == "mpegts"
        previous: Packet | None = None
        flagged_before = False
        group: deque[bytes] = deque(maxlen=_LONGEST_GROUP)
        for packet in self._demux():
            if packet is None:
                if previous:
                    previous.is_corrupt = True
                continue
            if is_ts and previous and (packet.pos or math.inf) < (previous.pos or 0):
                continue  # The last frame of a clip whose stream id was changed comes at the file's end.
            is_join = self._restamp(packet)
            if not previous:
                self.start = seconds_of(packet)
            if is_ts:
                # TS flags a break in its counter one packet early, and a join breaks the counter too.
                flagged_before, packet.is_corrupt = packet.is_corrupt, flagged_before
                # The other decoders would notice for themselves if the last frame had lost its end.
                if previous and packet.is_keyframe and (is_join or self._video.name != "hevc"):
                    previous.is_corrupt = False
            if is_join:
                packet.is_corrupt = not packet.is_keyframe
            data = bytes(packet)
            if previous:
                previous.is_corrupt |= self._ends_in_blank(group[-1], data)
                yield previous
            if packet.is_keyframe:
                group.clear()
            group.append(data)
            previous = packet
        if previous:
            previous.is_corrupt |= flagged_before or self._ends_in_blank(group[-1], b"")
            previous.is_corrupt |= self._ends_within_frame(list(group))
            yield previous

    def _ends_in_blank(self, data: bytes, following: bytes) -> bool:
        """Whether a blank sector took the end of a frame, which is never a zero unless the encoder pads."""
        if self._video.name not in ("h264", "hevc") or not data.endswith(b"\0"):
            return False
        if following.startswith(bytes(4)) or (self._is_matroska and not following and not self._is_padded):
            return True
        # One zero may belong to the next start code.
        self._is_padded |= data.endswith(bytes(2)) and following.endswith(bytes(2))
        return data.endswith(bytes(32)) and not self._is_padded

    def _ends_within_frame(self, group: list[bytes]) -> bool:
        """Where frames have no stated size, these two decoders make up the rest of the last one."""
        if self._container.format.name in ("mjpeg", "jpeg_pipe"):
            return JPEG_END not in group[-1]
        if self._video.name != "hevc" or self._container.format.name not in ("hevc", "mpegts", "mpeg"):
            return False
        return reads_past_end("hevc", [self._video.cctx.extradata or b"\0", *group])

    def _demux(self) -> Iterator[Packet | None]:
        """None stands where the file could not be read."""
        # Matroska passes over damage without a word, which only the packets' places show.
        place = math.inf
        for _ in range(_MOST_READ_ERRORS):
            try:
                for packet in self._container.demux():
                    if packet.pos:
                        if self._is_matroska and packet.pos > place + _BYTES_BETWEEN_BLOCKS:
                            yield None
                        extras = sum(each.data_size for each in packet.iter_sidedata())
                        place = max(packet.pos, place if place < math.inf else 0) + packet.size + extras
                    if (stamp := packet.dts if packet.pts is None else packet.pts) is not None:
                        self.end = max(self.end, float((stamp + (packet.duration or 0)) * packet.time_base))
                    if packet.size and packet.stream is self._video:
                        yield cast(Packet, packet)
                return
            except av.InvalidDataError:
                if 0 <= (self._container.size or 0) - place < _BYTES_BETWEEN_BLOCKS:
                    return
                yield None

    def _restamp(self, packet: Packet) -> bool:
        """Make the clock run on where nothing is stamped, or clips were joined. Returns whether they were."""
        tick, is_join = float(packet.time_base), False
        if self._container.format.name == "avi":
            packet.pts = None  # It stores none, and FFmpeg's guess is wrong around B-frames.
        if packet.dts is None and packet.pts is None:
            packet.dts = self._due - self._shift
        if packet.dts is not None:
            if self._last is not None:
                may_leap = packet.is_keyframe and self._container.format.flags & Flags.ts_discont.value
                now = packet.dts + self._shift
                goes_back = (self._last - now) * tick >= (0 if packet.is_keyframe else _SECONDS_OF_JITTER)
                if goes_back or (may_leap and (now - self._due) * tick > _LONGEST_PAUSE):
                    self._shift, is_join = self._due - packet.dts, True
            packet.dts = self._last = packet.dts + self._shift
            self._due = self._last + (packet.duration or round(self.usual_duration / tick))
        if packet.pts is not None:
            packet.pts += self._shift
        return is_join
