"""The step that records a stage as an MLflow run and a model version."""

import tempfile
import time
from pathlib import Path

from mlflow.entities import Metric, Param
from pydantic import BaseModel

from headcount.config import flatten
from headcount.counting.model_files import Model, read_model
from headcount.registry.client import (
    CHALLENGER,
    FAILED_CHECKS_TAG,
    LAST_STAGE_TAG,
    MODEL_FOLDER,
    SAMPLES_FOLDER,
    Registry,
)
from headcount.registry.versions import find_run, log_model, version_of
from headcount.runtime.progress import log
from headcount.steps.artifacts import PHOTOS_FILE
from headcount.steps.evaluate import StageReport
from headcount.steps.job import Job


class Registration(BaseModel):
    version: int
    uri: str
    run_id: str
    run_link: str | None


def register(job: Job, report: StageReport, registry: Registry) -> Registration:
    """Safe to repeat: the model's key finds the run and the version that an earlier try made."""
    client, stage = registry.client, report.stage
    model = read_model(job.artifacts.model_folder(stage))
    tags = {
        "stage": str(stage),
        "model_key": job.artifacts.keys["model", stage],
        "parent_key": job.artifacts.keys["model", job.parent_stage(stage)],
        "data_digest": job.photos.digest,
        "photos": job.photos.source,
        "init": job.request.init,
        "supervision": model.lineage.supervision,
    }
    with registry.errors():
        run = find_run(registry, job.request.model_name, f"stage-{stage}", tags)
        run_id = run.info.run_id
        if run.info.status != "FINISHED" or not client.list_artifacts(run_id, MODEL_FOLDER):
            _log_training(registry, run_id, job, model, report)
        now = int(time.time() * 1000)
        client.log_batch(run_id, [Metric(name, value, now, 0) for name, value in report.figures().items()])
        client.set_terminated(run_id)
        version = version_of(registry, job.request.model_name, run, tags)
        # Promotion scores on the whole of this set, so a fold of it will not do.
        if job.request.evaluation and not job.request.fold:
            client.set_tag(run_id, "evaluation", job.request.evaluation)
            client.set_model_version_tag(
                job.request.model_name, version.version, "evaluation", job.request.evaluation
            )
        name, failures = job.request.model_name, "; ".join(report.checks.failures)
        if failures:
            client.set_model_version_tag(name, version.version, FAILED_CHECKS_TAG, failures)
        if stage == job.config.stages:
            client.set_model_version_tag(name, version.version, LAST_STAGE_TAG, "true")
            if failures:
                log.warning(
                    "Version %s fails its checks, and is not the %s: %s",
                    version.version,
                    CHALLENGER,
                    failures,
                )
            else:
                client.set_registered_model_alias(name, CHALLENGER, version.version)
    return Registration(
        version=int(version.version),
        uri=f"models:/{job.request.model_name}/{version.version}",
        run_id=run_id,
        run_link=registry.run_link(run.info.experiment_id, run_id),
    )


def _log_training(registry: Registry, run_id: str, job: Job, model: Model, report: StageReport) -> None:
    now = int(time.time() * 1000)
    curves = [
        Metric(f"train/{name}", value, now, int(point["step"]))
        for point in model.lineage.curves
        for name, value in point.items()
        if name != "step"
    ]
    params = [Param(name, str(value)) for name, value in flatten(model.lineage.config).items()]
    registry.client.log_batch(run_id, curves, params)
    registry.client.log_dict(run_id, model.lineage.config, "config.yaml")
    registry.client.log_text(run_id, job.photos.listing, PHOTOS_FILE)
    digests = {photo.name: photo.digest for photo in job.photos.every}
    with tempfile.TemporaryDirectory() as scratch:
        Path(scratch, SAMPLES_FOLDER).mkdir()
        for name, picture in report.samples.items():
            Path(scratch, SAMPLES_FOLDER, f"{digests[name]}.jpg").write_bytes(picture)
        registry.client.log_artifacts(run_id, scratch)
    log_model(registry, run_id, model)
