import io
import json
import os
import shutil
import sys
from contextlib import redirect_stderr, redirect_stdout
from dataclasses import dataclass
from pathlib import Path
from types import SimpleNamespace
from unittest import mock

import numpy as np
import pytest
import torch
from hypothesis import settings
from PIL import Image
from playwright.sync_api import sync_playwright
from scipy.io import savemat

import headcount
from headcount import Counter
from headcount.cli import main
from headcount.datasets import read_dataset
from headcount.geometry import resize
from headcount.media.video import sample_video
from tests.support import TINY, Result, unavailable, write_video

settings.register_profile("quick", derandomize=True, max_examples=40, deadline=None, database=None)
settings.load_profile("quick")

# Photo number and top-left corner, among Part B's train photos.
CROPS = [(1, 330, 180), (2, 300, 150), (4, 350, 200), (5, 300, 200)]
CROP_SIZE = np.array([320, 256])


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """A file's tests share a worker, and so do all tests that need the finished run."""
    for item in items:
        group = "finished" if "finished" in item.fixturenames else item.path.stem
        item.add_marker(pytest.mark.xdist_group(group))


@pytest.fixture(scope="session", autouse=True)
def isolated_environment(tmp_path_factory):
    """No test reaches a developer's own store, registry, cluster or credentials."""
    scratch = tmp_path_factory.mktemp("environment")
    with pytest.MonkeyPatch.context() as patch:
        for name in list(os.environ):
            if name.startswith(
                ("AWS_", "MLFLOW_TRACKING", "KFP_", "HEADCOUNT_STORE", "HEADCOUNT_MLFLOW", "MAKE")
            ):
                patch.delenv(name)
        patch.setenv("HEADCOUNT_HOME", str(scratch / "home"))
        patch.setenv("AWS_ENDPOINT_URL", "http://127.0.0.1:1")
        patch.setenv("AWS_EC2_METADATA_DISABLED", "true")
        for name in ("AWS_SHARED_CREDENTIALS_FILE", "KUBECONFIG"):
            patch.setenv(name, str(scratch / "absent"))
        yield


@pytest.fixture(scope="session")
def cli():
    """Runs the command in this process, which spares importing torch again."""

    def invoke(*arguments):
        out, err = io.StringIO(), io.StringIO()
        with (
            mock.patch.object(sys, "argv", ["headcount", *map(str, arguments)]),
            redirect_stdout(out),
            redirect_stderr(err),
            pytest.raises(SystemExit) as stop,
        ):
            main()
        return Result(stop.value.code or 0, out.getvalue(), err.getvalue())

    return invoke


@pytest.fixture(scope="session")
def data():
    if not os.environ.get("HEADCOUNT_DATA"):
        unavailable("needs real photos: set HEADCOUNT_DATA to a folder that holds ShanghaiTech")
    return Path(os.environ["HEADCOUNT_DATA"]).absolute()


@pytest.fixture(scope="session")
def crops(data, tmp_path_factory):
    """A few crops of real photos, with their annotations, in ShanghaiTech's layout."""
    root = tmp_path_factory.mktemp("crops")
    (root / "images").mkdir()
    (root / "ground-truth").mkdir()
    dataset = read_dataset(str(data / "ShanghaiTech/part_B/train_data"))
    for number, *corner in CROPS:
        name = f"images/IMG_{number}.jpg"
        Image.open(dataset.store.uri(name)).crop((*corner, *(corner + CROP_SIZE).tolist())).save(
            root / name, quality=95
        )
        heads = dataset.annotations[name].points - corner
        heads = heads[((heads >= 0) & (heads < CROP_SIZE)).all(axis=1)]
        savemat(root / f"ground-truth/GT_IMG_{number}.mat", {"image_info": {"location": heads}})
    return root


@pytest.fixture(scope="session")
def tiny_config(tmp_path_factory):
    path = tmp_path_factory.mktemp("config") / "tiny.json"
    path.write_text(json.dumps(TINY))
    return path


@dataclass
class FinishedRun:
    home: Path
    summary: dict

    @property
    def model(self):
        return self.summary["model"]


