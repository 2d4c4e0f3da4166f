"""Pseudo-labels for people and other tools to look at."""

import json
from typing import Any, NamedTuple

import numpy as np

from headcount.geometry import box_sizes
from headcount.media.photos import OVERLAY_SUFFIX, encode_jpeg
from headcount.rendering.overlays import draw_labels
from headcount.runtime.progress import track
from headcount.steps.job import Job
from headcount.steps.label import label
from headcount.steps.localize import localize
from headcount.steps.photo_set import Photo, PhotoSet, Shard
from headcount.steps.prepare import prepare_labelling
from headcount.steps.request import RunRequest
from headcount.storage.outputs import OutputStore
from headcount.storage.store import open_store
from headcount.storage.workspace import Workspace

COCO_FILE = "heads.coco.json"


class LabelResult(NamedTuple):
    folder: str
    people: int
    photos: PhotoSet


def label_and_export(request: RunRequest, out: str, workspace: Workspace) -> LabelResult:
    """Make stage 1's labels, and write them, an overlay of each, and the heads as COCO."""
    job, destination = prepare_labelling(request, workspace), OutputStore(open_store(out))
    destination.create()
    for name in [COCO_FILE, *(name for photo in job.photos.every for name in _file_names(photo))]:
        destination.check(name)
    label(job, Shard())
    localize(job, 1)
    return LabelResult(destination.uri(), _export(job, destination), job.photos)


def _file_names(photo: Photo) -> tuple[str, str]:
    return f"labels/{photo.name}.npz", f"overlays/{photo.name}{OVERLAY_SUFFIX}"


def _export(job: Job, destination: OutputStore) -> int:
    images: list[dict[str, Any]] = []
    annotations: list[dict[str, Any]] = []
    for image_id, photo in enumerate(track(job.photos.every, "Writing labels"), start=1):
        pixels, labels = job.photos.read(photo), job.artifacts.read_labels("heads", 1, photo)
        labels_name, overlay_name = _file_names(photo)
        destination.write(labels_name, labels.to_bytes())
        destination.write(overlay_name, encode_jpeg(draw_labels(pixels, labels)))
        if photo.stored:  # The COCO file needs its pictures.
            destination.write(photo.name, job.photos.file(photo))
        height, width = pixels.shape[:2]
        images.append({"id": image_id, "file_name": photo.name, "width": width, "height": height})
        heads = labels.people.heads.clip(0, [width, height] * 2)
        boxes = np.hstack([heads[:, :2], box_sizes(heads)]).round(1).tolist()
        for box, score in zip(boxes, labels.people.scores.tolist(), strict=True):
            identity = {"id": len(annotations) + 1, "image_id": image_id, "category_id": 1, "iscrowd": 0}
            annotations.append(
                identity
                | {
                    "bbox": box,
                    "area": round(box[2] * box[3], 1),
                    "segmentation": [],
                    "score": round(score, 3),
                }
            )
    coco = {
        "info": {"description": "Heads, model-labelled by Headcount"},
        "licenses": [],
        "categories": [{"id": 1, "name": "head", "supercategory": "person"}],
        "images": images,
        "annotations": annotations,
    }
    destination.write(COCO_FILE, json.dumps(coco).encode())
    return len(annotations)
