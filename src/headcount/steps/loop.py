"""The whole loop, in one process."""

import time
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from headcount.registry.client import Registry
from headcount.runtime.progress import log
from headcount.steps.evaluate import StageReport, evaluate
from headcount.steps.job import Job
from headcount.steps.label import label, reprompt
from headcount.steps.localize import localize
from headcount.steps.photo_set import Shard
from headcount.steps.prepare import prepare
from headcount.steps.register import Registration, register
from headcount.steps.request import RunRequest
from headcount.steps.train import train
from headcount.storage.workspace import Workspace


@dataclass(frozen=True)
class StageResult:
    report: StageReport
    registration: Registration
    labelled: int
    """Photos labelled by this call, as opposed to found in the store."""
    seconds: dict[str, float]

    def to_json(self) -> dict[str, Any]:
        return self.report.to_json() | {
            "registered": self.registration.uri,
            "labelled": self.labelled,
            "seconds": self.seconds,
        }


@dataclass(frozen=True)
class RunResult:
    job: Job
    stages: list[StageResult]

    @property
    def model(self) -> str:
        """The last stage's folder, which `Counter.load` takes."""
        return self.stages[-1].report.model

    @property
    def registered(self) -> str:
        return self.stages[-1].registration.uri

    @property
    def failures(self) -> list[str]:
        """Why the model did not become the challenger; empty if it did."""
        return self.stages[-1].report.checks.failures

    def to_json(self) -> dict[str, Any]:
        photos = self.job.photos
        return {
            "model": self.model,
            "registered": self.registered,
            "failures": self.failures,
            "photos": len(photos.every),
            "held_out": [photo.name for photo in photos.held_out],
            "skipped": photos.skipped,
            "stages": [stage.to_json() for stage in self.stages],
            "baselines": {name: each.to_json() for name, each in self.stages[-1].report.baselines.items()},
        }


def run_loop(request: RunRequest, workspace: Workspace) -> RunResult:
    job, registry = prepare(request, workspace), Registry.open(workspace)
    return RunResult(job, [_run_stage(job, stage, registry) for stage in range(1, job.config.stages + 1)])


def _run_stage(job: Job, stage: int, registry: Registry) -> StageResult:
    seconds = {}

    def timed[Result](step: Callable[..., Result], *arguments: object) -> Result:
        started = time.monotonic()
        result = step(job, *arguments)
        seconds[step.__name__] = round(time.monotonic() - started, 1)
        log.info("Stage %d: %s took %.0f s", stage, step.__name__, seconds[step.__name__])
        return result

    labelled = timed(label, Shard()) if stage == 1 else timed(reprompt, stage, Shard())
    timed(localize, stage)
    timed(train, stage)
    report = timed(evaluate, stage)
    registration = timed(register, report, registry)
    if stage < job.config.stages and not report.checks.failures:
        log.info(
            "Stage %d passes its checks. While the run goes on, you can count with %s",
            stage,
            registration.uri,
        )
    return StageResult(report, registration, labelled, seconds)
