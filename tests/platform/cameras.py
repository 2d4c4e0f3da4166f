"""Cameras on loopback: a real RTSP server, and publishers that keep coming back as cameras do."""

import json
import threading
from contextlib import ExitStack, suppress

import av

from tests.platform import servers

PASSWORD = "Sw0rd#f@sh"


class Cameras(ExitStack):
    def __init__(self, folder):
        super().__init__()
        self._port, self._done, self.frames = servers.free_port(), threading.Event(), {}
        users = [
            {"user": "any", "permissions": [{"action": "publish"}]},
            {"user": "viewer", "pass": PASSWORD, "permissions": [{"action": "read"}]},
        ]
        settings = dict.fromkeys(("rtmp", "hls", "webrtc", "srt"), False) | {
            "rtspAddress": f"127.0.0.1:{self._port}",
            "rtspTransports": ["tcp"],
            "authInternalUsers": users,
            "paths": {"all_others": {}},
        }
        (folder / "mediamtx.yml").write_text(json.dumps(settings))
        command = [servers.program("mediamtx"), "mediamtx.yml"]
        self.server = self.enter_context(servers.Server(command, folder, lambda: servers.listens(self._port)))

    def address(self, name, password=PASSWORD):
        return f"rtsp://viewer:{password}@127.0.0.1:{self._port}/{name}"

    def add(self, name, frames):
        """Plays `self.frames[name]` in a loop, ten a second. With none, the camera is off."""
        self.frames[name], on_air = frames, threading.Event()
        (publisher := threading.Thread(target=self._publish, args=[name, on_air])).start()
        self.callback(publisher.join)
        self.callback(self._done.set)
        on_air.wait(30)
        return self.address(name)

    def _publish(self, name, on_air):
        address, options = f"rtsp://127.0.0.1:{self._port}/{name}", {"rtsp_transport": "tcp"}
        encoding = {"tune": "zerolatency", "preset": "ultrafast", "g": "5", "crf": "12", "threads": "1"}
        while not self._done.wait(0.1):
            if not (frames := self.frames[name]):
                continue
            with suppress(av.FFmpegError), av.open(address, "w", "rtsp", container_options=options) as output:
                stream, number = output.add_stream("libx264", 10, encoding), 0
                stream.cctx.height, stream.cctx.width = frames[0].shape[:2]
                while not self._done.wait(0.1) and (frames := self.frames[name]):
                    frame = av.VideoFrame.from_ndarray(frames[(number := number + 1) % len(frames)], "rgb24")
                    output.mux(stream.encode(frame))
                    on_air.set()
