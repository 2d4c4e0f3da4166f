"""`headcount run`, with the real models on crops of real photos."""

import json
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import torch
from PIL import Image
from skimage import data as textures

import headcount
from benchmarks.scenes import read_photos
from headcount import Counter
from headcount.evaluation.metrics import count_matches
from headcount.registry.client import Registry
from headcount.runtime.device import best_device, fastest_dtype
from headcount.steps.label import reprompt
from headcount.steps.photo_set import Shard
from headcount.steps.prepare import prepare
from headcount.steps.request import RunRequest
from headcount.storage.workspace import Workspace
from tests.support import TINY, command, wait_until

TWO_STEPS = {"training": {"steps": 2, "batch": 2, "int8": False}}
cpu_only = pytest.mark.skipif(torch.cuda.is_available(), reason="only the CPU repeats its results exactly")


def weights(model):
    return Path(model, "model.safetensors").read_bytes()


def test_three_stages_are_trained_scored_and_registered(finished, crops):
    stages = finished.summary["stages"]
    assert [stage["labelled"] for stage in stages] == [4, 3, 3]
    assert len(finished.summary["held_out"]) == 1
    assert len({weights(stage["model"]) for stage in stages}) == 3
    counter = Counter.load(finished.model)
    pairs = [(counter(photo.file).points, photo.heads) for photo in read_photos(crops)]
    # Within half of these large heads: after so few steps, a match within 8 px is luck.
    found = sum(count_matches(points, heads, 16) for points, heads in pairs)
    assert 2 * found / sum(len(points) + len(heads) for points, heads in pairs) > 0.5
    assert stages[-1]["evaluation"]["mae"] < 3
    assert (finished.summary["failures"], list(finished.summary["baselines"])) == ([], ["starter"])
    client = Registry.open(Workspace.locate(finished.home)).client
    assert int(client.get_model_version_by_alias("headcount", "challenger").version) == 3
    for number, stage in enumerate(stages, start=1):
        version = client.get_model_version("headcount", number)
        run = client.get_run(version.run_id)
        assert version.tags["stage"] == str(number)
        assert run.info.status == "FINISHED"
        assert run.data.params["training.steps"] == str(TINY["training"]["steps"])
        assert run.data.tags["data_digest"] == version.tags["data_digest"]
        assert run.data.metrics["mae"] == stage["evaluation"]["mae"]
        assert 0 < run.data.metrics["zoom_agreement"] <= 1
        assert len(client.get_metric_history(run.info.run_id, "train/loss")) > 10
        assert len(client.list_artifacts(run.info.run_id, "samples")) == 1
    assert not list(finished.home.rglob("*.pkl"))
    assert not list(finished.home.rglob("starter")), "its terms must not come with a user's model"


@cpu_only
def test_a_run_without_annotations_killed_twice_gives_the_same_weights(
    cli, crops, finished, tiny_config, tmp_path
):
    """A fresh home, no annotations and no --eval; `finished` had both, and ran in one go."""
    photos, home = shutil.copytree(crops / "images", tmp_path / "photos"), tmp_path / "home"
    arguments = "run", photos, "--config", tiny_config, "--home", home, "--stages", 1, "--json"
    for milestone in ("masks/*/*.npz", "models/*/checkpoint.safetensors"):
        with subprocess.Popen(command(*arguments)) as process:
            try:
                wait_until(lambda: list(home.glob(f"artifacts/{milestone}")), milestone)  # noqa: B023
            finally:
                process.kill()
        if milestone.startswith("masks"):
            early = {path: path.stat().st_mtime_ns for path in home.glob(f"artifacts/{milestone}")}
            assert len(early) < 4
    result = cli(*arguments)
    assert "Stage 1: continuing from step" in result.err
    assert {path: path.stat().st_mtime_ns for path in early} == early
    (ours,), theirs = result.json()["stages"], finished.summary["stages"][0]
    assert ours["evaluation"] is None
    assert weights(ours["model"]) == weights(theirs["model"])
    job = prepare(RunRequest(str(photos), overrides=json.dumps(TINY)), Workspace.locate(home))
    assert reprompt(job, 2, Shard()) == 3
    for photo in job.photos.training:
        name = Path("artifacts", job.artifacts.labels_name("masks", 2, photo))
        np.testing.assert_equal(dict(np.load(home / name)), dict(np.load(finished.home / name)))


def test_a_second_run_redoes_nothing_and_ends_with_a_table_and_a_command(
    cli, crops, finished, tiny_config, tmp_path
):
    photos = shutil.copytree(crops / "images", tmp_path / "photos")
    (photos / "IMG_2.jpg").rename(photos / ("caf\udce9.jpg" if sys.platform == "linux" else "café.jpg"))
    (photos / "broken.jpg").write_bytes(b"not a photo")
    before = {path: path.stat().st_mtime_ns for path in finished.home.glob("artifacts/*/*/*")}
    result = cli("run", photos, "--config", tiny_config, "--home", finished.home)
    assert {path: path.stat().st_mtime_ns for path in finished.home.glob("artifacts/*/*/*")} == before
    assert "broken.jpg" in result.err
    assert "1 unreadable and skipped" in result.out
    assert [line.split()[0] for line in result.out.splitlines()[2:5]] == ["1", "2", "3"]
    assert "models:/headcount/3" in result.out
    assert f"headcount count PHOTO --model '{finished.model}'" in result.out


