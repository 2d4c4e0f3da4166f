"""Reading sampled frames from video files, and writing frames as video."""

import math
import warnings
from collections.abc import Generator, Iterator
from contextlib import contextmanager
from fractions import Fraction
from pathlib import Path
from typing import NamedTuple

import av
import numpy as np
from av.stream import Disposition

from headcount.errors import UnreadablePhotoError
from headcount.geometry import Pixels
from headcount.media.decoding import Decoder, Picture
from headcount.media.frames import first_few
from headcount.media.packets import Packets, seconds_of
from headcount.media.pictures import Sampler
from headcount.runtime.progress import log

_OPTIONS = {
    # Not playlists, which would open other files and addresses whatever the file's suffix.
    "format_whitelist": "mov,matroska,avi,mpegts,mpeg,asf,flv,mxf,dv,ogg,nut,ivf,yuv4mpegpipe,dhav,ifv,hxvs,"
    "h264,hevc,m4v,mpegvideo,mjpeg,mpjpeg,jpeg_pipe",
    "protocol_whitelist": "file",
    "fflags": "+sortdts",  # Reads an AVI by its index, so that no damaged frame is passed over.
    "merge_pmt_versions": "1",  # Follows the video through TS files that were joined.
}
warnings.filterwarnings("ignore", "The demuxer did not use .*merge_pmt_versions")
_SECONDS_OF_SLACK = 1
_TICK = Fraction(1, 1000)


class Extent(NamedTuple):
    seconds: float
    frames: int
    key_frames: int
    """0 if they cannot be decoded alone, as where the picture is refreshed bit by bit."""


def sample_video(
    path: Path, source: str, fps: float, duration: float = math.inf, *, key_frames_only: bool = False
) -> Generator[tuple[float, Pixels]]:
    """Seconds from the start, and upright RGB, of about `fps` frames a second. Damage is raised last."""
    with _opened(path, source) as container:
        recording, sampler = _Recording(container, source), Sampler(fps)
        for seconds, picture in recording.pictures(duration, fps if key_frames_only else None):
            if (pixels := sampler.take(seconds, picture)) is not None:
                yield seconds, pixels
    if recording.losses:
        raise UnreadablePhotoError(f"{source} is {first_few(recording.losses)}")


def measure_video(path: Path, source: str) -> Extent:
    """From its packets, with none decoded: many files state no length, or a wrong one."""
    with _opened(path, source) as container:
        video = _main_track(container)
        packets, frames, key_frames, last = Packets(container, video), 0, 0, 0.0
        stand_alone = False
        for packet in packets:
            frames, key_frames, last = (
                frames + 1,
                key_frames + packet.is_keyframe,
                max(last, seconds_of(packet)),
            )
            if packet.is_keyframe and key_frames == 2:
                stand_alone = Decoder(video).alone(packet) is not None
        return Extent(max(last - packets.start, 0) + packets.usual_duration, frames, key_frames * stand_alone)


@contextmanager
def _opened(path: Path, source: str) -> Iterator[av.container.InputContainer]:
    try:
        with av.open(str(path), container_options=_OPTIONS) as container:
            yield container
    except (av.FFmpegError, EOFError) as error:
        cause = error.strerror if isinstance(error, av.FFmpegError) else error
        raise UnreadablePhotoError(f"cannot read {source} as a video: {cause}") from error


def _main_track(container: av.container.InputContainer) -> av.VideoStream:
    if not isinstance(video := container.streams.best("video"), av.VideoStream):
        raise EOFError("it has no picture")
    return video


