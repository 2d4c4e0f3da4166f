"""Scoring a counter on an annotated dataset."""

from typing import Any

from headcount.counting.counter import PixelCounter
from headcount.data.annotations import read_dataset
from headcount.data.photos import read_photo
from headcount.errors import HeadcountError, UnreadablePhotoError
from headcount.evaluation.metrics import PhotoScore, summarize
from headcount.progress import log, track


def check_dataset(location: str) -> str:
    """Fail now if scoring would fail later; returns the dataset's absolute address."""
    return read_dataset(location).store.uri()


def score_dataset(counter: PixelCounter, location: str) -> dict[str, Any]:
    """The metrics, with the files that could not be scored under `skipped`."""
    dataset = read_dataset(location)
    skipped = [dataset.store.uri(name) for name in dataset.unpaired]
    for uri in skipped:
        log.warning("Not scored: %s has no matching photo or annotation", uri)
    scores = []
    for name, truth in track(list(dataset.heads.items()), "Scoring"):
        try:
            crowd = counter.count_pixels(read_photo(dataset.store, name))
        except UnreadablePhotoError as error:
            log.warning("Not scored: %s", error)
            skipped.append(dataset.store.uri(name))
        else:
            scores.append(PhotoScore.compare(crowd.count, crowd.points, truth))
    if not scores:
        raise HeadcountError(f"none of the annotated photos at {location} can be read; copy them again")
    return {**summarize(scores), "dataset": dataset.store.uri(), "skipped": skipped}
