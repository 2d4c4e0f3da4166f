"""A site file: every camera of one place."""

import json
import os
import re
from dataclasses import dataclass, replace
from typing import Any, Self

import yaml
from pydantic import Field, model_validator

from headcount.errors import HeadcountError
from headcount.media.addresses import is_stream, without_password
from headcount.media.frames import Source
from headcount.media.photos import suffix_of
from headcount.media.sources import find_sources
from headcount.runtime.progress import log
from headcount.sites.camera import Camera, Entry, Text, checked, refuse_repeats
from headcount.storage.documents import parse_document
from headcount.storage.store import Store, open_store, split_location

SITE_FILE = "site.yaml"
_VARIABLE = re.compile(r"\$\{(\w+)\}")
_ABSOLUTE = re.compile(r"\w\w+:/|/|~|\w:[\\/]")


class SiteCamera(Camera):
    name: Text
    source: Text = Field(repr=False)

    @property
    def folder(self) -> str:
        """Its name, as any file system takes it."""
        return re.sub(r"[^\w.]+", "-", self.name).strip("-.")[:60] or "camera"


class SiteFile(Entry):
    cameras: tuple[SiteCamera, ...] = Field(min_length=1)

    @model_validator(mode="after")
    def _names_differ(self) -> Self:
        refuse_repeats("cameras", [camera.name for camera in self.cameras])
        refuse_repeats("cameras, but for case and punctuation,", [c.folder.casefold() for c in self.cameras])
        return self

    def keys(self) -> dict[str, Any]:
        """As a person would write them: no defaults, and whole numbers without a point."""
        text = self.model_dump_json(exclude_defaults=True)
        return dict(json.loads(text, parse_float=lambda number: json.loads(number.removesuffix(".0"))))

    def to_yaml(self) -> bytes:
        return yaml.safe_dump(
            self.keys(), sort_keys=False, default_flow_style=None, allow_unicode=True, width=200
        ).encode()


@dataclass(frozen=True)
class Site:
    cameras: tuple[SiteCamera, ...]
    folder: Store
    """What its paths are relative to."""
    address: str

    @classmethod
    def read(cls, location: str) -> Self:
        folder, name = split_location(location)
        try:
            document = parse_document(folder.read(name), location)
        except OSError as error:
            raise HeadcountError(
                f"cannot read the site file {location}: {error.strerror or 'it is gone'}"
            ) from error
        if not isinstance(document, dict) or "cameras" not in document:
            raise HeadcountError(f"{location} lists no `cameras`; `headcount site` writes a first site file")
        return cls(checked(SiteFile, document, location).cameras, folder, folder.uri(name))

    def sources(self, camera: SiteCamera) -> list[Source]:
        """What to watch."""
        return self._find(camera, camera.source)

    def recordings(self, camera: SiteCamera) -> list[Source]:
        """What to train on."""
        return [each for place in camera.recordings or [camera.source] for each in self._find(camera, place)]

    def model(self, camera: SiteCamera) -> str | None:
        return camera.model if camera.model in (None, "starter") else self._located(str(camera.model))

    def _find(self, camera: SiteCamera, written: str) -> list[Source]:
        try:
            sources = find_sources([self._located(with_variables(written))])
        except HeadcountError as error:
            raise HeadcountError(f"camera '{camera.name}': {error}") from error
        if not is_stream(sources[0].address):
            return sources
        # As it was written, since a variable may hold a secret in any part of the address.
        return [replace(sources[0], label=without_password(written), name=camera.folder)]

    def _located(self, place: str) -> str:
        return place if _ABSOLUTE.match(place) else self.folder.uri(place.removeprefix("./"))


def is_site_file(location: str) -> bool:
    return not is_stream(location) and suffix_of(location) in (".yaml", ".yml", ".json")


def find_site(location: str) -> Site | None:
    """The site that a location names, or that a folder holds at its top."""
    if is_stream(location) or not location:
        return None
    if is_site_file(location):
        return Site.read(location)
    if not (folder := open_store(location)).exists(SITE_FILE):
        return None
    log.info("Using the site file %s", folder.uri(SITE_FILE))
    return Site.read(folder.uri(SITE_FILE))


def with_variables(text: str) -> str:
    if unset := [name for name in _VARIABLE.findall(text) if not os.environ.get(name)]:
        raise HeadcountError(f"its address needs the environment variable {unset[0]}; set it")
    return _VARIABLE.sub(lambda variable: os.environ[variable[1]], text)
