"""The step that measures one stage."""

from typing import Any

import numpy as np
from pydantic import BaseModel, ConfigDict

from headcount.counting.counter import PixelCounter
from headcount.counting.model_files import read_model, read_starter
from headcount.evaluation.checks import Checks, label_free_checks
from headcount.evaluation.scoring import Scores, score_dataset
from headcount.geometry import Pixels
from headcount.labels import Labels
from headcount.rendering.overlays import blur_heads, draw_crowd, draw_labels
from headcount.rendering.page import thumbnail
from headcount.steps.examples import checking_examples
from headcount.steps.job import Job

_SAMPLE_WIDTH = 1600


class Assessment(BaseModel):
    checks: Checks
    evaluation: Scores | None

    def figures(self) -> dict[str, float]:
        """Every number, under a flat name."""
        figures = self.checks.figures()
        for band, metrics in self.evaluation.by_band().items() if self.evaluation else ():
            prefix = "" if band == "all" else f"{band}_density_"
            figures |= {prefix + name: value for name, value in metrics.items()}
        return figures

    def to_json(self) -> dict[str, Any]:
        return {
            "checks": self.checks.model_dump(),
            "evaluation": self.evaluation and self.evaluation.to_json(),
        }


class StageReport(Assessment):
    model_config = ConfigDict(ser_json_bytes="base64", val_json_bytes="base64")

    stage: int
    model: str
    people: int
    trusted_people: int
    baselines: dict[str, Assessment]
    """For a run's last stage: `starter`, and `init` if it began from another model."""
    samples: dict[str, bytes]
    """By photo name, a JPEG of its pseudo-labels beside the prediction, with heads blurred."""

    def figures(self) -> dict[str, float]:
        return {"people": self.people, "trusted_people": self.trusted_people} | super().figures()

    def to_json(self) -> dict[str, Any]:
        return self.model_dump(include={"stage", "model", "people", "trusted_people"}) | super().to_json()


def evaluate(job: Job, stage: int) -> StageReport:
    folder, request = job.artifacts.model_folder(stage), job.request
    counter, starter = PixelCounter(read_model(folder)), PixelCounter(read_starter())
    examples = checking_examples(job)

    def assess(each: PixelCounter) -> Assessment:
        scores = score_dataset(each, request.evaluation, request.fold) if request.evaluation else None
        return Assessment(checks=label_free_checks(each, examples, starter), evaluation=scores)

    baselines = {}
    if stage == job.config.stages:
        baselines["starter"] = assess(starter)
        if request.init not in ("imagenet", "starter"):
            baselines["init"] = assess(PixelCounter(read_model(job.artifacts.model_folder(0))))
    return StageReport(
        **dict(assess(counter)),
        stage=stage,
        model=folder.uri(),
        people=counter.lineage.people,
        trusted_people=counter.lineage.trusted_people,
        baselines=baselines,
        samples={
            photo.name: _sample(
                job.photos.read(photo), job.artifacts.read_labels("heads", stage, photo), counter, starter
            )
            for photo in job.photos.samples(job.config.samples)
        },
    )


def _sample(pixels: Pixels, labels: Labels, counter: PixelCounter, starter: PixelCounter) -> bytes:
    crowd = counter.look(pixels)
    heads = labels.people.heads, crowd.possible_heads, starter.look(pixels).possible_heads
    pixels = blur_heads(pixels, np.vstack(heads))
    return thumbnail(np.hstack([draw_labels(pixels, labels), draw_crowd(pixels, crowd)]), _SAMPLE_WIDTH)
