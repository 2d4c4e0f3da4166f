"""Lines, camera health, the drawing page and the site's report, on real footage."""

import json

import cv2
import numpy as np
import pytest
import yaml
from PIL import Image

import headcount
from benchmarks.tracks import annotated_crossings, annotated_tracks
from headcount.media.photos import find_photos, read_photo
from headcount.monitoring.health import Health
from headcount.sites.site_file import Site
from tests.support import draw, write_video

HOSTILE = '</script><img src=x onerror=alert(1)> "é": #{{7}}'
WHOLE = [[0, 0], [384, 0], [384, 216], [0, 216]]


def test_crossings_on_pets_are_within_a_tenth_of_its_annotated_tracks(cli, data, tmp_path):
    lines = {
        "down": [[400, 0], [400, 576]],
        "across": [[0, 230], [768, 230]],
        "aslant": [[480, 120], [620, 330]],
    }
    drawn = {"lines": [{"name": name, "from": start, "to": end} for name, (start, end) in lines.items()]}
    (tmp_path / "lines.yaml").write_text(json.dumps(drawn))
    result = cli("count", data / "PETS2009/S2L1.avi", "--zones", tmp_path / "lines.yaml", "--json")
    readings, tracks = [json.loads(line) for line in result.out.splitlines()], annotated_tracks(data)
    for name, ends in lines.items():
        inward, outward = annotated_crossings(tracks, np.array(ends))
        found = readings[-1]["lines"][name]
        assert abs(found["in"] - inward) + abs(found["out"] - outward) <= (inward + outward) / 10, name
    steady, single = (
        np.abs(np.diff([each[key] for each in readings])).mean() for key in ("count", "frame_count")
    )
    assert steady < single / 3


@pytest.fixture(scope="module")
def mall(data, starter):
    store, names = find_photos(str(data / "Mall"))
    return [(photo := read_photo(store, name), starter(photo)) for name in names[:12]]


def statuses(seen):
    health = Health()
    return [health.status(second, *each) for second, each in enumerate(seen)]


@pytest.mark.parametrize(("angle", "zoom", "shift"), [(0, 1, 25), (0, 1, 100), (10, 1, 0), (0, 1.25, 0)])
def test_a_camera_that_is_turned_has_moved_until_it_is_turned_back(mall, starter, angle, zoom, shift):
    turn = cv2.getRotationMatrix2D((320, 240), angle, zoom) + np.array([[0, 0, shift], [0, 0, 0]])
    turned = [
        cv2.warpAffine(photo, turn, (640, 480), borderMode=cv2.BORDER_REFLECT) for photo, _ in mall[6:10]
    ]
    found = statuses([*mall[:6], *((photo, starter(photo)) for photo in turned), *mall[6:10]])
    assert found == ["ok"] * 8 + ["moved"] * 4 + ["ok"] * 2


def test_night_a_sway_and_a_crowd_that_fills_the_view_are_no_move(mall, starter, data):
    crowd = np.asarray(
        Image.open(data / "ShanghaiTech/part_A/train_data/images/IMG_1.jpg").resize((640, 480))
    )
    night = [
        (0.4 * cv2.cvtColor(photo, cv2.COLOR_RGB2GRAY)).astype(np.uint8)[..., None].repeat(3, 2)
        for photo, _ in mall[:4]
    ]
    sway = [np.roll(photo, 3, axis=1) for photo, _ in mall[:4]]
    thronged = [
        np.vstack([photo[:100], np.roll(crowd, 9 * n, axis=1)[100:]]) for n, (photo, _) in enumerate(mall[:5])
    ]
    assert set(statuses([*mall, *((photo, starter(photo)) for photo in night + sway + thronged)])) == {"ok"}


def test_a_picture_that_repeats_is_frozen_even_if_its_clock_ticks(mall):
    photo, crowd = mall[0]
    ticking = [
        (cv2.putText(photo.copy(), f"12:00:{n:02}", (9, 30), 0, 1, (255,) * 3), crowd) for n in range(12)
    ]
    assert statuses([*ticking, mall[1]]) == ["ok"] * 10 + ["frozen"] * 2 + ["ok"]


def test_under_noise_a_motionless_crowd_is_frozen_and_an_empty_room_is_not(mall, starter):
    photo, crowd = mall[0]
    noisy = [
        cv2.add(photo, np.random.default_rng(n).integers(0, 3, photo.shape, np.uint8)) for n in range(62)
    ]
    assert statuses([(each, crowd) for each in noisy])[59:] == ["ok", "frozen", "frozen"]
    nobody = crowd.within(np.zeros(crowd.density.shape, bool))
    assert set(statuses([(each, nobody) for each in noisy])) == {"ok"}


@pytest.fixture
def site(pets, tmp_path):
    """One camera's recording is in two files, and it is covered for four seconds."""
    (tmp_path / "gate").mkdir()
    write_video(tmp_path / "gate/1.mp4", pets[:30] + [0 * pets[0] + 128] * 20)
    write_video(tmp_path / "gate/2.mp4", [0 * pets[0] + 128] * 20 + pets[70:])
    write_video(tmp_path / "hall.mp4", pets)
    zone = {"name": HOSTILE, "polygon": WHOLE, "threshold": 1, "for_seconds": 1}
    cameras = [{"name": HOSTILE, "source": "gate", "zones": [zone]}, {"name": "hall", "source": "hall.mp4"}]
    (tmp_path / "site.yaml").write_text(json.dumps({"cameras": cameras}))
    return tmp_path / "site.yaml"


