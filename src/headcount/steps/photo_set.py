"""The photos of a run, known by their content."""

from functools import cached_property
from itertools import zip_longest
from typing import NamedTuple, Self

from pydantic import BaseModel

from headcount.errors import HeadcountError
from headcount.geometry import Pixels
from headcount.media.photos import decode_photo, read_file
from headcount.runtime.digests import digest
from headcount.storage.store import Store, open_store


class Photo(BaseModel):
    name: str
    digest: str
    annotation: str | None = None
    """In a supervised run, the digest of its annotated labels."""
    camera: str | None = None
    stored: str | None = None
    """For a camera's frame, its name in the artifact store."""
    is_held_out: bool = False
    """Whether it is of the stretch of its camera's time that is held out."""


class Shard(NamedTuple):
    number: int = 0
    total: int = 1

    @classmethod
    def parse(cls, text: str) -> Self:
        number, total = text.split("-of-")
        return cls(int(number) - 1, int(total))

    def __str__(self) -> str:
        return f"{self.number + 1}-of-{self.total}"

    def select(self, photos: list[Photo]) -> list[Photo]:
        return photos[self.number :: self.total]


class PhotoSet(BaseModel):
    source: str
    every: list[Photo]
    skipped: list[str] = []
    """Why each unreadable photo was left out."""
    most_held_out: int
    frames_store: str = ""

    @cached_property
    def distinct(self) -> list[Photo]:
        """One of each, annotated if any copy is, in an order that file names do not affect."""
        ordered = sorted(self.every, key=lambda photo: (photo.digest, photo.annotation or ""))
        return list({photo.digest: photo for photo in ordered}.values())

    @cached_property
    def held_out(self) -> list[Photo]:
        """Never an annotated photo while there are plain ones: annotations are scarce."""
        stills = [photo for photo in self.distinct if not photo.camera]
        plain = [photo for photo in stills if not photo.annotation]
        frames = [photo for photo in self.distinct if photo.is_held_out]
        return (plain or stills)[: held_out_of(len(stills), self.most_held_out)] + frames

    @cached_property
    def training(self) -> list[Photo]:
        return [photo for photo in self.distinct if photo not in self.held_out]

    @cached_property
    def digest(self) -> str:
        return digest(" ".join(photo.digest + (photo.annotation or "") for photo in self.training).encode())

    @property
    def listing(self) -> str:
        return "".join(f"{photo.digest}\n" for photo in self.training)

    def of_stage(self, stage: int) -> list[Photo]:
        """Held-out photos keep their first labels, which no counter has touched."""
        return self.distinct if stage == 1 else self.training

    def read(self, photo: Photo) -> Pixels:
        return decode_photo(self.file(photo), photo.name)

    def file(self, photo: Photo) -> bytes:
        store, name = (self._frames, photo.stored) if photo.stored else (self._store, photo.name)
        if digest(data := read_file(store, name)) != photo.digest:
            raise HeadcountError(f"{store.uri(name)} changed during the run; start it again")
        return data

    def samples(self, count: int) -> list[Photo]:
        """Training photos to show: each camera in turn, and every camera unless `count` is 0."""
        cameras: dict[str | None, list[Photo]] = {}
        for photo in self.training:
            cameras.setdefault(photo.camera, []).append(photo)
        in_turn = [photo for turn in zip_longest(*cameras.values()) for photo in turn if photo]
        return sorted(in_turn[: count and max(count, len(cameras))], key=lambda photo: photo.camera or "")

    @cached_property
    def _store(self) -> Store:
        return open_store(self.source)

    @cached_property
    def _frames(self) -> Store:
        return open_store(self.frames_store)


def held_out_of(total: int, most: int) -> int:
    return min(most, max(total // 10, 1), total - 1)
