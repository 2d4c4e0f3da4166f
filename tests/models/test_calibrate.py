"""Calibrating the starter on ten frames of a real camera."""

import json

import mlflow.pyfunc
import numpy as np
import onnxruntime
import pandas as pd
import pytest
from PIL import Image

import headcount
from benchmarks.scoreboard import calibrations
from headcount import Counter
from headcount.registry.client import Registry
from headcount.storage.workspace import Workspace


@pytest.fixture(scope="module")
def photo(data):
    return next((data / "Mall").rglob("*11.jpg"))


def test_the_interval_of_ten_frames_covers_nine_in_ten_of_the_others(calibrated, data):
    scores = headcount.evaluate(data / "Mall", calibrated.model)
    _, coverage, _ = calibrations(
        np.array([(each.true, each.count / calibrated.factor) for each in scores.photos])
    )
    assert 0.86 <= coverage <= 0.95
    interval = Counter.load(calibrated.model).calibration.interval
    inside = [interval(each.count)[0] <= each.true <= interval(each.count)[1] for each in scores.photos]
    assert scores.coverage == pytest.approx(np.mean(inside), abs=0.02)


def test_every_interface_gives_the_corrected_count(cli, calibrated, starter, photo, tmp_path):
    options = "--model", "models:/headcount@challenger", "--home", calibrated.home
    record, crowd = cli("count", photo, *options, "--json").json(), Counter.load(calibrated.model)(photo)
    assert record["count"] == pytest.approx(calibrated.factor * starter(photo).count, abs=0.01)
    assert record["low"] == crowd.low < crowd.count < crowd.high == record["high"]
    assert cli("count", photo, *options, "--csv").out.startswith("source,count,low,high,status")
    assert f"({crowd.low:.0f} to {crowd.high:.0f})" in cli("count", photo, *options).out
    assert cli("export", calibrated.model, "--onnx", tmp_path / "m.onnx").status == 0
    (exported,) = onnxruntime.InferenceSession(tmp_path / "m.onnx").run(
        ["count"], {"photos": np.asarray(Image.open(photo))[None]}
    )
    assert exported[0] == pytest.approx(
        Counter.load(calibrated.model, precision="fp32")(photo).count, rel=0.01
    )
    source = (
        Registry.open(Workspace.locate(calibrated.home)).client.get_model_version("headcount", "1").source
    )
    assert (
        mlflow.pyfunc.load_model(source).predict(pd.DataFrame({"photo": [photo.read_bytes()]})).low[0]
        == crowd.low
    )
    dark = Counter.load(calibrated.model)(np.zeros((99, 99), np.uint8)).to_json()
    assert (dark["count"], dark["low"], dark["high"]) == (None, None, None)


def test_the_lineage_says_that_counts_were_used_and_older_releases_refuse_it(calibrated):
    version = Registry.open(Workspace.locate(calibrated.home)).client.get_model_version("headcount", "1")
    assert (version.tags["supervision"], version.tags["calibrated_from"]) == ("calibrated", "starter")
    with open(f"{calibrated.model}/model.json") as file:
        description = json.load(file)
    assert (description["format"], description["lineage"]["supervision"]) == (2, "calibrated")


def test_calibrating_again_replaces_the_factor_and_mends_no_failed_check(cli, calibrated, tmp_path):
    again = cli(
        "calibrate", calibrated.counts, "--model", calibrated.model, "--home", tmp_path, "--json"
    ).json()
    assert again["factor"] == calibrated.factor
    Registry.open(Workspace.locate(tmp_path)).client.set_model_version_tag(
        "headcount", "1", "failed_checks", "bad"
    )
    result = headcount.calibrate(calibrated.counts, again["model"], model_name="other", home=tmp_path)
    assert not result.is_challenger
    assert "failed its checks" in cli("promote", "other", "--version=1", "--yes", "--home", tmp_path).error()
