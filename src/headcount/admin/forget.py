"""Finding everything that runs have stored from a set of photos."""

import json
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import PurePosixPath

from mlflow.entities import Run

from headcount.counting.model_files import DESCRIPTION_FILE
from headcount.media.photos import read_file
from headcount.registry.client import MODEL_FOLDER, SAMPLES_FOLDER, Registry
from headcount.runtime.digests import digest
from headcount.runtime.progress import track
from headcount.steps.artifacts import PHOTOS_FILE
from headcount.steps.recordings import FRAMES_FOLDER, find_inputs, frames_key
from headcount.storage.store import Store, open_store
from headcount.storage.workspace import Workspace


@dataclass(frozen=True)
class Trace:
    kind: str
    address: str
    delete: Callable[[], None]
    is_model: bool = False


def find_traces(images: str, workspace: Workspace) -> list[Trace]:
    """Photos are known by their content, so a renamed or moved copy finds the same traces."""
    inputs = find_inputs(images)
    source, store, registry = (
        open_store(inputs.address),
        open_store(workspace.store),
        Registry.open(workspace),
    )
    digests = {digest(read_file(source, name)) for name in track(inputs.photos, "Reading photos")}
    digests |= set(
        map(frames_key, track([each for *_, files in inputs.footage for each in files], "Reading recordings"))
    )
    frames = [
        f"{FRAMES_FOLDER}/{name}" for name in store.names(FRAMES_FOLDER) if name.partition("/")[0] in digests
    ]
    digests |= {PurePosixPath(name).stem for name in frames}
    with registry.errors():
        runs = [run for run in registry.runs() if digests & set(registry.read_text(run, PHOTOS_FILE).split())]
        in_runs = [trace for run in runs for trace in _in_run(registry, run, digests)]
    training_sets = {run.data.tags.get("data_digest") for run in runs}
    # Last, since a second try finds the rest by them.
    stored = [Trace("frames", store.uri(name), partial(store.delete, name)) for name in frames]
    return [*_labels(store, digests), *_model_folders(store, digests, training_sets), *in_runs, *stored]


def _labels(store: Store, digests: set[str]) -> Iterator[Trace]:
    for folder in ("masks", "heads", "annotated"):
        for name in (f"{folder}/{name}" for name in store.names(folder)):
            if PurePosixPath(name).stem in digests:
                yield Trace("labels", store.uri(name), partial(store.delete, name))


def _model_folders(store: Store, digests: set[str], training_sets: set[str | None]) -> Iterator[Trace]:
    keys = {name.partition("/")[0] for name in store.names("models") if "/" in name}
    folders = [open_store(store.uri(f"models/{key}")) for key in sorted(keys)]
    listing = [
        each
        for each in folders
        if each.exists(PHOTOS_FILE) and digests & set(each.read(PHOTOS_FILE).decode().split())
    ]
    # The copy that --init makes may list no photos, but it has the lineage of its original.
    training_sets = (training_sets | set(map(_training_set, listing))) - {None}
    copies = [
        each for each in folders if not each.exists(PHOTOS_FILE) and _training_set(each) in training_sets
    ]
    for folder in (*copies, *listing):
        yield Trace("model folders", folder.uri(), partial(_empty, folder), is_model=True)


def _training_set(model: Store) -> str | None:
    if not model.exists(DESCRIPTION_FILE):
        return None
    training_set: str | None = json.loads(model.read(DESCRIPTION_FILE))["lineage"].get("data_digest")
    return training_set


def _empty(folder: Store) -> None:
    # What identifies it goes last, so that a second try finds what is left.
    for name in sorted(folder.names(), key=lambda name: (name == PHOTOS_FILE, name == DESCRIPTION_FILE)):
        folder.delete(name)


def _in_run(registry: Registry, run: Run, digests: set[str]) -> Iterator[Trace]:
    files, run_id = registry.artifacts(run), run.info.run_id

    def guarded(action: Callable[..., object], *arguments: str) -> None:
        with registry.errors():
            action(*arguments)

    for sample in files.list_artifacts(SAMPLES_FOLDER):
        if PurePosixPath(sample.path).stem in digests:
            delete = partial(guarded, files.delete_artifacts, sample.path)
            yield Trace("sample pictures", f"runs:/{run_id}/{sample.path}", delete)
    for version in registry.client.search_model_versions(f"run_id = '{run_id}'"):
        delete = partial(guarded, registry.client.delete_model_version, version.name, version.version)
        yield Trace("registered versions", f"models:/{version.name}/{version.version}", delete, is_model=True)
    if files.list_artifacts(MODEL_FOLDER):
        delete = partial(guarded, files.delete_artifacts, MODEL_FOLDER)
        yield Trace("logged models", f"runs:/{run_id}/{MODEL_FOLDER}", delete, is_model=True)
