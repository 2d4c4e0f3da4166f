"""The MLflow tracking server and model registry."""

import logging
import os
import re
import tempfile
import uuid
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any, Self
from urllib.parse import urlsplit

import mlflow
from mlflow import MlflowClient, MlflowException
from mlflow.entities import Run, ViewType
from mlflow.entities.model_registry import ModelVersion
from mlflow.store.artifact.artifact_repo import ArtifactRepository
from mlflow.store.artifact.artifact_repository_registry import get_artifact_repository
from sqlalchemy import URL
from sqlalchemy.exc import DBAPIError

from headcount.counting.model_files import Model, read_model
from headcount.errors import HeadcountError, first_line
from headcount.storage.store import LocalStore
from headcount.storage.workspace import Workspace

CHALLENGER = "challenger"
CHAMPION = "champion"
LAST_STAGE_TAG = "last_stage"
FAILED_CHECKS_TAG = "failed_checks"
MODEL_FOLDER = "model"
SAMPLES_FOLDER = "samples"
COUNTER_FOLDER = "counter"
"""The model's own files, among the artifacts of an MLflow model."""

logging.getLogger("mlflow").setLevel(logging.ERROR)
os.environ.setdefault("MLFLOW_ENABLE_ARTIFACTS_PROGRESS_BAR", "false")
os.environ.setdefault("MLFLOW_SUPPRESS_PRINTING_URL_TO_STDOUT", "true")


class Registry:
    def __init__(self, uri: str, artifact_root: Path | None) -> None:
        self._uri = uri
        self._artifact_root = artifact_root
        parts = urlsplit(uri)
        self.address = uri.replace(parts.netloc, parts.netloc.rpartition("@")[2], 1)
        """The URI without any password in it."""
        with self.errors():
            self.client = MlflowClient(uri, uri)

    @classmethod
    def open(cls, workspace: Workspace) -> Self:
        uri = workspace.tracking_uri
        return cls(uri, artifact_root=None) if uri else cls._local(workspace.home)

    @classmethod
    def _local(cls, home: Path) -> Self:
        database = home / "mlflow.db"
        if not database.exists():
            # Creating the tables takes many steps; stopped between two, a database never opens again.
            home.mkdir(parents=True, exist_ok=True)
            draft = home / f".{uuid.uuid4().hex}.db"
            cls(_sqlite_uri(draft), None).check()
            if not database.exists():
                draft.rename(database)
            draft.unlink(missing_ok=True)
        return cls(_sqlite_uri(database), artifact_root=home / "mlflow")

    @contextmanager
    def errors(self) -> Iterator[None]:
        try:
            yield
        except MlflowException as error:
            cause = first_line(error).replace(self._uri, self.address)[:300]
            if error.get_http_status_code() in (401, 403):
                fix = "check MLFLOW_TRACKING_USERNAME and MLFLOW_TRACKING_PASSWORD"
            else:
                fix = "check the model's name, and MLFLOW_TRACKING_URI or --home"
            raise HeadcountError(f"MLflow at {self.address}: {cause}; {fix}") from error
        except DBAPIError as error:
            raise HeadcountError(f"MLflow at {self.address}: {first_line(error.orig or error)}") from error

    def check(self) -> None:
        with self.errors():
            self.client.search_registered_models(max_results=1)

    def experiment_id(self, name: str) -> str:
        if experiment := self.client.get_experiment_by_name(name):
            if experiment.lifecycle_stage == "deleted":
                self.client.restore_experiment(experiment.experiment_id)
            return str(experiment.experiment_id)
        return self.client.create_experiment(
            name, self._artifact_root.as_uri() if self._artifact_root else None
        )

    def aliased(self, name: str, alias: str) -> ModelVersion | None:
        version = self.client.get_registered_model(name).aliases.get(alias)
        return self.client.get_model_version(name, version) if version else None

    def runs(self) -> Iterator[Run]:
        """Every run of ours, those in MLflow's waste bin included."""
        for experiment in _every_page(partial(self.client.search_experiments, ViewType.ALL)):
            yield from _every_page(
                partial(
                    self.client.search_runs, [experiment.experiment_id], "tags.model_key != ''", ViewType.ALL
                )
            )

    def artifacts(self, run: Run) -> ArtifactRepository:
        return get_artifact_repository(run.info.artifact_uri, tracking_uri=self._uri)

    def read_text(self, run: Run, name: str) -> str:
        """Empty if the run has no such file."""
        files = self.artifacts(run)
        if name not in (file.path for file in files.list_artifacts()):
            return ""
        with tempfile.TemporaryDirectory() as scratch:
            return Path(files.download_artifacts(name, scratch)).read_text()

    def download(self, ref: str) -> Model:
        with self.errors(), tempfile.TemporaryDirectory() as scratch:
            folder = f"{self._source(ref)}/artifacts/{COUNTER_FOLDER}"
            path = mlflow.artifacts.download_artifacts(folder, dst_path=scratch, tracking_uri=self._uri)
            return read_model(LocalStore(Path(path)))

    def _source(self, ref: str) -> str:
        """Where a model's files are. Left to itself, MLflow would ask the process-wide registry."""
        if run := re.fullmatch(r"runs:/(\w+)/(.+)", ref):
            return f"{self.client.get_run(run[1]).info.artifact_uri}/{run[2]}"
        return self.client.get_model_version_download_uri(*self.resolve(ref))

    def resolve(self, ref: str) -> tuple[str, str]:
        """The name and the version that a `models:/` URI stands for now."""
        parts = re.fullmatch(r"models:/([^/@]+)(?:/(\d+)|@(.+))", ref)
        if not parts:
            raise HeadcountError(f"{ref} names no version; use models:/NAME/VERSION or models:/NAME@ALIAS")
        name, version, alias = parts.groups()
        return name, version or self.client.get_model_version_by_alias(name, alias).version

    def run_link(self, experiment_id: str, run_id: str) -> str | None:
        """Where a browser finds a run. In a cluster, that is not where a pod finds the server."""
        base = os.environ.get("HEADCOUNT_MLFLOW_UI") or self.address
        if not base.startswith(("http://", "https://")):
            return None
        return f"{base.rstrip('/')}/#/experiments/{experiment_id}/runs/{run_id}"


def _every_page(search: Callable[..., Any]) -> Iterator[Any]:
    yield from (page := search())
    while page.token:
        yield from (page := search(page_token=page.token))


def _sqlite_uri(path: Path) -> str:
    return URL.create("sqlite", database=str(path)).render_as_string()
