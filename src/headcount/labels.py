"""Pseudo-labels, and their file format."""

import io
from dataclasses import dataclass, fields
from typing import Self

import numpy as np

from headcount.errors import HeadcountError
from headcount.geometry import Bools, Floats, Indices, Pixels

LABELS_FORMAT = 1
ANNOTATED = 0
"""The stage of a person who comes from an annotation."""
SURE_SCORE = 0.7
"""A person who scores over this is very likely real, and so are the labels around them."""
MASK_SHAPE = (64, 32)
"""Rows and columns of a stored mask, which is stretched over its person's box."""


@dataclass(frozen=True)
class People:
    """The people of one photo, as parallel arrays."""

    boxes: Floats
    """(N, 4) extent of each mask."""
    masks: Pixels
    """(N, *MASK_SHAPE) soft masks, 0 to 255."""
    scores: Floats
    """(N,) confidence, 0 to 1."""
    heads: Floats
    """(N, 4) head boxes: a first guess until the localize step replaces it."""
    stages: Pixels
    """(N,) the stage that found each person."""

    @classmethod
    def empty(cls) -> Self:
        boxes = np.zeros((0, 4), np.float32)
        masks = np.zeros((0, *MASK_SHAPE), np.uint8)
        return cls(boxes, masks, np.zeros(0, np.float32), boxes, np.zeros(0, np.uint8))

    @classmethod
    def merge(cls, *groups: Self) -> Self:
        return cls(*(np.concatenate([getattr(group, f.name) for group in groups]) for f in fields(cls)))

    def __len__(self) -> int:
        return len(self.boxes)

    def __getitem__(self, index: Bools | Indices | slice) -> Self:
        return type(self)(*(getattr(self, f.name)[index] for f in fields(self)))


@dataclass(frozen=True)
class Labels:
    """What is known of one photo. Whatever is neither a person nor uncertain is background."""

    people: People
    uncertain: Bools
    """Region map: people may be missing here."""
    confirmed: Bools
    """Region map: a counter has found the people here complete."""

    def to_bytes(self) -> bytes:
        buffer = io.BytesIO()
        np.savez_compressed(
            buffer,
            format=LABELS_FORMAT,
            **vars(self.people),
            uncertain=self.uncertain,
            confirmed=self.confirmed,
        )
        return buffer.getvalue()

    @classmethod
    def from_bytes(cls, data: bytes) -> Self:
        with np.load(io.BytesIO(data), allow_pickle=False) as stored:
            if stored["format"] > LABELS_FORMAT:
                raise HeadcountError("these labels come from a newer Headcount; upgrade to read them")
            people = People(*(stored[f.name] for f in fields(People)))
            return cls(people, stored["uncertain"], stored["confirmed"])
