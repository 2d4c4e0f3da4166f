"""Teaches a lean model, from no annotation: `python -m scripts.starter TEACHER STUDENT DATA OUT`"""

import argparse
import shutil
import tempfile
from dataclasses import replace
from pathlib import Path

import numpy as np
from torch import nn

from benchmarks.scenes import split_nobody
from headcount.config import build_config
from headcount.counting.export import CALIBRATION_CROPS, quantize
from headcount.counting.inference import load_network, save_weights
from headcount.counting.model_files import Lineage, Model, read_model, write_model
from headcount.counting.networks import Maps
from headcount.geometry import Pixels, map_shape
from headcount.labels import People
from headcount.media.photos import decode_photo
from headcount.runtime.progress import track
from headcount.runtime.version import __version__
from headcount.steps.label import label
from headcount.steps.localize import localize
from headcount.steps.photo_set import Shard
from headcount.steps.prepare import prepare_labelling
from headcount.steps.request import RunRequest
from headcount.storage.store import open_store
from headcount.storage.workspace import Workspace
from headcount.training.examples import Example, keep_on_disk
from headcount.training.loop import Trainer
from scripts.starter.lessons import Lessons

_PHOTOS = {"A": 200, "B": 145}
_TRAINING = {"learning_rate": 7e-4, "weight_decay": 0.04, "empty_share": 0.35}
_CROWDED = 20
_MIN_PEAK = 0.2


def labelled_crowds(data: Path) -> list[Example]:
    with tempfile.TemporaryDirectory() as folder:
        for part, count in _PHOTOS.items():
            for number in range(1, count + 1):
                photo = data / f"ShanghaiTech/part_{part}/train_data/images/IMG_{number}.jpg"
                shutil.copy(photo, f"{folder}/{part}{number}.jpg")
        job = prepare_labelling(RunRequest(folder, overrides="{holdout: 0}"), Workspace.locate(None))
        label(job, Shard())
        localize(job, 1)
        return keep_on_disk(
            _example(job.photos.read(photo), job.artifacts.read_labels("heads", 1, photo).people)
            for photo in job.photos.training
        )


def photos_of_nobody(data: Path) -> list[Example]:
    paths, _ = split_nobody(data)
    return keep_on_disk(
        _example(decode_photo(path.read_bytes(), str(path)), People.empty()) for path in paths
    )


def _example(photo: Pixels, people: People) -> Example:
    return Example(photo, people, np.ones(map_shape(*photo.shape[:2]), bool))


def _favour_sparse_crops(_: nn.Module, __: object, maps: Maps) -> None:
    """The loss is a sum over people, so a few packed crops would otherwise decide every step."""
    weights = (1 + maps.density.detach().sum((1, 2)) / _CROWDED).rsqrt()
    for each in maps[:3]:
        each.register_hook(lambda gradient: (gradient.movedim(0, -1) * weights).movedim(-1, 0))


def taught(student: Model, teacher: Model, data: Path, steps: int) -> Model:
    settings = build_config("lean", {"training": _TRAINING | {"steps": steps}})
    stage, crowds = student.lineage.stage + 1, labelled_crowds(data)
    random = np.random.default_rng([0, stage])
    lessons = Lessons(crowds, photos_of_nobody(data), teacher, settings.training)
    network = load_network(student).requires_grad_()  # So long a run can improve on the first layer too.
    network.register_forward_hook(_favour_sparse_crops)
    trainer = Trainer(network, crowds, settings.training, [0, stage])
    batches = lessons.batches(lambda: replace(student, weights=save_weights(network), quantized=None), random)
    for _ in track(range(steps), "Training"):
        trainer.advance(next(batches))
    lineage = Lineage(
        headcount=__version__,
        stage=stage,
        init=student.lineage.init,
        photos=len(crowds),
        people=sum(len(example.people) for example in crowds),
        config=settings.model_dump(exclude={"stages"}),
        curves=trainer.curves,
    )
    model = Model(student.network, student.backbone, save_weights(network), lineage, _MIN_PEAK)
    return replace(model, quantized=quantize(model, trainer.sample_photos(CALIBRATION_CROPS)))


def main() -> None:
    parser = argparse.ArgumentParser()
    for name in ("teacher", "student", "data", "out"):
        parser.add_argument(name)
    parser.add_argument("--steps", type=int, default=4400)
    arguments = parser.parse_args()
    teacher, student = (read_model(open_store(each)) for each in (arguments.teacher, arguments.student))
    write_model(open_store(arguments.out), taught(student, teacher, Path(arguments.data), arguments.steps))


if __name__ == "__main__":
    main()
