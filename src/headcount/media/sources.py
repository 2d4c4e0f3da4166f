"""Finding the photos, videos and streams that a user names."""

import os
import re
from collections.abc import Iterable
from contextlib import suppress
from itertools import groupby
from typing import Literal

from PIL import Image

from headcount.errors import HeadcountError
from headcount.media.addresses import is_stream, without_password
from headcount.media.frames import Source, first_few
from headcount.media.photos import SUFFIXES, find_files, is_hidden, natural_order, photo_names, suffix_of
from headcount.runtime.progress import log
from headcount.storage.store import Store, is_s3, open_store

VIDEO_SUFFIXES = {
    *(".mp4", ".m4v", ".mov", ".qt", ".3gp", ".3g2", ".f4v"),
    *(".mkv", ".webm", ".avi", ".divx", ".wmv", ".asf"),
    *(".ts", ".mts", ".m2ts", ".m2t", ".mpg", ".mpeg", ".vob", ".mod", ".tod", ".flv", ".mxf", ".dv", ".ogv"),
    *(".264", ".h264", ".avc", ".265", ".h265", ".hevc", ".mjpeg", ".mjpg", ".m1v", ".m2v", ".mpv", ".mp4v"),
    *(".dav", ".ifv", ".ivf", ".nut", ".y4m"),
}
_KNOWN_SUFFIXES = SUFFIXES | VIDEO_SUFFIXES


def find_sources(locations: Iterable[str]) -> list[Source]:
    return [source for location in locations for source in _sources_at(location)]


def _sources_at(location: str) -> list[Source]:
    if is_stream(location):
        label = without_password(location)
        return [Source("stream", label, re.sub(r"[^\w.]+", "-", label).strip("-.")[:100], location)]
    if re.match(r"\w\w+:/", location) and not is_s3(location):
        raise HeadcountError(f"cannot open {without_password(location)}; give a path, s3:// or rtsp://")
    if location:
        _name_the_rest(location)
    return list_files(location)[1]


def list_files(location: str) -> tuple[Store, list[Source]]:
    """The photos and videos at a location, and the folder that their names are relative to."""
    store, names = find_files(location, _KNOWN_SUFFIXES, "photos or videos")
    is_file = store.uri() != open_store(location).uri()
    return store, [
        Source(
            _kind(store, name), location if is_file else os.path.join(location, name), name, store.uri(name)
        )
        for name in names
    ]


def _name_the_rest(folder: str) -> None:
    """A line for each suffix, so that a recording is not lost among a thousand annotation files."""
    listed = {name for name in open_store(folder).names() if not is_hidden(name)}
    rest = sorted(listed - set(photo_names(listed, _KNOWN_SUFFIXES)), key=natural_order)
    for suffix, names in groupby(sorted(rest, key=suffix_of), suffix_of):
        reason = "overlays" if suffix in _KNOWN_SUFFIXES else "unknown suffix"
        log.warning("Not counted in %s (%s): %s", folder, reason, first_few(list(names)))


def _kind(store: Store, name: str) -> Literal["photo", "video"]:
    if suffix_of(name) in _KNOWN_SUFFIXES:
        return "photo" if suffix_of(name) in SUFFIXES else "video"
    # Recorders make up suffixes, so a file that the user names is judged by its content.
    with (
        store.local_file(name) as path,
        suppress(OSError, Image.DecompressionBombError),
        Image.open(path) as image,
    ):
        return "video" if image.format == "MPEG" else "photo"
    return "video"
