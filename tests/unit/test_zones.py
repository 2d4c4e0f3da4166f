import json

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from headcount.counting.counter import Crowd
from headcount.errors import HeadcountError
from headcount.media.frames import Frame, Source
from headcount.monitoring.reader import PhotoReader
from headcount.sites.camera import Camera, Zone, parse_zones
from headcount.sites.layout import Layout, cells_inside

GATE = {"name": "Entrée 🚪", "polygon": [[0, 0], [40, 0], [40, 20.5], [0, 20]], "area_m2": 10, "threshold": 4}
YAML = """zones:
  - name: Entrée 🚪  # the north one
    polygon: [[0, 0], [40, 0], [40, 20.5], [0, 20]]
    area_m2: 10
    threshold: 4
"""


def crowd_of(density, status="ok"):
    none = np.zeros((0, 4), np.float32)
    return Crowd(status, none[:, :2], none, none[:, 0], np.full((30, 30), density, np.float32), none)


def read(crowd, **keys):
    frame = Frame(Source("photo", "photo", "photo", "photo"), np.zeros((120, 120, 3), np.uint8))
    return PhotoReader(parse_zones(json.dumps(keys), "file")).read(frame, crowd)


@pytest.mark.parametrize(
    "text",
    [YAML, YAML.replace("\n", "\r\n"), json.dumps({"zones": [GATE]}, indent="\t"), json.dumps([GATE])],
)
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_file_reads_the_same_however_it_is_saved(text, encoding):
    assert parse_zones(text.encode(encoding), "file").zones == (Zone(**GATE),)


@pytest.mark.parametrize("name", ["010", "1.10", "no", "2027-01-02", "12:30"])
def test_a_name_stays_as_it_was_typed(name):
    assert parse_zones(YAML.replace("Entrée 🚪", name), "file").zones[0].name == name


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "it must list zones"),
        (YAML.replace("threshold", "treshold"), "zones 1 treshold"),
        (YAML.replace("area_m2: 10", "area_m2: 10,5"), "area_m2"),
        (YAML.replace("threshold: 4", "threshold: no"), "no yes or no"),
        (YAML.replace("area_m2: 10", "area_m2: 0"), "area_m2"),
        (YAML.replace("area_m2", "threshold_per_m2"), "needs area_m2"),
        (YAML.replace(", [40, 20.5], [0, 20]", ""), "at least 3"),
        (YAML.replace("20.5", "20,5"), "polygon 3"),
        (YAML + "size: [0, 60]", "size 1"),
        (YAML + "size: 80x60", "size"),
        (YAML + "    threshold: 9", "appears twice"),
        ('{"zones": [], "zones": []}', "appears twice"),
        (YAML.replace("threshold", "for_seconds"), "for_seconds needs a threshold"),
        ("ignore: [[0, 0], [9, 0], [9, 9]]", "ignore 1 1: it must be a list"),
        ("lines: [{name: a, from: [1, 1], to: [1, 1]}]", "the same point"),
        ("lines: [{name: a, to: [1, 1]}]", "lines 1 from: it is missing"),
        ("cameras: []", "is a site file"),
        (json.dumps([GATE, GATE]), "two zones are named"),
        (YAML.replace("🚪", "").encode("cp1252"), "not valid YAML"),
    ],
)
def test_a_mistake_is_named(text, cause):
    with pytest.raises(HeadcountError, match=cause):
        parse_zones(text, "file")


@pytest.mark.parametrize(
    ("limits", "flagged"),
    [
        ({}, False),
        ({"threshold": 25}, False),
        ({"threshold": 24}, True),
        ({"threshold": 30, "threshold_per_m2": 2}, True),
    ],
)
def test_a_zone_sums_its_density(limits, flagged):
    zone = {"name": "a", "polygon": [(0, 0), (40, 0), (40, 20), (0, 20)], "area_m2": 10, **limits}
    (result,) = read(crowd_of(0.5), zones=[zone]).zones
    assert (result.count, result.per_m2, result.flagged) == (25, 2.5, flagged)


@pytest.mark.parametrize("threshold", [None, 4])
def test_a_zone_of_a_dark_picture_is_neither_empty_nor_safe(threshold):
    (result,) = read(crowd_of(np.nan, "dark"), zones=[GATE | {"threshold": threshold}]).zones
    assert (result.count, result.per_m2, result.flagged) == (None, None, None)


@pytest.mark.parametrize(
    ("stated", "size", "first_size", "corner"),
    [
        ("", (80, 60), (80, 60), (40, 20.5)),
        ("", (40, 30), (80, 60), (20, 10.25)),
        ("size: [40, 60]", (80, 60), (80, 60), (80, 20.5)),
        ("size: [160, 120]", (40, 30), (80, 60), (10, 5.125)),
    ],
)
def test_corners_refer_to_the_stated_size_or_else_the_first(stated, size, first_size, corner, caplog):
    (zone,) = Layout.fit(parse_zones(YAML + stated, "file"), size, first_size, "photo").zones
    assert tuple(zone.corners[2]) == corner
    assert not caplog.text


def test_a_zone_drawn_on_a_larger_picture_is_named(caplog):
    Layout.fit(Camera(zones=[GATE]), (30, 20), (30, 20), "photo")
    assert "'Entrée 🚪' reaches beyond a picture of 30 x 20" in caplog.text


@pytest.mark.parametrize(
    ("keys", "cause"),
    [
        ({"zones": [{"name": "a", "polygon": [(0, 0), (1, 0), (1, 1), (0, 1)]}]}, "covers no part of photo"),
        ({"ignore": [[(0, 0), (1, 0), (1, 1)]]}, "region 1 covers no part"),
        ({"lines": [{"name": "a", "from": (0.5, 0), "to": (0.5, 1)}]}, "crosses no part"),
        ({"lines": [{"name": "a", "from": (500, 0), "to": (500, 90)}]}, "crosses no part"),
        ({"ignore": [[(0, 0), (500, 0), (0, 500)]]}, "all of photo is ignored"),
        ({"ignore": [GATE["polygon"]], "zones": [GATE]}, "is ignored all over"),
    ],
)
def test_a_drawing_that_could_only_count_nobody_is_refused(keys, cause):
    with pytest.raises(HeadcountError, match=cause):
        read(crowd_of(1), **keys)


def test_an_ignored_region_is_in_no_count_and_has_no_head_but_is_still_blurred():
    boxes = np.array([[8, 8, 12, 12], [98, 98, 102, 102]], np.float32)
    crowd = Crowd("ok", boxes[:, :2] + 2, boxes, np.ones(2), np.ones((30, 30), np.float32), boxes)
    reading = read(crowd, ignore=[[(0, 0), (20, 0), (20, 20), (0, 20)]], zones=[GATE])
    assert (reading.count, reading.zones[0].count) == (900 - 25, 25)
    assert reading.crowd.points.tolist() == [[100, 100]]
    assert len(reading.crowd.possible_heads) == 2


@given(st.integers(0, 80), st.integers(0, 60))
def test_zones_that_tile_the_picture_count_every_cell_once(x, y):
    corners = [(0, 0), (80, 0), (80, 60), (0, 60)]
    fan = [(corners[index - 1], corners[index], (x, y)) for index in range(4)]
    assert (sum(cells_inside(np.array(triangle), (15, 20)).astype(int) for triangle in fan) == 1).all()