def test_recordings_are_watched_by_their_own_time(site):
    readings = list(headcount.watch(site))
    gate = [each for each in readings if each.camera == HOSTILE]
    assert [each.frame.time for each in readings] == sorted([*range(10)] * 2)
    assert [each.crowd.status for each in gate] == ["ok"] * 3 + ["covered"] * 4 + ["ok"] * 3
    assert [bool(each.alerts) for each in gate] == [False] + [True] * 9
    events = [(event.event, event.start, event.end) for each in gate for event in each.events]
    assert events == [("alert", 0, None), ("blind", 3, None), ("blind", 3, 7)]


def test_the_report_shows_each_camera_the_total_the_alerts_and_the_blind_spells(cli, site, visit, tmp_path):
    result = cli("watch", site, "--report", tmp_path / "report.html")
    assert f"Alert started: {HOSTILE}" in result.out
    page = visit(tmp_path / "report.html")
    headings = ["The site's total", "Alerts", "Blind spells", HOSTILE, "hall", "The busiest"]
    assert page.locator("h2").all_inner_texts() == headings
    assert page.locator("#alerts td").all_inner_texts()[:3] == [HOSTILE, "0:00:00", "Not ended"]
    assert page.locator("#blind td").all_inner_texts() == ["covered", "0:00:03", "0:00:07"]


def test_lines_and_dwell_have_columns_and_are_drawn(cli, site, tmp_path):
    drawn = {
        "zones": [{"name": "=a", "polygon": WHOLE, "dwell": True}],
        "lines": [{"name": "@b", "from": [192, 216], "to": [192, 0]}],
    }
    (tmp_path / "zones.yaml").write_text(json.dumps(drawn))
    result = cli(
        "count",
        tmp_path / "hall.mp4",
        "--zones",
        tmp_path / "zones.yaml",
        "--csv",
        "--overlay",
        tmp_path / "out",
    )
    header, *rows = (line.split(",") for line in result.out.splitlines())
    assert header[-6:] == ["visits:=a", "mean:=a", "longest:=a", "in:@b", "out:@b", "status"]
    assert len(rows) == 50
    assert float(rows[-1][-4]) > 3
    assert int(rows[-1][-3]) + int(rows[-1][-2]) > 0
    assert (tmp_path / "out/hall.mp4.overlay.mp4").exists()


def test_the_page_draws_moves_deletes_and_keeps_what_was_there(cli, site, visit, tmp_path):
    before = site.read_bytes()
    assert cli("site", site, "--out", tmp_path).status == 0
    assert site.read_bytes() == before
    page = visit(tmp_path / "site.html")
    assert page.locator("h2").all_inner_texts() == [HOSTILE, "hall"]
    draw(page, "hall", "Zone", [(0.25, 0.25), (0.75, 0.25), (0.5, 0.75)])
    draw(page, "hall", "Line", [(0.5, 0), (0.5, 1)])
    for _ in range(2):
        draw(page, "hall", "Ignore", [(0, 0), (0.25, 0), (0, 0.25)])
    hall = page.locator("section").last
    hall.get_by_role("button", name="Delete").last.click()
    hall.get_by_role("button", name="Turn around").click()
    hall.get_by_label("Dwell").check()
    box = hall.locator("svg").bounding_box()
    hall.locator(".zones circle").first.drag_to(
        hall.locator("svg"), target_position={"x": 1, "y": box["height"] / 2}
    )
    hall.get_by_label("Name").first.fill("")
    page.get_by_role("button", name="Save").click()
    assert "Saved" not in page.get_by_role("status").inner_text()
    hall.get_by_label("Name").first.fill("no")
    with page.expect_download() as saving:
        page.get_by_role("button", name="Save").click()
    kept = Site.read(str(site)).cameras[0]
    saving.value.save_as(site)
    gate, drawn = Site.read(str(site)).cameras
    assert gate == kept.model_copy(update={"size": (384, 216)})
    (zone,), (line,), (ignored,) = drawn.zones, drawn.lines, drawn.ignore
    assert (zone.name, zone.dwell, zone.limit) == ("no", True, None)
    corners = [*zone.polygon, line.start, line.end, *ignored]
    expected = [(0, 108), (288, 54), (192, 162), (192, 216), (192, 0), (0, 0), (96, 0), (0, 54)]
    assert np.array(corners) == pytest.approx(np.array(expected), abs=2)


def test_a_first_site_file_can_be_watched_and_is_never_written_over_once_edited(cli, site, tmp_path):
    arguments = (
        "site",
        tmp_path / "gate",
        tmp_path / "hall.mp4",
        tmp_path / "hall.mp4",
        "--out",
        tmp_path / "new",
    )
    assert cli(*arguments).status == 0
    file = tmp_path / "new/site.yaml"
    cameras = yaml.safe_load(file.read_text())["cameras"]
    assert [(each["name"], each["size"]) for each in cameras] == [
        (n, [384, 216]) for n in ("gate", "hall", "hall-2")
    ]
    assert len(cli("watch", file, "--duration=1", "--json").out.splitlines()) == 3
    file.write_text(edited := file.read_text() + "# mine\n")
    assert "was edited" in cli(*arguments).error()
    assert file.read_text() == edited