def test_a_changed_photo_is_the_only_one_labelled_again_and_init_is_in_the_lineage(
    cli, crops, finished, tmp_path
):
    photos = shutil.copytree(crops / "images", tmp_path / "photos")
    shutil.copytree(finished.home / "artifacts", tmp_path / "home/artifacts")
    Image.open(photos / "IMG_1.jpg").transpose(Image.Transpose.FLIP_LEFT_RIGHT).save(photos / "IMG_1.jpg")
    (tmp_path / "config").write_text(json.dumps(TINY | TWO_STEPS))
    options = "--config", tmp_path / "config", "--home", tmp_path / "home", "--stages", 1, "--limit", 3
    summary = cli("run", photos, *options, "--init", finished.model, "--json").json()
    assert (summary["photos"], summary["stages"][0]["labelled"]) == (3, 1)
    assert json.loads(Path(summary["model"], "model.json").read_text())["lineage"]["init"] == finished.model
    assert summary["stages"][0]["checks"]["label_f1"] > 0.15, "two steps from ImageNet could not do that"


def test_a_run_can_start_from_the_starter(cli, crops, scene, starter, tmp_path):
    (tmp_path / "config").write_text(json.dumps(TINY | {"training": {"steps": 2, "learning_rate": 1e-5}}))
    options = "--config", tmp_path / "config", "--home", tmp_path / "home", "--stages", 1, "--limit", 1
    model = cli("run", crops, *options, "--init", "starter", "--json").json()["model"]
    tuned = Counter.load(model)
    assert tuned.lineage.init == "starter"
    assert tuned(scene).count == pytest.approx(starter(scene).count, rel=0.15)
    assert Path(model, "model.int8.onnx").is_file()


def test_the_paper_preset_runs_with_its_network_and_loss(cli, crops, tmp_path):
    small = {
        "labelling": {"min_patch": 512, "prompts": 1, "int8": False},
        "training": {"backbone": "vgg16.tv_in1k", "epochs": 3, "crop": 64, "int8": False},
        "reprompting": {"max_prompts": 4},
    }
    (tmp_path / "config").write_text(json.dumps(small))
    options = "--preset", "paper", "--config", tmp_path / "config", "--home", tmp_path / "home"
    summary = cli("run", crops, *options, "--limit", 1, "--stages", 2, "--json").json()
    description = json.loads(Path(summary["model"], "model.json").read_text())
    assert description["network"] == "paper"
    assert [point["step"] for point in description["lineage"]["curves"] if "individual" in point] == [1, 2, 3]


@pytest.mark.skipif(fastest_dtype(best_device()) == torch.float32, reason="every run here is in fp32")
def test_a_processor_without_bf16_runs_the_loop_in_fp32(cli, crops, tmp_path, monkeypatch):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: False)
    monkeypatch.setattr(torch.cpu, "get_capabilities", dict)
    (tmp_path / "config").write_text(json.dumps(TINY | TWO_STEPS))
    options = "--config", tmp_path / "config", "--home", tmp_path / "home", "--stages", 2, "--limit", 1
    assert cli("run", crops, *options, "--json").json()["stages"][-1]["people"] > 5


def test_photos_of_nobody_are_refused_before_training(cli, tiny_config, tmp_path):
    for name in ("brick", "gravel", "coffee"):
        Image.fromarray(getattr(textures, name)()[:256, :320]).save(tmp_path / f"{name}.png")
    assert (
        "nobody was found"
        in cli("run", tmp_path, "--config", tiny_config, "--home", tmp_path / ".home").error()
    )
    assert not list(tmp_path.glob(".home/artifacts/models/*/*"))


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--eval", "absent"], "no annotated photos at absent"),
        (["--config", "absent.yaml"], "cannot read the config file"),
        (["--preset", "fast"], "unknown preset"),
        (["--stages", "4"], "stages cannot be 4"),
        (["--init", "absent"], "no model at"),
        (["--name", "it's"], "model_name cannot be"),
        (["--wat"], "No such option"),
    ],
)
def test_a_mistake_gives_one_line_before_any_labelling(cli, crops, tmp_path, options, message):
    result = cli("run", crops, "--home", tmp_path, *options)
    assert message in result.error()
    assert result.out == ""
    assert not list(tmp_path.rglob("*.npz"))


def test_an_empty_folder_is_refused(cli, tmp_path):
    assert "no photos or videos at" in cli("run", tmp_path).error()


def test_python_trains_labels_and_evaluates_as_the_commands_do(crops, finished, tmp_path):
    result = headcount.train(crops, config=TINY, home=finished.home, evaluation=crops)
    assert (result.model, result.registered) == (finished.model, "models:/headcount/3")
    scores = headcount.evaluate(crops, result.registered, home=finished.home)
    assert scores.to_json() == finished.summary["stages"][-1]["evaluation"]
    headcount.label(crops, tmp_path, config=TINY, home=finished.home, limit=2)
    assert len(json.loads((tmp_path / "heads.coco.json").read_text())["images"]) == 2
    with pytest.raises(headcount.HeadcountError, match="stages cannot be '2'"):
        headcount.train(crops, stages="2")


def test_a_lean_run_continues_by_its_cache_and_passes_its_network_on(cli, crops, labelled_home, tmp_path):
    (tmp_path / "config").write_text(json.dumps(TINY | TWO_STEPS))
    run = "run", crops, "--config", tmp_path / "config", "--home", labelled_home, "--stages", 1, "--json"
    first, again = (cli(*run, "--preset=lean").json()["model"] for _ in range(2))
    assert first == again
    child = cli(*run, "--init", first).json()["model"]
    assert json.loads(Path(child, "model.json").read_text())["network"] == "lean"
    assert "another architecture" in cli(*run, "--preset=paper", "--init", first).error()
