"""`count` on video, with zones and overlays."""

import csv
import json
import shutil

import av
import numpy as np
import pytest
from PIL import Image

from headcount import Counter, HeadcountError
from tests.support import write_video


def records(result):
    return [json.loads(line) for line in result.out.splitlines()]


def test_a_video_counts_as_its_frames_do(cli, clip, starter, still):
    lines = records(cli("count", clip, "--json", "--fps", 2))
    assert [line["time"] for line in lines] == [0, 0.5, 1, 1.5]
    people = starter(still).count
    assert [line["count"] for line in lines] == pytest.approx([0, 0, people, people], rel=0.05, abs=0.5)
    assert [reading.to_json() for reading in starter.scan(clip, fps=2)] == lines
    assert records(cli("count", clip, "--json", "--fps", 2, "--duration", 1)) == lines[:2]


def test_a_rotated_phone_video_counts_as_the_upright_one(starter, still, tmp_path):
    (reading,) = starter.scan(write_video(tmp_path / "phone.mov", [np.rot90(still)], rotation=-90))
    assert reading.crowd.count == pytest.approx(starter(still).count, rel=0.05)


def test_a_mixed_folder_gives_one_table_and_names_what_is_broken(cli, clip, scene, zones, tmp_path):
    shutil.copy(clip, tmp_path / "a.MP4")
    (tmp_path / "b.mp4").write_bytes(clip.read_bytes()[:500])
    shutil.copy(scene, tmp_path / "c.jpg")
    (tmp_path / "._a.MP4").write_bytes(b"\0")
    result = cli("count", tmp_path, "--csv", "--zones", zones)
    assert "1 of 3 inputs could not be read" in result.error()
    assert "b.mp4" in result.err
    rows = list(csv.DictReader(result.out.splitlines()))
    assert [(row["time"], row["flagged"]) for row in rows] == [
        ("0.0", "false"),
        ("1.0", "true"),
        ("", "true"),
    ]
    assert not any(heading.startswith("=") for heading in rows[0])
    left, right = float(rows[2]["count:=left<b>"]), float(rows[2]["count:right"])
    assert left + right == pytest.approx(float(rows[2]["count"]), abs=0.02)
    assert float(rows[2]["per_m2:=left<b>"]) == pytest.approx(left / 10, abs=0.01)
    assert rows[2]["per_m2:right"] == ""


def test_the_api_raises_at_an_unreadable_input_unless_told_otherwise(starter, clip, tmp_path):
    (broken := tmp_path / "broken.jpg").write_bytes(b"text")
    with pytest.raises(HeadcountError, match=r"broken\.jpg"):
        list(starter.scan(broken, clip))
    errors = []
    assert len(list(starter.scan(broken, clip, on_unreadable=errors.append))) == 2
    assert len(errors) == 1


def test_results_come_before_later_inputs_are_read(starter, scene, tmp_path):
    for name in "abc":
        shutil.copy(scene, tmp_path / f"{name}.jpg")
    readings = starter.scan(tmp_path)
    assert next(readings).crowd.count > 5
    Image.new("RGB", (64, 64)).save(tmp_path / "c.jpg")
    assert [round(reading.crowd.count) > 0 for reading in readings] == [True, False]


def test_overlays_of_video_are_video_and_are_not_counted_again(cli, clip, zones, tmp_path):
    shutil.copy(clip, tmp_path)
    arguments = "count", tmp_path, clip, "--overlay", tmp_path, "--draw", "heat,points", "--zones", zones
    assert cli(*arguments).out == cli(*arguments).out
    assert sorted(path.name for path in tmp_path.iterdir()) == [
        "clip.mp4",
        "clip.mp4-2.overlay.mp4",
        "clip.mp4.overlay.mp4",
    ]
    with av.open(tmp_path / "clip.mp4.overlay.mp4") as container:
        assert [(frame.time, frame.width) for frame in container.decode(video=0)] == [(0, 320), (1, 320)]


@pytest.mark.parametrize("option", ["--draw=boxes", "--draw=points", "--draw=heat", "--blur"])
def test_each_layer_changes_the_heads(cli, scene, starter, still, option, tmp_path):
    assert cli("count", scene, "--overlay", tmp_path, "--draw=none", option).status == 0
    change = np.abs(np.asarray(Image.open(tmp_path / "scene.jpg.overlay.jpg"), int) - still).max(axis=2)
    heads = starter(still).boxes[:5].round().astype(int)
    assert all(change[y0 : y1 + 1, x0 : x1 + 1].max() > 30 for x0, y0, x1, y1 in heads)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--fps", "0"], "must be over 0"),
        (["--fps", "nan"], "must be over 0"),
        (["--draw", "hats"], "cannot draw 'hats'"),
        (["--zones", "absent.yaml"], "cannot read the zones file"),
        (["http://user:secret@camera.invalid/video"], "cannot open http://camera.invalid/video"),
        (["--model", "rtsp://user:secret@camera.invalid"], "rtsp:/camera.invalid"),
    ],
)
def test_a_mistake_is_one_clear_line(cli, clip, options, message):
    assert message in cli("count", clip, *options).error()


def test_a_forgotten_report_name_overwrites_no_photo(cli, crops):
    first, second = (crops / f"images/IMG_{number}.jpg" for number in (1, 2))
    before = first.read_bytes()
    assert "ends in .html" in cli("count", "--report", first, second).error()
    assert first.read_bytes() == before


def test_batches_count_as_single_photos_do(still):
    counter = Counter.load()
    photos = [still, still[:100], still[::-1].copy()]
    singly = [counter(photo).count for photo in photos]
    counter.engine.batch = 8
    assert [crowd.count for crowd in counter.count_batch(photos)] == pytest.approx(singly, rel=0.005)
