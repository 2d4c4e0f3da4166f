"""`count` on video, with zones and overlays."""

import csv
import json
import shutil

import av
import cv2
import numpy as np
import pytest
from PIL import Image

from headcount import Counter, HeadcountError
from tests.footage import blank, combed, joined, record
from tests.support import write_video

pytestmark = pytest.mark.filterwarnings("ignore:The demuxer did not use")


def records(result):
    return [json.loads(line) for line in result.out.splitlines()]


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.glob("[!.]*")}


def test_a_video_counts_as_its_frames_do(cli, clip, starter, still):
    lines = records(cli("count", clip, "--json", "--fps", 2))
    assert [line["time"] for line in lines] == [0, 0.5, 1, 1.5]
    people = starter(still).count
    assert [line["count"] for line in lines] == [None] * 2 + [pytest.approx(people, rel=0.05)] * 2
    assert [line["status"] for line in lines] == ["dark", "dark", "ok", "ok"]
    assert [reading.to_json() for reading in starter.scan(clip, fps=2)] == lines
    assert records(cli("count", clip, "--json", "--fps", 2, "--duration", 1)) == lines[:2]


def test_a_dark_frame_has_no_figure_in_a_line_or_in_json(cli, clip, zones):
    dark, lit = cli("count", clip, "--zones", zones).out.splitlines()
    assert dark == f"    dark  {clip}  0.00 s  =left<b>: ?  right: ?"
    assert "FLAGGED" in lit
    assert records(cli("count", clip, "--zones", zones, "--json"))[0] == {
        "source": str(clip),
        "time": 0,
        "status": "dark",
        **dict.fromkeys(["count", "frame_count", "flagged"]),
        **{key: [] for key in ("points", "boxes", "scores")},
        "zones": {name: dict.fromkeys(["count", "per_m2", "flagged"]) for name in ("=left<b>", "right")},
    }


def test_a_report_leaves_out_what_cannot_be_counted(cli, clip, starter, still, zones, tmp_path):
    write_video(tmp_path / "night.mp4", [0 * still] * 3)
    Image.new("RGB", (320, 256), "grey").save(tmp_path / "wall.png")
    assert cli("count", clip, tmp_path, "--zones", zones, "--report", tmp_path / "r.html").status == 0
    page, (_, lit) = (tmp_path / "r.html").read_text(), starter.scan(clip)
    assert f"Mean {lit.crowd.count:.1f} and highest {lit.crowd.count:.1f}, over 1 frames" in page
    assert (page.count("Mean "), page.count("not be counted: 1.")) == (3, 6)
    assert 'colspan="3">covered<' in page
    assert page.count("data:image/jpeg") == 1


