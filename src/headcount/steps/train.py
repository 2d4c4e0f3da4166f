"""The step that trains one stage's counter."""

import time
from dataclasses import replace
from typing import Literal

import numpy as np
import torch
from torch import nn

from headcount.counting.export import CALIBRATION_CROPS, quantize
from headcount.counting.inference import TorchEngine, choose_min_peak, load_network, save_weights
from headcount.counting.model_files import Lineage, Model, has_model, read_model, write_model
from headcount.counting.networks import build_network
from headcount.errors import HeadcountError
from headcount.labels import SURE_SCORE
from headcount.runtime.progress import log, track
from headcount.runtime.version import __version__
from headcount.steps.artifacts import PHOTOS_FILE
from headcount.steps.examples import training_examples
from headcount.steps.job import Job
from headcount.training.loop import Trainer

CHECKPOINT_FILE = "checkpoint.safetensors"
_SECONDS_BETWEEN_CHECKPOINTS = 20
# The share of the count that may be given up against phantoms. Pseudo-labels teach more of them.
_PSEUDO_LABELLED_TOLERANCE, _ANNOTATED_TOLERANCE = 0.02, 0.004


def train(job: Job, stage: int) -> str:
    """Returns the address of the model's folder."""
    folder, config = job.artifacts.model_folder(stage), job.config.training
    if has_model(folder):
        return folder.uri()
    examples = training_examples(job, stage)
    if not any((example.people.scores > SURE_SCORE).any() for example in examples):
        raise HeadcountError(
            f"nobody was found in the photos at {job.photos.source}; add photos in which people are clear"
        )
    folder.write(PHOTOS_FILE, job.photos.listing.encode())
    trainer = Trainer(_starting_network(job, stage), examples, config, seed=(job.config.seed, stage))
    if folder.exists(CHECKPOINT_FILE):
        trainer.resume(folder.read(CHECKPOINT_FILE))
        log.info("Stage %d: continuing from step %d of %d", stage, trainer.step, trainer.steps)
    saved = time.monotonic()
    for _, batch in zip(
        track(range(trainer.step, trainer.steps), f"Stage {stage}: training"), trainer.batches(), strict=True
    ):
        trainer.advance(batch)
        if trainer.step == 1 or time.monotonic() - saved > _SECONDS_BETWEEN_CHECKPOINTS:
            folder.write(CHECKPOINT_FILE, trainer.checkpoint())
            saved = time.monotonic()
    lineage = Lineage(
        headcount=__version__,
        stage=stage,
        init=job.request.init,
        supervision=_supervision(job),
        data_digest=job.photos.digest,
        photos=len(examples),
        people=sum(len(example.people) for example in examples),
        trusted_people=sum(len(example.trusted_heads()) for example in examples),
        config=job.config.model_dump(exclude={"stages"}),
        curves=trainer.curves,
    )
    # Annotated photos are hardly shrunk in training, and points teach no true size to choose a scale by.
    mostly_annotated = 2 * sum(bool(photo.annotation) for photo in job.photos.training) > len(examples)
    weights = save_weights(trainer.network)
    model = Model(config.network, config.backbone, weights, lineage, several_scales=not mostly_annotated)
    crops = trainer.sample_photos(CALIBRATION_CROPS)
    engine = TorchEngine(model, "fastest")
    maps = np.concatenate([engine(crop[None]) for crop in crops])
    tolerance = _ANNOTATED_TOLERANCE if mostly_annotated else _PSEUDO_LABELLED_TOLERANCE
    model = replace(model, min_peak=choose_min_peak(maps, tolerance))
    if config.int8:
        log.info("Stage %d: converting the counter to int8", stage)
        model = replace(model, quantized=quantize(model, crops))
    write_model(folder, model)
    folder.delete(CHECKPOINT_FILE)
    return folder.uri()


def _supervision(job: Job) -> Literal["none", "supervised"]:
    inherited = (
        job.init_digest and read_model(job.artifacts.model_folder(0)).lineage.supervision == "supervised"
    )
    return "supervised" if inherited or any(photo.annotation for photo in job.photos.training) else "none"


def _starting_network(job: Job, stage: int) -> nn.Module:
    config = job.config.training
    parent = job.parent_stage(stage)
    if parent or job.init_digest:
        return load_network(read_model(job.artifacts.model_folder(parent)))
    with torch.random.fork_rng(devices=[]):
        torch.default_generator.manual_seed(job.config.seed)
        return build_network(config.network, config.backbone, pretrained=True)
