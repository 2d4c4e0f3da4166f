import json

import pytest

from headcount.errors import HeadcountError
from headcount.media.addresses import with_secrets_as
from headcount.sites.site_file import Site, SiteFile

SITE = """cameras:
  - name: north-gate
    source: rtsp://viewer:${GATE_PASSWORD}@gate/main?channel=${CHANNEL}
    model: models:/headcount@champion
    size: [1280, 720]
    ignore:
      - [[40, 60], [200, 60], [200, 300], [40, 300]]
    zones:
      - {name: platform 2, polygon: [[0, 300], [1280, 260], [0, 720]], threshold: 200, for_seconds: 30}
    lines:
      - {name: door, from: [640, 0], to: [640, 720]}
  - name: 02
    source: clips/hall.mp4
    zones:
#     - {name: none yet}
"""


@pytest.fixture
def read(tmp_path):
    def site_of(text, encoding="utf-8"):
        (tmp_path / "site.yaml").write_text(text, encoding, newline="")
        return Site.read(str(tmp_path / "site.yaml"))

    return site_of


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_site_reads_the_same_however_it_is_saved(read, encoding):
    cameras = read(SITE).cameras
    assert [camera.name for camera in cameras] == ["north-gate", "02"]
    assert [camera.rate(None) for camera in cameras] == [5, 1]
    assert [camera.rate(0.5) for camera in cameras] == [2, 0.5]
    file = SiteFile(cameras=cameras)
    for text in (SITE.replace("\n", "\r\n"), file.to_yaml().decode(), json.dumps(file.keys(), indent="\t")):
        assert read(text, encoding).cameras == cameras


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("cameras:", "camera:", "lists no `cameras`"),
        ("threshold", "treshold", "cameras 1 zones 1 treshold: there is no such key"),
        ("name: 02", "name: north-gate", "two cameras are named 'north-gate'"),
        ("name: 02", "name: North gate", "but for case and punctuation"),
        ("    source: clips/hall.mp4\n", "", "cameras 2 source: it is missing"),
        ("[1280, 720]", "1280x720", "cameras 1 size: it must be a list"),
        ("for_seconds: 30", "for_seconds: 30s", "for_seconds"),
        ("${GATE_PASSWORD}@gate", "Sw0rd: @gate", "not valid YAML: line 3"),
        ("source: rtsp://viewer:${GATE_PASSWORD}", "sorce: rtsp://viewer:Sw0rd", "cameras 1 source"),
    ],
)
def test_a_mistake_is_named_and_no_password_is_quoted(read, old, new, cause):
    with pytest.raises(HeadcountError, match=cause) as failure:
        read(SITE.replace(old, new, 1))
    assert "Sw0rd" not in str(failure.value)


def test_variables_reach_the_address_and_nothing_that_is_shown(read, monkeypatch):
    site = read(SITE)
    with pytest.raises(HeadcountError, match=r"camera 'north-gate': .* GATE_PASSWORD"):
        site.sources(site.cameras[0])
    monkeypatch.setenv("GATE_PASSWORD", "Sw0rd")
    monkeypatch.setenv("CHANNEL", "Sw0rd")
    (stream,) = site.sources(site.cameras[0])
    assert stream.address == "rtsp://viewer:Sw0rd@gate/main?channel=Sw0rd"
    assert "Sw0rd" not in repr((stream, site))


def test_paths_are_relative_to_the_file(read, tmp_path):
    (tmp_path / "clips").mkdir()
    (tmp_path / "clips/hall.mp4").touch()
    site = read(SITE.replace("models:/headcount@champion", "mine"))
    assert [each.address for each in site.recordings(site.cameras[1])] == [str(tmp_path / "clips/hall.mp4")]
    assert site.model(site.cameras[0]) == str(tmp_path / "mine")


@pytest.mark.parametrize(
    ("address", "written"),
    [
        ("rtsp://viewer:p@ss/w#rd@gate/main", "rtsp://viewer:${P}@gate/main"),
        ("rtsp://gate/user=admin&password=1234&channel=1", "rtsp://gate/user=admin&password=${P}&channel=1"),
        ("rtsp://a:b@gate/main?token=c", "rtsp://a:${P}@gate/main?token=${P_TOKEN}"),
        ("rtsp://a:${MINE}@gate/main", "rtsp://a:${MINE}@gate/main"),
        ("rtsp://gate:554/main", "rtsp://gate:554/main"),
    ],
)
def test_secrets_become_variables(address, written):
    assert with_secrets_as(address, "P") == written
