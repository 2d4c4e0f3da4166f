"""Using a trained model: the API, `count` and `evaluate`."""

import csv
import json
import os
import shutil
import subprocess
import sys

import cv2
import numpy as np
import pytest
import torch
from PIL import Image

from headcount import Counter, HeadcountError
from headcount.counting import tiling
from headcount.counting.model_files import STARTER_FOLDER
from tests.support import command


@pytest.fixture(scope="module")
def photo(crops):
    return crops / "images/IMG_2.jpg"


def test_a_crowd_is_consistent(starter, photo):
    crowd = starter(photo)
    assert crowd.count == pytest.approx(crowd.density.sum(), rel=1e-4)
    assert crowd.density.shape == (64, 80)
    assert 0 < len(crowd.points) == len(crowd.boxes) == len(crowd.scores) <= round(crowd.count)
    assert ((crowd.boxes[:, :2] <= crowd.points) & (crowd.points <= crowd.boxes[:, 2:])).all()
    assert (crowd.boxes[:, 2:] <= [320, 256]).all()


def test_every_kind_of_input_counts_the_same(starter, photo):
    image = Image.open(photo)
    inputs = str(photo), photo.read_bytes(), image, np.asarray(image), np.asarray(image.convert("RGBA"))
    assert {starter(each).count for each in inputs} == {starter(photo).count}


def test_every_reference_to_a_model_counts_the_same(finished, photo):
    refs = finished.model, "models:/headcount/3", "models:/headcount@challenger"
    (count,) = {Counter.load(ref, finished.home)(photo).count for ref in refs}
    assert count > 0


def test_a_photo_that_shows_too_little_has_a_status_and_no_count(starter, still):
    crowds = starter([still // 12, still, cv2.GaussianBlur(still, (0, 0), 6), np.full_like(still, 128)])
    assert [crowd.status for crowd in crowds] == ["dark", "ok", "blurred", "covered"]
    assert crowds.pop(1).count == starter(still).count
    for crowd in crowds:
        assert crowd.count is None
        assert (crowd.points.shape, crowd.boxes.shape, crowd.scores.shape) == ((0, 2), (0, 4), (0,))
        assert np.isnan(crowd.density).all()


def test_a_list_is_counted_in_order_and_its_bad_photo_is_named(starter, photo, still):
    crowds = starter([photo.read_bytes(), still, photo])
    assert [crowd.count for crowd in crowds] == [starter(each).count for each in (photo, still, photo)]
    assert starter([]) == []
    with pytest.raises(HeadcountError, match="photo 2: it is not a photo"):
        starter([still, b"text"])
    with pytest.raises(HeadcountError, match="NoneType"):
        starter(None)


@pytest.mark.parametrize("shape", [(1, 1), (5, 300, 3), (33, 17, 3)])
def test_a_tiny_photo_works(starter, shape):
    photo = np.random.default_rng(0).integers(0, 256, shape, np.uint8)
    for crowd in starter(photo), starter(0 * photo), starter.look(np.dstack([photo] * 3)[..., :3]):
        assert crowd.density.shape == (-(-shape[0] // 4), -(-shape[1] // 4))


@pytest.mark.parametrize(
    "array", [np.zeros((8, 8, 3)), np.zeros((3, 8, 8), np.uint8), np.zeros((0, 8, 3), np.uint8)]
)
def test_an_ambiguous_array_is_refused(starter, array):
    with pytest.raises(HeadcountError, match="pass uint8 RGB"):
        starter(array)


def test_tiles_leave_no_seams(starter, photo, monkeypatch):
    large = np.tile(np.asarray(Image.open(photo)), (3, 3, 1))[:701, :913]
    whole = starter(large)
    monkeypatch.setattr(tiling, "_TILE", 256)
    tiled = starter(large)
    assert tiled.count == pytest.approx(whole.count, rel=0.002)
    assert np.abs(tiled.density - whole.density).sum() < 0.02 * whole.count


def test_the_fastest_device_and_precision_agree_with_fp32_on_the_cpu(starter, still, monkeypatch):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: False)
    exact = Counter.load(precision="fp32")
    assert starter(still).count == pytest.approx(exact(still).count, rel=0.02)


def test_count_goes_on_past_a_broken_photo_and_overwrites_no_overlay(cli, starter, photo, tmp_path):
    for folder in ("a", "b"):
        (tmp_path / folder).mkdir()
        shutil.copy(photo, tmp_path / folder / "same.jpg")
    (tmp_path / "a/cut.jpg").write_bytes(photo.read_bytes()[:2000])
    result = cli(
        "count",
        tmp_path / "a",
        tmp_path / "b/same.jpg",
        "--json",
        "--overlay",
        tmp_path / "a",
    )
    assert "1 of 3 inputs could not be read" in result.error()
    assert "cut.jpg" in result.err
    lines = [json.loads(line) for line in result.out.splitlines()]
    assert lines == [
        {"source": str(tmp_path / folder / "same.jpg"), **starter(photo).to_json()} for folder in "ab"
    ]
    assert len(list(tmp_path.glob("a/*.overlay.jpg"))) == 2
    assert (tmp_path / "a/same.jpg").read_bytes() == photo.read_bytes()


@pytest.mark.skipif(sys.platform != "linux", reason="other systems allow no such name")
def test_a_name_from_an_old_archive_is_printed_as_it_is(photo, tmp_path):
    shutil.copy(photo, tmp_path / "caf\udce9.jpg")
    assert subprocess.check_output(command("count", tmp_path)).endswith(b"/caf\xe9.jpg\n")


def test_a_name_stays_text_in_csv(cli, starter, photo, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    shutil.copy(photo, '=1+1,"é".jpg')
    result = cli("count", '=1+1,"é".jpg', "--csv")
    assert list(csv.reader(result.out.splitlines())) == [
        ["source", "count", "status"],
        ['./=1+1,"é".jpg', f"{starter(photo).count:.2f}", "ok"],
    ]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--model", ""], "no model at"),
        (["--model", "absent"], "no model at"),
        (["--model", "models:/absent@champion"], "absent"),
    ],
)
def test_a_missing_model_is_a_clear_error(cli, photo, options, message):
    assert message in cli("count", photo, *options).error()


def test_evaluate_repeats_the_runs_figures(cli, crops, finished):
    assert (
        cli("evaluate", crops, "--model", finished.model, "--json").json()
        == finished.summary["stages"][-1]["evaluation"]
    )
    assert cli("evaluate", crops, "--model", finished.model).out.splitlines()[2].split()[:2] == ["all", "4"]


@pytest.mark.parametrize(
    ("program", "absent"),
    [
        ("import headcount.cli", "torch numpy pydantic"),
        (
            "from headcount import Counter; Counter.load(sys.argv[1])(sys.argv[2])",
            "transformers kfp mlflow minio",
        ),
        ("from headcount import Counter; Counter.load()(sys.argv[2])", "torch av pydantic scipy"),
    ],
)
def test_heavy_libraries_load_only_when_needed(photo, program, absent):
    program = f"import sys; {program}; print(*sys.modules)"
    no_driver = os.environ | {"PATH": ""}
    loaded = subprocess.check_output(
        [sys.executable, "-c", program, STARTER_FOLDER, photo], text=True, env=no_driver
    ).split()
    assert not set(absent.split()) & set(loaded)


def test_photos_counted_side_by_side_count_as_each_does_alone(starter, still):
    photos = [still, 0 * still, still[:100], still[:, ::-1], still[50:, 50:]]
    assert [crowd.to_json() for crowd in starter(photos)] == [starter(photo).to_json() for photo in photos]
