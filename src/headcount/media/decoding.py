"""Decoding that lets through only the frames that came out whole."""

from collections import deque
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace

import av
from av.bitstream import BitStreamFilterContext
from av.video.frame import PictureType

from headcount.media.damage import holds_blank
from headcount.media.h264 import FrameNumbers
from headcount.media.packets import Packet

_WITHOUT_SEI = "hevc_mp4toannexb,filter_units=remove_types=39"
_LONGEST_REORDERING = 16
_LONGEST_STAY = 64
"""Packets that may go into the decoder before an earlier one's frame comes out."""


@dataclass
class Picture:
    """A packet, and then the frame that it gave."""

    number: int
    is_entry_point: bool
    duration: int
    pixel_aspect: float = 1
    frame: av.VideoFrame = field(init=False)


class Decoder:
    """A frame is whole if no packet was damaged from its key frame to itself, in decoding order."""

    def __init__(self, video: av.VideoStream) -> None:
        self._codec = codec = video.cctx
        if not codec:
            raise EOFError("its codec is unknown")
        # The container's word overrides the bitstream's, which may change on the way.
        stated = video.sample_aspect_ratio
        self._stated_aspect = stated if stated != codec.sample_aspect_ratio else None
        self._numbers = FrameNumbers(video) if codec.name == "h264" else None
        # Cameras write malformed metadata (SEI), on which a strict decoder would refuse every frame.
        # H.264 flags its damage without being strict, and H.265 is not shown the metadata.
        self._filter = BitStreamFilterContext(_WITHOUT_SEI if codec.name == "hevc" else "null", video, video)
        codec.options = {} if codec.name == "h264" else {"err_detect": "crccheck+explode"}
        codec.thread_count = 1  # Threads report an error late, or not at all.
        self._damaged: set[int] = set()
        self._key = self._entry_point = -1
        self.began_between_key_frames = False

    def pictures(self, packets: Iterable[Packet]) -> Iterator[Picture | None]:
        """The whole ones in the order of showing, and None wherever some are lost."""
        held: list[Picture] = []
        for picture in self._decode(packets):
            if picture.frame.is_corrupt:
                self._damaged.add(picture.number)
            held.append(picture)
            # A B-frame comes out before the later frame that it is predicted from shows its damage.
            is_early = picture.frame.pict_type == PictureType.B and self._codec.has_b_frames
            if not is_early or len(held) > _LONGEST_REORDERING:
                yield from self._judge(held)
                held = []
        yield from self._judge(held)
        if self._damaged:
            yield None

    def alone(self, packet: Packet) -> Picture | None:
        """A key frame without its neighbours, if it is whole so."""
        self._damaged.clear()
        found = [each for each in self.pictures([packet]) if each and each.frame.pict_type == PictureType.I]
        self._codec.flush_buffers()
        return found[0] if found else None

    def _judge(self, pictures: list[Picture]) -> Iterator[Picture | None]:
        for picture in pictures:
            if picture.frame.key_frame:
                self._key = self._entry_point = picture.number
            elif self._numbers and (picture.is_entry_point or picture.frame.pict_type == PictureType.I):
                # H.264 may refresh its picture bit by bit, and is whole once a full round has passed.
                self._key, self._entry_point = self._entry_point, picture.number
            if outlived := {number for number in self._damaged if number < self._key}:
                self._damaged -= outlived
                yield None
            yield None if any(number <= picture.number for number in self._damaged) else picture

    def _decode(self, packets: Iterable[Packet]) -> Iterator[Picture]:
        recent: deque[Picture] = deque(maxlen=_LONGEST_STAY)

        def matched(frames: list[av.VideoFrame]) -> Iterator[Picture]:
            for frame in frames:
                picture = replace(next((each for each in recent if each.number == frame.duration), recent[0]))
                picture.frame = frame
                yield picture

        for number, packet in enumerate((each for each in packets if each.size), start=1):
            if number == 1 and not packet.is_keyframe:
                self.began_between_key_frames = True
                self._damaged.add(0)
            recent.appendleft(Picture(number, packet.is_keyframe, packet.duration or 0))
            # The decoder hands this field on to the frame. PyAV's `opaque` can swallow a rising exception.
            packet.duration = number
            frames = []
            try:
                if self._is_damaged(packet):
                    self._damaged.add(number)
                for part in self._filter.filter(packet):
                    frames += self._codec.decode(part)
            except av.error.MemoryError:
                raise
            except av.FFmpegError:
                self._damaged.add(number)
            recent[0].pixel_aspect = float(self._stated_aspect or self._codec.sample_aspect_ratio or 1)
            yield from matched(frames)
        yield from matched(self._codec.decode(None))

    def _is_damaged(self, packet: Packet) -> bool:
        data = bytes(packet)
        follows_gap = self._numbers and self._numbers.skip_before(data) and not packet.is_keyframe
        return bool(packet.is_corrupt or follows_gap or holds_blank(self._codec.name, data))
