"""The first step: check every input, and fix the list of photos."""

from dataclasses import replace
from typing import Any

from headcount.config import Config
from headcount.counting.inference import save_weights
from headcount.counting.model_files import Model, write_model
from headcount.counting.networks import build_backbone, build_network
from headcount.errors import HeadcountError, UnreadablePhotoError
from headcount.evaluation.scoring import check_dataset
from headcount.media.addresses import without_password
from headcount.media.photos import decode_photo, find_photos, read_file, split_fold
from headcount.registry.client import Registry
from headcount.registry.references import load_model
from headcount.runtime.digests import digest
from headcount.runtime.progress import log, track
from headcount.steps.artifacts import PHOTOS_FILE, annotation_name
from headcount.steps.frames import store_frames
from headcount.steps.job import Job
from headcount.steps.keys import labeller_key
from headcount.steps.photo_set import Photo, PhotoSet
from headcount.steps.recordings import Inputs, find_inputs
from headcount.steps.request import RunRequest
from headcount.steps.supervision import annotated_labels, find_annotated
from headcount.storage.documents import read_overrides
from headcount.storage.store import Store, open_store
from headcount.storage.workspace import Workspace


def prepare(request: RunRequest, workspace: Workspace) -> Job:
    """Whatever can fail later for a user's mistake fails here, before any long work."""
    training = request.config().training
    if request.evaluation:
        request = replace(request, evaluation=check_dataset(request.evaluation, request.fold))
    start = None if request.init == "imagenet" else load_model(request.init, workspace)
    if start:
        request = _with_architecture(request, start)
    job = prepare_labelling(request, workspace)
    pretrained = []
    if not start:
        pretrained.append(
            build_network(training.network, training.backbone, pretrained=True).get_submodule("backbone")
        )
    if training.probe and not all(photo.annotation for photo in job.photos.every):
        pretrained.append(build_backbone(training.probe, pretrained=True, strides=(16,)))
    job.pretrained_digest = "".join(digest(save_weights(backbone)) for backbone in pretrained)
    Registry.open(workspace).check()
    if start:
        job.init_digest = digest(start.weights)
        copy, original = job.artifacts.model_folder(0), request.init
        if not original.startswith(("models:/", "runs:/")) and open_store(original).exists(PHOTOS_FILE):
            copy.write(PHOTOS_FILE, open_store(original).read(PHOTOS_FILE))  # So that `forget` finds it.
        write_model(copy, start)
    return job


def prepare_labelling(request: RunRequest, workspace: Workspace) -> Job:
    """A job that is complete enough for labelling."""
    config, store = request.config(), open_store(workspace.store)
    photos = _read_photos(request, store, config)
    key = "" if all(photo.annotation for photo in photos.every) else labeller_key(config)
    return Job(request=request, config=config, photos=photos, store=store.uri(), labeller_key=key)


def _read_photos(request: RunRequest, store: Store, config: Config) -> PhotoSet:
    annotations: dict[str, Any] = {}
    if request.supervised:
        source, names, annotations = find_annotated(request.images, request.fold)
        inputs = Inputs(source.uri(), names, [])
    elif request.fold:
        source, names = find_photos(request.images)
        inputs = Inputs(source.uri(), split_fold(names, request.fold)[0], [])
    else:
        inputs = find_inputs(request.images)
    store.create()
    source, names, photos, skipped = open_store(inputs.address), inputs.photos, [], []

    def skip(problem: str) -> None:
        log.warning("Skipped: %s", problem)
        skipped.append(problem)

    for name in track(names[: request.limit], "Reading photos"):
        try:
            data = read_file(source, name)
            height, width, _ = decode_photo(data, source.uri(name)).shape
        except UnreadablePhotoError as error:
            skip(str(error))
            continue
        photos.append(photo := Photo(name=name, digest=digest(data)))
        if name in annotations:
            labels = annotated_labels(annotations[name], height, width)
            photo.annotation = digest(photo.digest.encode() + labels.people.heads.tobytes())
            store.write(annotation_name(photo), labels.to_bytes())
    frames = min(config.frames, request.limit - len(photos)) if request.limit else config.frames
    if inputs.footage and frames:
        photos += store_frames(inputs, frames, config, store, skip)
    if not photos:
        what = (
            "recordings at {} has a frame that can be read and seen"
            if inputs.footage
            else "photos at {} can be read"
        )
        raise HeadcountError(f"none of the {what.format(without_password(request.images))}; copy them again")
    return PhotoSet(
        source=inputs.address,
        every=photos,
        skipped=skipped,
        most_held_out=config.holdout,
        frames_store=store.uri(),
    )


def _with_architecture(request: RunRequest, start: Model) -> RunRequest:
    """A run has the architecture of the model that it starts from, unless it asks for another."""
    training, theirs = request.config().training, {"network": start.network, "backbone": start.backbone}
    if any(getattr(training, name) != theirs[name] for name in theirs.keys() & training.model_fields_set):
        raise HeadcountError(
            f"{request.init} has another architecture; "
            f"set training.network to {start.network} and training.backbone to {start.backbone}"
        )
    settings = request.settings()
    settings["training"] = (settings.get("training") or {}) | theirs
    return replace(request, overrides=read_overrides(settings))
