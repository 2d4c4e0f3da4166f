"""`headcount watch` on eight RTSP cameras of 720p, at two readings a second."""

import json
import shutil
import socket
import subprocess
import sys
import tempfile
import threading
import time
from contextlib import ExitStack
from fractions import Fraction
from pathlib import Path

import av

from benchmarks.timing import printed_by, python, show
from headcount.geometry import resize
from headcount.media.video import sample_video

_CAMERAS, _FPS, _FRAME_RATE = 8, 2, 10
_WARM_UP, _SECONDS = 15, 40
_DRAWN = {"zones": [{"name": "path", "polygon": [[400, 150], [1280, 150], [1280, 500]], "threshold": 3}]}


def main(ref: str, data: Path) -> None:
    if not (program := shutil.which("mediamtx", path=Path(__file__).parents[1] / ".tools/bin")):
        sys.exit("this needs the RTSP server that `make test` installs")
    with socket.create_server(("127.0.0.1", 0)) as probe:
        address = f"127.0.0.1:{probe.getsockname()[1]}"
    settings = dict.fromkeys(("rtmp", "hls", "webrtc", "srt"), False)
    with tempfile.TemporaryDirectory() as folder, ExitStack() as running:
        Path(folder, "mediamtx.yml").write_text(
            json.dumps(
                settings | {"rtspAddress": address, "rtspTransports": ["tcp"], "paths": {"all_others": {}}}
            )
        )
        server = running.enter_context(subprocess.Popen(program, cwd=folder, stdout=subprocess.DEVNULL))
        running.callback(server.kill)
        python("-m", "benchmarks.watch", data / "PETS2009/S2L1.avi", clip := Path(folder, "clip.mp4"))
        sources, done = [f"rtsp://{address}/{number}" for number in range(_CAMERAS)], threading.Event()
        (publisher := threading.Thread(target=_publish, args=[clip, sources, done])).start()
        running.callback(publisher.join)
        running.callback(done.set)
        show(
            ["720p cameras, 2 readings a second", "delivered", "of", "the worst camera", "peak GB"],
            [_watch(ref, sources[:count], Path(folder)) for count in (_CAMERAS, _CAMERAS // 2)],
        )


def _watch(ref: str, sources: list[str], folder: Path) -> list[object]:
    cameras = [
        {"name": f"camera {n}", "source": source, "fps": _FPS, **_DRAWN} for n, source in enumerate(sources)
    ]
    (site := folder / "site.yaml").write_text(json.dumps({"cameras": cameras}))
    options = f"--model={ref}", f"--duration={_WARM_UP + _SECONDS + 1}", f"--home={folder}", "--json"
    cost, output = printed_by("-m", "headcount", "watch", site, *options)
    lines = [json.loads(line) for line in output.splitlines()]
    timely = [
        line["camera"]
        for line in lines
        if line.get("count") is not None and _WARM_UP <= line["time"] < _WARM_UP + _SECONDS
    ]
    worst = min(timely.count(camera["name"]) for camera in cameras)
    return [
        len(sources),
        len(timely),
        len(sources) * _FPS * _SECONDS,
        f"{worst} of {_FPS * _SECONDS}",
        cost.gigabytes,
    ]


def _publish(clip: Path, sources: list[str], done: threading.Event) -> None:
    """Encoded beforehand, since a camera does that itself. Each starts at another key frame."""
    with av.open(clip) as given, ExitStack() as outputs:
        video = given.streams.video[0]
        packets = [(bytes(packet), packet.is_keyframe) for packet in given.demux(video) if packet.size]
        options = {"rtsp_transport": "tcp"}
        cameras = [
            outputs.enter_context(av.open(each, "w", "rtsp", container_options=options)) for each in sources
        ]
        streams = [camera.add_stream_from_template(video) for camera in cameras]
        started, number = time.monotonic(), 0
        while not done.wait(max(started + number / _FRAME_RATE - time.monotonic(), 0)):
            for offset, (camera, stream) in enumerate(zip(cameras, streams, strict=True)):
                data, is_key = packets[(number + 4 * _FRAME_RATE * offset) % len(packets)]
                packet = av.Packet(data)
                packet.stream, packet.is_keyframe, packet.time_base = stream, is_key, Fraction(1, _FRAME_RATE)
                packet.pts = packet.dts = number
                camera.mux(packet)
            number += 1


def _encode(source: Path, clip: Path) -> None:
    with av.open(clip, "w") as output:
        options = {"preset": "veryfast", "bf": "0", "g": str(2 * _FRAME_RATE), "sc_threshold": "0", "b": "2M"}
        stream = output.add_stream("libx264", _FRAME_RATE, options)
        stream.cctx.width, stream.cctx.height = 1280, 720
        for _, pixels in sample_video(source, "PETS", _FRAME_RATE, duration=40):
            output.mux(stream.encode(av.VideoFrame.from_ndarray(resize(pixels[72:504], 1280, 720), "rgb24")))
        output.mux(stream.encode())


if __name__ == "__main__":
    _encode(*map(Path, sys.argv[1:]))