def test_an_overlay_names_the_status_and_blurs_all_of_an_uncounted_picture(cli, still, tmp_path, monkeypatch):
    written, put_text = [], cv2.putText
    monkeypatch.setattr(cv2, "putText", lambda *given: (written.append(given[1]), put_text(*given)))
    Image.fromarray(dark := still // 12).save(tmp_path / "a.png")
    (zones := tmp_path / "zones.yaml").write_text("[{name: gate, polygon: [[0, 0], [90, 0], [90, 60]]}]")
    options = "--overlay", tmp_path, "--draw=heat,boxes,points", "--blur", "--zones", zones
    assert cli("count", tmp_path / "a.png", *options).status == 0
    assert written == ["dark", "gate: ?"]
    drawn = np.asarray(Image.open(tmp_path / "a.png.overlay.jpg"))
    after, before = (np.abs(np.diff(each[100:].mean(axis=2))).mean() for each in (drawn, dark))
    assert after < before / 4


def test_a_rotated_phone_video_counts_as_the_upright_one(starter, still, tmp_path):
    (reading,) = starter.scan(write_video(tmp_path / "phone.mov", [np.rot90(still)], rotation=-90))
    assert reading.crowd.count == pytest.approx(starter(still).count, rel=0.05)


def test_squeezed_and_interlaced_video_count_as_the_plain_picture(starter, still, tmp_path):
    large = still.repeat(2, axis=0).repeat(2, axis=1)
    record(tmp_path / "plain.ts", [large])
    record(tmp_path / "squeezed.ts", [large[:, ::2]], aspect="2")
    record(tmp_path / "woven.ts", [combed(large)], flags="+ildct+ilme")
    plain, *others = starter.scan(tmp_path)
    assert [each.frame.pixels.shape for each in others] == [large.shape] * 2
    assert [each.crowd.count for each in others] == pytest.approx([plain.crowd.count] * 2, rel=0.1)


def test_zones_follow_a_change_of_size(starter, still, zones, tmp_path):
    larger = np.asarray(Image.fromarray(still).resize((480, 384), Image.Resampling.BICUBIC))
    parts = record(tmp_path / "1.h264", [still]), record(tmp_path / "2.h264", [larger])
    first, second = starter.scan(joined(tmp_path / "camera.raw", *parts), fps=25, zones=zones)
    assert second.layout.zones[1].corners.tolist() == [[240, 0], [480, 0], [480, 384], [240, 384]]
    for reading in first, second:
        assert sum(each.count for each in reading.zones) == pytest.approx(reading.count, rel=0.05)


def test_a_folders_recordings_are_counted_and_its_other_files_named(cli, still, tmp_path):
    record(tmp_path / "camera.264", [still], kind="h264")
    for name in "z.bin", *(f"{number}.txt" for number in range(12)):
        (tmp_path / name).touch()
    result = cli("count", tmp_path, "--json")
    assert result.json()["source"].endswith("camera.264")
    assert "z.bin" in result.err
    assert "9.txt, and 2 more" in result.err


def test_a_damaged_video_is_counted_in_part_and_replaces_no_whole_output(cli, still, tmp_path):
    path, out = record(tmp_path / "a.mp4", [still] * 30, bf="0"), tmp_path / "out"
    arguments = "count", path, "--json", "--overlay", out, "--report", out / "r.html", "--samples=0"
    assert cli(*arguments).status == 0
    before = contents(out)
    blank(path, packet=8, size=8)
    result = cli(*arguments)
    assert result.error().endswith("a.mp4 is damaged from 0.80 to 1.00 s")
    assert [line["time"] for line in records(result)] == [0, 1, 2]
    after = contents(out)
    assert b"damaged from 0.80" in after.pop("r.partial.html")
    assert after == before


def test_a_failed_count_leaves_earlier_output_alone(cli, scene, clip, zones, tmp_path):
    out = tmp_path / "out"
    Image.new("RGB", (64, 64)).save(too_small := tmp_path / "small.jpg")
    options = "--overlay", out, "--report", out / "r.html", "--samples=0"
    assert cli("count", scene, clip, *options).status == 0
    before = contents(out)
    assert "covers no part" in cli("count", too_small, "--zones", zones, *options).error()
    assert contents(out) == before
    assert "covers no part" in cli("count", scene, clip, too_small, "--zones", zones, *options).error()
    assert before.items() < contents(out).items()
    assert cli("count", scene, clip, "--zones", zones, *options).status == 0
    assert not before.items() & contents(out).items()
    assert not list(out.glob(".*.partial"))


@pytest.mark.parametrize("name", ["scene.jpg.overlay.jpg", "clip.mp4.overlay.mp4", "r.html"])
def test_an_edited_output_is_not_replaced(cli, scene, clip, name, tmp_path):
    arguments = "count", scene, clip, "--overlay", tmp_path, "--report", tmp_path / "r.html", "--samples=0"
    assert cli(*arguments, "--duration=0.5").status == 0
    (tmp_path / name).write_bytes(b"my notes")
    before = contents(tmp_path)
    assert f"{name} was edited" in cli(*arguments, "--draw=heat").error()
    assert before.items() <= contents(tmp_path).items()


def test_a_mixed_folder_gives_one_table_and_names_what_is_broken(cli, clip, scene, zones, tmp_path):
    shutil.copy(clip, tmp_path / "a.MP4")
    (tmp_path / "b.mp4").write_bytes(clip.read_bytes()[:500])
    shutil.copy(scene, tmp_path / "c.jpg")
    (tmp_path / "._a.MP4").write_bytes(b"\0")
    result = cli("count", tmp_path, "--csv", "--zones", zones)
    assert "1 of 3 inputs could not be read" in result.error()
    assert "b.mp4" in result.err
    rows = list(csv.DictReader(result.out.splitlines()))
    assert [(row["time"], row["flagged"], row["status"]) for row in rows] == [
        ("0.0", "", "dark"),
        ("1.0", "true", "ok"),
        ("", "true", "ok"),
    ]
    assert [heading for heading, cell in rows[0].items() if cell] == ["source", "time", "status"]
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
    for number in range(2 * starter.batch + 1):
        shutil.copy(scene, last := tmp_path / f"{number}.jpg")
    readings = starter.scan(tmp_path)
    assert next(readings).crowd.count > 5
    Image.new("RGB", (64, 64)).save(last)
    assert [reading.crowd.status for reading in readings][-2:] == ["ok", "dark"]


def test_overlays_of_video_are_video_and_are_not_counted_again(cli, clip, zones, tmp_path):
    shutil.copy(clip, tmp_path)
    arguments = "count", tmp_path, clip, "--overlay", tmp_path, "--draw", "heat,points", "--zones", zones
    assert cli(*arguments).out == cli(*arguments).out
    assert sorted(path.name for path in tmp_path.glob("[!.]*")) == [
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


@pytest.mark.parametrize("precision", ["fastest", "fp32"])
def test_batches_count_as_single_photos_do(still, precision, monkeypatch):
    photos = [still, 0 * still, still[:100], still[::-1].copy(), still[:, ::-1].copy()]
    singly = [crowd.count for crowd in map(Counter.load(precision=precision), photos)]
    monkeypatch.setattr("headcount.counting.engine.OnnxEngine.batch", 8)
    monkeypatch.setattr("headcount.counting.inference._TILES_AT_ONCE", {"cpu": 8, "cuda": 8})
    together = [crowd.count for crowd in Counter.load(precision=precision).count_batch(photos)]
    assert together.pop(1) is singly.pop(1) is None
    assert together == pytest.approx(singly, rel=0.005)
