"""Scoring a counter on an annotated dataset."""

from collections.abc import Iterator
from typing import Any, NamedTuple

from pydantic import BaseModel

from headcount.counting.counter import Crowd, PixelCounter
from headcount.datasets import Annotation, read_dataset
from headcount.errors import HeadcountError, UnreadablePhotoError
from headcount.evaluation.boxes import BoxScore
from headcount.evaluation.metrics import Metrics, PhotoScore, PointScore, metrics_by_band, summarize
from headcount.geometry import Floats, Pixels
from headcount.media.photos import read_photo
from headcount.runtime.progress import log, track
from headcount.storage.store import open_store


class PhotoCount(BaseModel):
    name: str
    true: float
    count: float


class Scores(Metrics):
    bands: dict[str, Metrics]
    dataset: str
    photos: list[PhotoCount]
    skipped: list[str]
    """Why each file that was not scored was left out."""

    def to_json(self) -> dict[str, Any]:
        # With counts alone these two are null, so that a reader finds every promised key.
        return {"f1_sigma4": None, "f1_sigma8": None} | self.model_dump(exclude_none=True)

    def by_band(self) -> dict[str, dict[str, float]]:
        return {name: metrics.figures() for name, metrics in ({"all": self} | self.bands).items()}

    def worst_first(self) -> list[PhotoCount]:
        return sorted(self.photos, key=lambda photo: -abs(photo.count - photo.true))


class Comparison(NamedTuple):
    name: str
    pixels: Pixels
    crowd: Crowd
    true_points: Floats | None
    true_boxes: Floats | None


def check_dataset(location: str, fold: int | None) -> str:
    """Fail now if scoring would fail later; returns the dataset's absolute address."""
    read_dataset(location, fold=fold)
    return open_store(location).uri()


def score_dataset(counter: PixelCounter, location: str, fold: int | None = None) -> Scores:
    dataset = read_dataset(location, fold=fold)
    skipped = [f"{photo} has no annotation" for photo in dataset.photos if photo not in dataset.annotations]
    skipped += [f"the annotation of {orphan} has no photo" for orphan in dataset.orphans]
    scores = {}
    for name, truth in track(list(dataset.annotations.items()), "Scoring"):
        try:
            crowd = counter.count_pixels(read_photo(dataset.store, name))
        except UnreadablePhotoError as error:
            skipped.append(str(error))
            continue
        if crowd.count is None:
            skipped.append(f"{name} is {crowd.status}, and has no count")
        else:
            scores[name] = _score(crowd, crowd.count, truth)
    for reason in skipped:
        log.warning("Not scored: %s", reason)
    if not scores:
        raise HeadcountError(f"none of the annotated photos at {location} can be counted: {skipped[-1]}")
    every = list(scores.values())
    return Scores(
        **dict(summarize(every)),
        bands=metrics_by_band(every),
        dataset=dataset.store.uri(),
        photos=[
            PhotoCount(name=name, true=each.true_count, count=round(each.count, 2))
            for name, each in scores.items()
        ],
        skipped=skipped,
    )


def compare_photos(
    counter: PixelCounter, location: str, fold: int | None, names: list[str]
) -> Iterator[Comparison]:
    dataset = read_dataset(location, fold=fold)
    for name in names:
        pixels, truth = read_photo(dataset.store, name), dataset.annotations[name]
        yield Comparison(name, pixels, counter.count_pixels(pixels), truth.points, truth.boxes)


def _score(crowd: Crowd, count: float, truth: Annotation) -> PhotoScore:
    return PhotoScore(
        truth.count,
        count,
        None if truth.points is None else PointScore.compare(crowd.points, truth.points),
        None if truth.boxes is None else BoxScore.compare(crowd.boxes, crowd.scores, truth.boxes),
        None if crowd.low is None or crowd.high is None else crowd.low <= truth.count <= crowd.high,
    )
