"""Counting a camera, played by a real RTSP server."""

import json
import signal
import socket
import subprocess
import time
from datetime import UTC, datetime

import av
import pytest

from headcount import HeadcountError
from headcount.media.frames import Source
from headcount.media.pictures import Sampler
from headcount.media.streams import LiveStreams
from tests.platform.cameras import PASSWORD, Cameras
from tests.support import command


@pytest.fixture
def camera(still, tmp_path):
    """The server, and a viewer's address."""
    with Cameras(tmp_path) as cameras:
        yield cameras.server, cameras.add("gate", [still])


def test_a_dropped_stream_reconnects_and_its_password_shows_nowhere(camera, scene, starter, tmp_path):
    server, address = camera
    out = tmp_path / "out"
    arguments = "count", address, "--json", "--fps=4", "--overlay", out, "--report", out / "report.html"
    with subprocess.Popen(command(*arguments), stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        try:
            lines = [process.stdout.readline()]
            server.kill()
            time.sleep(1)
            restarted = datetime.now(UTC)
            server.start()
            while datetime.fromisoformat(json.loads(lines[-1])["timestamp"]) < restarted:
                lines.append(process.stdout.readline())
        finally:
            process.send_signal(signal.SIGTERM)
        rest, logs = process.communicate(timeout=60)
    last = json.loads(lines[-1])
    assert last["source"] == "rtsp://" + address.rpartition("@")[2]
    assert last["count"] == pytest.approx(starter(scene).count, rel=0.05)
    assert last["status"] == "ok"
    assert b"reconnecting" in logs
    (video,) = out.glob("*.overlay.mp4")
    with av.open(video) as container:
        assert len(list(container.decode(video=0))) >= len(lines)
    shown = b"".join([*lines, rest, logs, video.name.encode(), (out / "report.html").read_bytes()])
    assert b"Count over time" in shown
    assert b"Sw0rd" not in shown


def test_streams_are_counted_at_once_and_a_refused_one_is_named(cli, camera):
    _, address = camera
    wrong = address.replace(PASSWORD, "Wr0ng")
    result = cli("count", address, wrong, f"{address}?second", "--duration=5", "--csv")
    assert "1 of 3 inputs" in result.error()
    assert "401" in result.err
    assert "Wr0ng" not in result.err
    header, *rows = result.out.splitlines()
    assert header == "source,count,time,timestamp,status"
    assert len({row.partition(",")[0] for row in rows}) == 2


def test_a_stream_that_does_not_come_back_is_an_error(starter, camera):
    server, address = camera
    readings = starter.scan(address, duration=3)
    next(readings)
    server.kill()
    with pytest.raises(HeadcountError, match=r"lost rtsp://127\S+ at .* did not come back"):
        list(readings)
    server.start()


def test_frames_that_still_wait_when_the_time_is_up_are_delivered(camera, monkeypatch):
    stream = Source("stream", "gate", "gate", camera[1])
    streams = LiveStreams({stream: 5}, duration=600, on_unreadable=None, backlog=600)
    rounds = iter(streams)
    next(filter(None, rounds))
    time.sleep(3)
    monkeypatch.setattr(streams, "seconds", lambda: 600)
    assert len([frame for frames in rounds for frame in frames]) > 1


def test_a_crash_in_a_streams_thread_reaches_the_caller(starter, camera, monkeypatch):
    monkeypatch.setattr(Sampler, "take", lambda *_: 1 / 0)
    with pytest.raises(ZeroDivisionError):
        list(starter.scan(camera[1], duration=30))


def test_a_stream_that_cannot_be_opened_is_one_error_line(cli):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        result = cli("count", f"rtsp://127.0.0.1:{closed.getsockname()[1]}/a", "--duration=2")
    assert "Connection refused" in result.error()
