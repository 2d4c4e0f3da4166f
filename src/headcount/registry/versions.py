"""Recording a model as a run and a version. Its key finds those that an earlier try made."""

import tempfile
from pathlib import Path

from mlflow import MlflowException
from mlflow.entities import Run
from mlflow.entities.model_registry import ModelVersion

from headcount.counting.model_files import Model
from headcount.registry.client import MODEL_FOLDER, Registry
from headcount.registry.packaging import save_mlflow_model


def find_run(registry: Registry, name: str, title: str, tags: dict[str, str]) -> Run:
    client, experiment = registry.client, registry.experiment_id(name)
    runs = client.search_runs([experiment], f"tags.model_key = '{tags['model_key']}'", max_results=1)
    return runs[0] if runs else client.create_run(experiment, tags=tags, run_name=title)


def log_model(registry: Registry, run_id: str, model: Model) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        save_mlflow_model(model, Path(scratch, MODEL_FOLDER))
        registry.client.log_artifacts(run_id, scratch)


def version_of(registry: Registry, name: str, run: Run, tags: dict[str, str]) -> ModelVersion:
    client, run_id = registry.client, run.info.run_id
    try:
        client.create_registered_model(name, description="A crowd counter trained by Headcount.")
    except MlflowException as error:
        if error.error_code != "RESOURCE_ALREADY_EXISTS":
            raise
    versions = client.search_model_versions(f"name = '{name}' and run_id = '{run_id}'")
    source = f"{run.info.artifact_uri}/{MODEL_FOLDER}"
    return versions[0] if versions else client.create_model_version(name, source, run_id, tags)
