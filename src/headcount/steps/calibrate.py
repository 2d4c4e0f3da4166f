"""A new version of a model, whose counts are corrected by a few counted frames."""

import re
from collections.abc import Callable
from dataclasses import asdict, dataclass, replace
from pathlib import Path, PurePath
from typing import Any

import numpy as np
from mlflow.entities import Run

from headcount.counting.counter import PixelCounter
from headcount.counting.model_files import Model, write_model
from headcount.errors import HeadcountError
from headcount.evaluation.calibrating import Fit, count_frames, fit_calibration
from headcount.registry.client import CHALLENGER, FAILED_CHECKS_TAG, LAST_STAGE_TAG, Registry
from headcount.registry.references import load_model
from headcount.registry.versions import find_run, log_model, version_of
from headcount.runtime.digests import digest
from headcount.sites.camera import parse_zones
from headcount.sites.layout import Layouts
from headcount.sites.site_file import Site
from headcount.steps.artifacts import PHOTOS_FILE
from headcount.steps.keys import step_key
from headcount.steps.request import RunRequest
from headcount.storage.documents import parse_document, read_document
from headcount.storage.store import open_store
from headcount.storage.workspace import Workspace


@dataclass(frozen=True)
class CalibrationResult:
    model: str
    """The new model's folder, which `Counter.load` takes."""
    registered: str
    is_challenger: bool
    frames: int
    factor: float
    mae_before: float
    mae_after: float
    """On the counted frames, each corrected by the others' factor."""

    def to_json(self) -> dict[str, Any]:
        return asdict(self)


def calibrate_model(
    dataset: str, ref: str, zones: str | None, name: str | None, workspace: Workspace
) -> CalibrationResult:
    RunRequest(dataset, model_name=name or "headcount")  # Checks both.
    parent = replace(load_model(ref, workspace), calibration=None)
    frames = count_frames(PixelCounter(parent), dataset, _layouts(zones))
    fit = fit_calibration(
        np.array([each.true for each in frames]), np.array([each.predicted for each in frames])
    )
    supervision: Any = "supervised" if parent.lineage.supervision == "supervised" else "calibrated"
    model = replace(
        parent, calibration=fit.calibration, lineage=replace(parent.lineage, supervision=supervision)
    )
    key, registry = (
        step_key("calibrate", digest(parent.weights), asdict(fit.calibration)),
        Registry.open(workspace),
    )
    with registry.errors():
        run, origin, tags = _origin(registry, ref)
        # So that `forget` finds it, by the photos that it was trained on and by those that were counted.
        listing = registry.read_text(run, PHOTOS_FILE) if run else ""
        listing += "".join(f"{each.digest}\n" for each in frames)
        folder = open_store(open_store(workspace.store).uri(f"models/{key}"))
        folder.write(PHOTOS_FILE, listing.encode())
        write_model(folder, model)
        tags = tags | {"model_key": key, "supervision": supervision, "calibrated_from": ref}
        tags["calibrated_on"] = open_store(dataset).uri()
        name = name or origin or "headcount"
        version = _register(registry, name, model, fit, tags, listing)
        if is_fit := FAILED_CHECKS_TAG not in tags and LAST_STAGE_TAG in tags:
            registry.client.set_registered_model_alias(name, CHALLENGER, version)
    registered = f"models:/{name}/{version}"
    return CalibrationResult(
        folder.uri(), registered, is_fit, len(frames), fit.calibration.factor, fit.mae_before, fit.mae_after
    )


def _layouts(zones: str | None) -> Callable[[str], Layouts | None]:
    """By a photo's address. In a site, a photo is of the camera that one of its folders is named after."""
    if zones is None:
        return lambda _: None
    text = read_document(Path(zones), "zones")
    if not isinstance(document := parse_document(text, zones), dict) or "cameras" not in document:
        layouts = Layouts(parse_zones(text, zones))
        return lambda _: layouts
    cameras = {camera.folder: Layouts(camera) for camera in Site.read(zones).cameras}

    def of(address: str) -> Layouts:
        named = [cameras[folder] for folder in PurePath(address).parent.parts if folder in cameras]
        if not named and len(cameras) > 1:
            raise HeadcountError(
                f"cannot tell the camera of {address}; put it in one of the folders {', '.join(cameras)}"
            )
        return named[-1] if named else next(iter(cameras.values()))

    return of


def _origin(registry: Registry, ref: str) -> tuple[Run | None, str | None, dict[str, str]]:
    """A model's run, name and tags in the registry. A calibration mends no failed check."""
    client = registry.client
    if ref.startswith("models:/"):
        versions = [client.get_model_version(*registry.resolve(ref))]
    else:
        key = PurePath(ref).name
        runs = [run.info.run_id for run in registry.runs() if run.data.tags["model_key"] == key]
        runs += re.findall(r"^runs:/(\w+)/", ref)
        versions = [version for run in runs for version in client.search_model_versions(f"run_id = '{run}'")]
    if not versions:
        return None, None, {LAST_STAGE_TAG: "true"}
    version = versions[0]
    tags = {key: value for key, value in version.tags.items() if key not in ("promotion", "rollback")}
    tags |= {LAST_STAGE_TAG: "true"} if tags.get("stage", "3") == "3" else {}
    return client.get_run(version.run_id) if version.run_id else None, version.name, tags


def _register(
    registry: Registry, name: str, model: Model, fit: Fit, tags: dict[str, str], listing: str
) -> str:
    run = find_run(registry, name, "calibration", tags)
    run_id = run.info.run_id
    registry.client.log_text(run_id, listing, PHOTOS_FILE)
    log_model(registry, run_id, model)
    figures = asdict(fit.calibration) | {"mae_before": fit.mae_before, "mae_after": fit.mae_after}
    for figure, value in figures.items():
        registry.client.log_metric(run_id, f"calibration/{figure}", value)
    registry.client.set_terminated(run_id)
    return str(version_of(registry, name, run, tags).version)