@pytest.fixture(scope="session")
def finished(cli, crops, tiny_config, tmp_path_factory):
    """All three stages on the real models, with the annotations beside the photos and --eval given."""
    home = tmp_path_factory.mktemp("finished") / "a home, 100% é?"
    result = cli("run", crops, "--eval", crops, "--config", tiny_config, "--home", home, "--json")
    return FinishedRun(home, result.json())


@pytest.fixture
def labelled_home(finished, tmp_path):
    """A new home, with no registry, in which `TINY`'s labels of the crops are made already."""
    for folder in ("masks", "heads"):
        shutil.copytree(finished.home / "artifacts" / folder, tmp_path / "home/artifacts" / folder)
    return tmp_path / "home"


@pytest.fixture(scope="session")
def starter():
    return Counter.load()


@pytest.fixture(scope="session")
def scene(data, tmp_path_factory):
    """A photo of 320 x 256 pixels, full of people."""
    path = tmp_path_factory.mktemp("scene") / "scene.jpg"
    photo = Image.open(data / "ShanghaiTech/part_A/train_data/images/IMG_206.jpg")
    photo.crop((200, photo.height - 356, 520, photo.height - 100)).save(path, quality=95)
    return path


@pytest.fixture(scope="session")
def still(scene):
    return np.asarray(Image.open(scene))


@pytest.fixture(scope="session")
def clip(still, tmp_path_factory):
    """A second of darkness, then a second of a crowd."""
    return write_video(tmp_path_factory.mktemp("clip") / "clip.mp4", [0 * still] * 10 + [still] * 10)


@pytest.fixture(scope="session")
def zones(tmp_path_factory):
    """The two halves of a crop."""
    left = {"polygon": [[0, 0], [160, 0], [160, 256], [0, 256]], "area_m2": 10, "threshold": 1}
    right = {"polygon": [[160, 0], [320, 0], [320, 256], [160, 256]]}
    path = tmp_path_factory.mktemp("zones") / "zones.json"
    path.write_text(json.dumps([{"name": "=left<b>", **left}, {"name": "right", **right}]))
    return path


@pytest.fixture(scope="module")
def browser():
    program = (
        shutil.which("chromium") or shutil.which("google-chrome") or unavailable("needs Chromium on PATH")
    )
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program)


@pytest.fixture
def visit(browser):
    """Opens a report on a phone's screen, and checks that it is whole and fetches nothing."""

    def open_report(path):
        page, requests = browser.new_page(viewport={"width": 390, "height": 800}, offline=True), []
        page.on("request", lambda request: requests.append(request.url))
        page.goto(path.as_uri())
        assert requests == [path.as_uri()]
        assert page.evaluate("[...document.images].every(image => image.naturalWidth > 0)")
        assert page.evaluate("document.documentElement.scrollWidth") <= 390
        return page

    return open_report


@pytest.fixture(scope="session")
def pets(data):
    """Ten seconds of a fixed camera, at ten frames a second and cut down to where people walk."""
    frames = sample_video(data / "PETS2009/S2L1.avi", "PETS", 10, duration=10)
    return [resize(pixels[96:384, 256:], 384, 216) for _, pixels in frames]


@pytest.fixture(scope="session")
def calibrated(data, tmp_path_factory):
    """The starter, calibrated by a CSV of every eighth frame of the mall."""
    counts, home = tmp_path_factory.mktemp("counts"), tmp_path_factory.mktemp("calibrated")
    dataset, rows = read_dataset(str(data / "Mall")), ["file,count"]
    for name, truth in list(dataset.annotations.items())[::8]:
        rows.append(f"{Path(shutil.copy(dataset.store.uri(name), counts)).name},{truth.count}")
    (counts / "counts.csv").write_text("\n".join(rows))
    return SimpleNamespace(**headcount.calibrate(counts, home=home).to_json(), counts=counts, home=home)


@pytest.fixture
def two_cores(monkeypatch):
    """A machine with two cores and no GPU, whatever this one has."""
    threads = torch.get_num_threads()
    torch.set_num_threads(2)
    monkeypatch.setattr(torch.cuda, "is_available", lambda: False)
    yield
    torch.set_num_threads(threads)