class _Recording:
    def __init__(self, container: av.container.InputContainer, source: str) -> None:
        video = _main_track(container)
        if others := [each for each in container.streams.video if each is not video and not _is_cover(each)]:
            log.warning("%s holds %d video tracks; only the main one is counted", source, len(others) + 1)
        self._container, self._video, self._source = container, video, source
        self._decoder, self._packets = Decoder(video), Packets(container, video)
        self._tick = float(video.time_base)
        self.losses: list[str] = []

    def pictures(self, duration: float, key_rate: float | None) -> Iterator[tuple[float, Picture]]:
        """Whole frames at a player's times. What is lost between them is added to `losses`.

        With `key_rate`, only key frames are decoded, and at most that many a second.
        """
        zero, stamp, due, is_lost = None, None, 0.0, False
        for picture in self._key_pictures(key_rate) if key_rate else self._decoder.pictures(self._packets):
            if picture is None:
                is_lost = True
                continue
            stamp, last_stamp = picture.frame.best_effort_timestamp, stamp
            if is_first := zero is None:
                zero = self._zero((stamp or 0) * self._tick, is_lost)
            seconds = due if stamp is None or stamp == last_stamp else max(stamp * self._tick - zero, 0)
            if is_lost and is_first and self._decoder.began_between_key_frames:
                log.warning(
                    "%s starts between key frames; its first picture is at %.2f s", self._source, seconds
                )
            elif is_lost and due < duration:
                self.losses.append(f"damaged from {min(due, seconds):.2f} to {seconds:.2f} s")
            if seconds >= duration:
                return
            due, is_lost = seconds + (picture.duration * self._tick or self._packets.usual_duration), False
            yield seconds, picture
        if zero is None:
            raise EOFError("no frame of it is whole")
        if due < duration and (stated := self._stated_length()) > self._packets.end + _SECONDS_OF_SLACK:
            self.losses.append(f"cut short, at {due:.2f} s of {stated - zero:.2f}")
        elif due < duration and is_lost:
            self.losses.append(f"damaged from {due:.2f} s to its end")

    def _key_pictures(self, rate: float) -> Iterator[Picture | None]:
        period = -1
        for packet in self._packets:
            if (
                packet.is_keyframe
                and (due := int((seconds_of(packet) - self._packets.start) * rate + 1e-6)) > period
            ):
                period, packet.pts = due, packet.dts if packet.pts is None else packet.pts
                yield self._decoder.alone(packet)

    def _zero(self, first: float, follows_loss: bool) -> float:
        """When a player's clock starts: with the picture, unless the sound starts well before it."""
        start = self._packets.start
        lead = start - (self._container.start_time or 0) / av.time_base
        return (start if follows_loss else first) - (lead if lead > _SECONDS_OF_SLACK / 2 else 0)

    def _stated_length(self) -> float:
        """FFmpeg ends a file that was cut short as it ends a whole one, so only this tells."""
        container, video = self._container, self._video
        if container.format.name == "avi":  # Its duration is guessed from the file's size.
            return video.frames * self._tick
        if container.duration_estimation_method != "stream":
            return 0
        if video.frames and video.duration:
            return ((video.start_time or 0) + video.duration) * self._tick
        return (container.duration or 0) / av.time_base


def _is_cover(video: av.VideoStream) -> bool:
    return Disposition.attached_pic in video.disposition


class VideoWriter:
    """An MP4 file that browsers play. It is written in fragments, so that memory does not grow."""

    def __init__(self, path: Path, fps: float) -> None:
        options = {"movflags": "frag_keyframe+empty_moov+default_base_moof"}
        self._container = av.open(str(path), "w", "mp4", container_options=options)
        rate = max(Fraction(fps).limit_denominator(1000), _TICK)
        self._stream = self._container.add_stream("libx264", rate, {"preset": "veryfast", "bf": "0"})
        self._stream.cctx.time_base = _TICK
        self._last_tick = -1

    def write(self, seconds: float, pixels: Pixels) -> None:
        # The format that players take needs even sides.
        pixels = np.pad(pixels, [(0, pixels.shape[0] % 2), (0, pixels.shape[1] % 2), (0, 0)], "edge")
        if self._last_tick < 0:
            self._stream.cctx.height, self._stream.cctx.width = pixels.shape[:2]
        frame = av.VideoFrame.from_ndarray(pixels, "rgb24")
        frame.pts = self._last_tick = max(round(seconds / _TICK), self._last_tick + 1)
        frame.time_base = _TICK
        self._container.mux(self._stream.encode(frame))

    def close(self) -> None:
        self._container.mux(self._stream.encode())
        self._container.close()
