"""docs/first-site.md, command by command, with a real browser and real RTSP streams."""

import csv
import json
import re
import shlex
from pathlib import Path

import numpy as np
import yaml
from PIL import Image

from headcount.datasets import read_dataset
from headcount.media.photos import read_photo
from tests.platform.cameras import PASSWORD, Cameras
from tests.platform.watching import Receiver, Watch
from tests.support import ROOT, TINY, draw, write_video

WINDOW = [(0.6, 0.05), (0.95, 0.05), (0.95, 0.4), (0.6, 0.4)]
FLOOR = [(0, 0), (1, 0), (1, 1), (0, 1)]


def footage(folder, left, top):
    """Frames of 320 x 240 from one fixed camera, and the heads in each."""
    dataset = read_dataset(str(folder))
    names = list(dataset.annotations)[:24]
    frames = [
        np.ascontiguousarray(read_photo(dataset.store, name)[top : top + 240, left : left + 320])
        for name in names
    ]
    heads = [(dataset.annotations[name].points - (left, top)) / (320, 240) for name in names]
    return frames, [each[((each >= 0) & (each < 1)).all(axis=1)] for each in heads]


def count_by_the_annotations(table, scenes):
    rows = list(csv.DictReader(table.read_text("utf-8-sig").splitlines()))
    for row in rows:
        picture, camera = (
            np.asarray(Image.open(table.parent / row["file"]), int),
            Path(row["file"]).parent.name,
        )
        frames, heads = scenes[camera]
        seen = heads[np.argmin([np.abs(picture - frame).mean() for frame in frames])]
        row["count"] = len(seen) - ((seen > WINDOW[0]) & (seen < WINDOW[2])).all(axis=1).sum() * (
            camera == "gate"
        )
    table.write_text("file;count\r\n" + "".join(f"{row['file']};{row['count']}\r\n" for row in rows))
    return len(rows)


def test_from_two_recordings_to_a_live_alert(cli, data, browser, tmp_path, monkeypatch):
    page_text = (ROOT / "docs/first-site.md").read_text()
    site, run, calibrate, promote, watch = (
        shlex.split(line) for line in re.findall("^headcount (.*)", page_text, re.M)
    )
    scenes = {"gate": footage(data / "Mall", 200, 60), "hall": footage(data / "lecture", 300, 150)}
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("HEADCOUNT_HOME", str(tmp_path / "home"))
    for name, (frames, _) in scenes.items():
        write_video(f"{name}.mp4", frames, rate=1)

    assert cli(*site).status == 0
    page = browser.new_page(offline=True)
    page.goto((tmp_path / "station/site.html").as_uri())
    draw(page, "gate", "Ignore", WINDOW)
    draw(page, "gate", "Zone", FLOOR)
    draw(page, "hall", "Line", [(0.5, 0), (0.5, 1)])
    page.get_by_label("Alert over").fill("3")
    page.get_by_label("for seconds").fill("2")
    with page.expect_download() as saving:
        page.get_by_role("button", name="Save site.yaml").click()
    saving.value.save_as("station/site.yaml")

    # A few steps from the starter stand in for an hour's training.
    training = TINY["training"] | {"steps": 4, "learning_rate": 1e-5, "int8": False}
    Path("brief.json").write_text(json.dumps(TINY | {"training": training}))
    trained = cli(*run, "--config=brief.json", "--init=starter", "--stages=1", "--frames=8", "--json").json()
    assert (trained["photos"], len(trained["held_out"]), trained["failures"]) == (8, 2, [])
    assert re.findall(r"<figcaption>Stage 1: frames/(\w+)/", Path("run.html").read_text()) == ["gate", "hall"]

    assert count_by_the_annotations(Path("station/to-count/counts.csv"), scenes) == 10
    assert cli(*calibrate, "--json").json()["registered"] == "models:/headcount/2"
    assert "Version 2 of headcount is now the champion" in cli(*promote, "--yes").out

    with Cameras(tmp_path) as cameras, Receiver() as receiver:
        file = yaml.safe_load(Path("station/site.yaml").read_text())
        for camera in file["cameras"]:
            cameras.add(name := camera["name"], scenes[name][0])
            camera["recordings"], camera["source"] = (
                camera["source"],
                cameras.address(name, "${GATE_PASSWORD}"),
            )
        Path("station/site.yaml").write_text(yaml.safe_dump(file))
        monkeypatch.setenv("GATE_PASSWORD", PASSWORD)
        watch[watch.index("--webhook") + 1] = receiver.address
        with Watch(*watch, "--interval=0.5") as watching:
            alert = watching.find(event="alert", camera="gate", zone="zone 1", limit=3)
            reading = watching.next(camera="hall", status="ok", model="models:/headcount/2")
            assert reading["low"] < reading["count"] < reading["high"]
            assert reading["lines"].keys() == {"line 1"}
            assert cli(*promote, "--version=1", "--yes").status == 0
            assert "low" not in watching.find(camera="gate", model="models:/headcount/1", alerts=["zone 1"])
    assert receiver.events == [alert]
    assert 'id="alerts"' in Path("today.html").read_text()

    assert "registered versions: 2" in cli("forget", "gate.mp4", "--models", "--yes").out
