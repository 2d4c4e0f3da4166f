import json
import re
import tracemalloc
from collections import Counter

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from headcount.config import build_config
from headcount.geometry import GREY
from headcount.media.video import measure_video, sample_video
from headcount.steps.frame_choice import share_out
from headcount.steps.frames import store_frames
from headcount.steps.photo_set import PhotoSet
from headcount.steps.recordings import find_inputs
from headcount.storage.store import LocalStore
from tests.footage import H264, H265, MJPEG, MPEG2, MPEG4, VP9, blank, record


def footage(view, count):
    """A patterned wall, and a square that is somewhere else in each frame."""
    random = np.random.default_rng(view)
    wall = random.integers(60, 200, (12, 16, 1), np.uint8).repeat(8, 0).repeat(8, 1).repeat(3, 2)
    frames = [wall.copy() for _ in range(count)]
    for frame, (y, x) in zip(
        frames, np.random.default_rng(count).integers((80, 112), size=(count, 2)), strict=True
    ):
        frame[y : y + 16, x : x + 16] = 255
    return frames


@pytest.fixture
def choose(tmp_path_factory):
    def photos(location, count):
        store, skipped = LocalStore(tmp_path_factory.mktemp("store")), []
        every = store_frames(find_inputs(str(location)), count, build_config(), store, skipped.append)
        return PhotoSet(source="", every=every, skipped=skipped, most_held_out=4, frames_store=store.uri())

    return photos


def times(photos):
    return np.sort([float(re.search(r"-([\d.]+)s\.jpg", photo.name)[1]) for photo in photos])


def test_frames_span_the_recording_and_the_held_out_ones_lie_apart(choose, tmp_path):
    photos = choose(record(tmp_path / "gate.mp4", footage(0, 630)), 20)
    training, held_out = times(photos.training), times(photos.held_out)
    assert (training // 3).tolist() == list(range(18))
    assert len(held_out) == 2
    assert held_out.min() - training.max() >= 3


def test_cameras_are_told_by_their_views_and_get_even_shares(choose, tmp_path):
    for name, view, length in [("a1", 0, 200), ("a2", 0, 210), ("a3", 0, 220), ("b", 1, 60), ("c", 2, 3)]:
        record(tmp_path / f"{name}.mp4", footage(view, length))
    photos = choose(tmp_path, 23)
    assert Counter(photo.camera for photo in photos.every) == {"a1.mp4": 10, "b.mp4": 10, "c.mp4": 3}
    assert all(any(f"-{name}-" in photo.name for photo in photos.every) for name in ("a1", "a2", "a3"))
    assert [photo.camera for photo in photos.samples(1)] == ["a1.mp4", "b.mp4", "c.mp4"]
    assert not photos.samples(0)


def test_dark_and_frozen_stretches_give_no_frames(choose, tmp_path, caplog):
    moving = footage(0, 100)
    photos = choose(record(tmp_path / "gate.mp4", [0 * moving[0]] * 100 + moving + moving[-1:] * 130), 10)
    assert all(10 <= seconds < 24 for seconds in times(photos.every))
    assert "of the 10 wanted" in caplog.text


def test_ignored_regions_are_painted_over_in_recordings_and_photos(choose, tmp_path):
    record(tmp_path / "gate.mp4", footage(0, 30))
    Image.fromarray(footage(1, 1)[0]).save(tmp_path / "hall.png")
    drawn = {"size": [64, 48], "ignore": [[[0, 0], [32, 0], [32, 48], [0, 48]]]}
    cameras = [
        {"name": "gate", "source": "rtsp://viewer:${UNSET}@gate/main", "recordings": "gate.mp4", **drawn},
        {"name": "hall", "source": "hall.png", **drawn},
    ]
    (tmp_path / "site.yaml").write_text(json.dumps({"cameras": cameras}))
    photos = choose(tmp_path, 4)
    assert {photo.camera for photo in photos.every} == {"gate", "hall"}
    for pixels in map(photos.read, photos.every):
        assert (pixels[:, :64] == GREY).all()
        assert pixels[:, 64:].std() > 20


def test_a_damaged_recording_is_named_and_gives_its_whole_frames(choose, tmp_path):
    blank(record(tmp_path / "gate.mp4", footage(0, 40)), 12, offset=20, size=100)
    (tmp_path / "empty.mp4").touch()
    photos = choose(tmp_path, 8)
    assert len(photos.every) >= 6
    assert ["empty.mp4" in photos.skipped[0], "damaged from" in photos.skipped[1]] == [True, True]


def test_memory_does_not_grow_with_a_recordings_length(choose, tmp_path):
    def peak(repeats):
        path = record(tmp_path / f"{repeats}.mp4", footage(0, 200) * repeats)
        tracemalloc.start()
        try:
            choose(path, 10)
            return tracemalloc.get_traced_memory()[1]
        finally:
            tracemalloc.stop()

    peak(1)
    assert peak(10) < 1.5 * peak(1)


@pytest.mark.parametrize(
    ("name", "codec", "options"),
    [
        ("a.mp4", H264, {}),
        ("a.264", H264, {}),
        ("a.ts", H264, {"x264-params": "open-gop=1"}),
        ("a.mkv", H264, {"x264-params": "intra-refresh=1"}),
        ("a.mp4", H265, {}),
        ("a.ts", H265, {"x265-params": "crf=12:keyint=10:open-gop=1:log-level=none:pools=1"}),
        ("a.mpg", MPEG2, {}),
        ("a.avi", MPEG4, {}),
        ("a.webm", VP9, {"g": "10"}),
        ("a.avi", MJPEG, {}),
    ],
)
def test_key_frames_alone_are_the_frames_of_a_whole_decoding(name, codec, options, tmp_path):
    path = record(tmp_path / name, footage(0, 100), codec, rate=25, **options)
    extent = measure_video(path, "clip")
    assert (extent.frames, extent.seconds) == (100, pytest.approx(4, abs=0.1))
    assert bool(extent.key_frames) == ("intra-refresh" not in str(options))
    if extent.key_frames:
        whole = list(sample_video(path, "clip", 1000))
        keys = list(sample_video(path, "clip", 1, key_frames_only=True))
        assert len(keys) == 4
        for seconds, pixels in keys:
            assert any(abs(at - seconds) < 0.1 and np.array_equal(frame, pixels) for at, frame in whole)


@given(st.integers(1, 300), st.lists(st.integers(0, 200), min_size=1, max_size=9))
def test_shares_are_even_and_use_all_that_they_can(frames, available):
    shares = np.array(share_out(frames, available))
    assert shares.sum() == min(frames, sum(available))
    assert (shares <= available).all()
    assert (shares[shares < available] >= shares.max() - 1).all()
