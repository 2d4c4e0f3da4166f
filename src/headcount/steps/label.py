"""The steps that make pseudo-labels, photo by photo. Each skips the photos that it has done."""

from functools import partial

import numpy as np

from headcount.counting.counter import PixelCounter
from headcount.counting.model_files import read_model
from headcount.geometry import Pixels
from headcount.labelling.adaseem import label_photos, photos_at_once
from headcount.labelling.back_ends import load_detector, load_segmenter
from headcount.labelling.reprompt import reprompt_photo
from headcount.media.feed import in_batches
from headcount.runtime.device import cores_shared
from headcount.runtime.progress import track
from headcount.runtime.workers import side_by_side
from headcount.steps.job import Job
from headcount.steps.photo_set import Photo, Shard


def label(job: Job, shard: Shard) -> int:
    """Stage 1's masks, by AdaSEEM. Returns how many photos were not done already."""
    if photos := job.artifacts.unlabelled("masks", 1, shard.select(job.photos.of_stage(1))):
        config = job.config.labelling
        detector, segmenter = load_detector(config, job.artifacts.cached), load_segmenter(config)

        def label_batch(batch: list[tuple[Photo, Pixels]]) -> None:
            randoms = [_random(job, photo, 1) for photo, _ in batch]
            labelled = label_photos([pixels for _, pixels in batch], detector, segmenter, config, randoms)
            for (photo, _), labels in zip(batch, labelled, strict=True):
                job.artifacts.write_labels("masks", 1, photo, labels)

        read = ((photo, job.photos.read(photo)) for photo in track(photos, "Labelling"))
        batches = in_batches(read, photos_at_once(), lambda each: each[1].nbytes)
        with cores_shared(len(photos)) as workers:
            side_by_side(label_batch, batches, workers)
    return len(photos)


def reprompt(job: Job, stage: int, shard: Shard) -> int:
    """A later stage's masks, from the counter before it. Returns as `label` does."""
    if photos := job.artifacts.unlabelled("masks", stage, shard.select(job.photos.of_stage(stage))):
        counter = PixelCounter(read_model(job.artifacts.model_folder(stage - 1)))
        # For recall: their masks, not their distance, will tell which peaks are the same person.
        every_peak = partial(counter.look, separation=0)
        segmenter = load_segmenter(job.config.labelling)

        def reprompt_one(photo: Photo) -> None:
            labels = reprompt_photo(
                job.photos.read(photo),
                job.artifacts.read_labels("heads", stage - 1, photo),
                every_peak,
                segmenter,
                job.config,
                stage,
                _random(job, photo, stage),
            )
            job.artifacts.write_labels("masks", stage, photo, labels)

        with cores_shared(len(photos)) as workers:
            side_by_side(reprompt_one, track(photos, f"Stage {stage}: re-prompting"), workers)
    return len(photos)


def _random(job: Job, photo: Photo, stage: int) -> np.random.Generator:
    """Seeded by the photo's content, so that its labels do not depend on its batch or shard."""
    return np.random.default_rng([job.config.seed, stage, int(photo.digest, 16)])
