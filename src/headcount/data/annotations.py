"""Annotated datasets. Only evaluation may import this: ground truth never reaches training."""

import io
from dataclasses import dataclass
from pathlib import PurePosixPath

import numpy as np
from scipy.io import loadmat
from scipy.io.matlab import MatReadError

from headcount.data.arrays import Floats
from headcount.data.photos import is_hidden, photo_names
from headcount.data.store import Store, open_store
from headcount.errors import HeadcountError
from headcount.progress import log

_LAYOUT = "images/NAME.jpg beside ground-truth/GT_NAME.mat"


@dataclass(frozen=True)
class Dataset:
    store: Store
    heads: dict[str, Floats]
    """(N, 2) annotated head points, by the name of their photo."""
    unpaired: list[str]
    """Photos with no annotation and the reverse. They are never scored."""


def read_dataset(location: str) -> Dataset:
    """A split in ShanghaiTech's layout. Given a whole part, its test split."""
    store = open_store(location)
    names = [name for name in store.names() if not is_hidden(name)]
    if any(name.startswith("test_data/") for name in names):
        log.info("Scoring the test split, %s", store.uri("test_data"))
        return read_dataset(store.uri("test_data"))
    annotations = {
        path.stem.removeprefix("GT_"): str(path)
        for path in map(PurePosixPath, names)
        if str(path.parent) in ("ground-truth", "ground_truth") and path.suffix.lower() == ".mat"
    }
    photos = {name: PurePosixPath(name).stem for name in photo_names(names) if name.startswith("images/")}
    heads = {
        name: _read_points(store, annotations[stem]) for name, stem in photos.items() if stem in annotations
    }
    if not heads:
        raise HeadcountError(f"no annotated photos at {location}; expected ShanghaiTech's layout: {_LAYOUT}")
    stems = set(photos.values())
    unpaired = [name for name in photos if name not in heads]
    unpaired += sorted(name for stem, name in annotations.items() if stem not in stems)
    return Dataset(store, heads, unpaired)


def _read_points(store: Store, name: str) -> Floats:
    data = store.read(name)
    try:
        location = loadmat(io.BytesIO(data), simplify_cells=True)["image_info"]["location"]
        return np.asarray_chkfinite(location, np.float32).reshape(-1, 2)
    except (MatReadError, OSError, ValueError, KeyError, TypeError, IndexError, NotImplementedError) as error:
        raise HeadcountError(
            f"{store.uri(name)} is not a ShanghaiTech annotation; it must hold image_info.location"
        ) from error
