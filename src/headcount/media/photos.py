"""Finding photos, and the one reader that every step uses."""

import io
import re
from collections.abc import Iterable
from pathlib import PurePosixPath

import numpy as np
from PIL import ExifTags, Image, ImageOps, UnidentifiedImageError
from pillow_heif import register_heif_opener

from headcount.errors import HeadcountError, UnreadablePhotoError, first_line
from headcount.geometry import Pixels
from headcount.storage.store import Store, open_store, split_location

FOLDS = 5
MAX_PIXELS = 250_000_000
SUFFIXES = {
    ".jpg",
    ".jpeg",
    ".jfif",
    ".png",
    ".webp",
    ".tif",
    ".tiff",
    ".bmp",
    ".gif",
    ".heic",
    ".heif",
    ".avif",
}
OVERLAY_SUFFIX = ".overlay.jpg"
VIDEO_OVERLAY_SUFFIX = ".overlay.mp4"
"""One of these ends the name of all that we draw, so that none is taken for an input or replaces one."""
_FORMATS = ("JPEG", "PNG", "WEBP", "TIFF", "BMP", "GIF", "AVIF", "HEIF")

register_heif_opener()
Image.MAX_IMAGE_PIXELS = MAX_PIXELS


def natural_order(name: str) -> tuple[list[str | int], str]:
    """A sort key that puts IMG_2 before IMG_10."""
    parts = re.split(r"(\d+)", name.casefold())
    return [int(part) if index % 2 else part for index, part in enumerate(parts)], name


def is_hidden(name: str) -> bool:
    return any(part.startswith(".") or part == "__MACOSX" for part in name.split("/"))


def suffix_of(name: str) -> str:
    return PurePosixPath(name).suffix.lower()


def photo_names(names: Iterable[str], suffixes: set[str] = SUFFIXES) -> list[str]:
    inputs = (name for name in names if not name.endswith((OVERLAY_SUFFIX, VIDEO_OVERLAY_SUFFIX)))
    return sorted(
        (name for name in inputs if suffix_of(name) in suffixes and not is_hidden(name)), key=natural_order
    )


def find_photos(location: str) -> tuple[Store, list[str]]:
    return find_files(location, SUFFIXES, "photos")


def find_files(location: str, suffixes: set[str], kind: str) -> tuple[Store, list[str]]:
    """The files under a folder or S3 prefix, in natural order; or the one file that it names."""
    if not location:
        raise HeadcountError("the photos' address is empty; give a folder or an s3:// prefix")
    store = open_store(location)
    if names := photo_names(store.names(), suffixes):
        return store, names
    parent, name = split_location(location)
    if name and parent.exists(name):
        return parent, [name]
    raise HeadcountError(
        f"no {kind} at {location}; check the path, and that it holds JPEG, PNG, WebP, TIFF or HEIC files"
    )


def split_fold(names: list[str], fold: int) -> tuple[list[str], list[str]]:
    """The photos outside and inside one of five equal blocks, numbered from 1."""
    if len(names) < FOLDS:
        raise HeadcountError(f"{len(names)} photos cannot make {FOLDS} folds; leave --fold out")
    start, end = (len(names) * edge // FOLDS for edge in (fold - 1, fold))
    return names[:start] + names[end:], names[start:end]


def read_file(store: Store, name: str) -> bytes:
    try:
        return store.read(name)
    except OSError as error:
        raise UnreadablePhotoError(
            f"cannot read {store.uri(name)}: {error.strerror or 'it is gone'}"
        ) from error


def read_photo(store: Store, name: str) -> Pixels:
    return decode_photo(read_file(store, name), store.uri(name))


def decode_photo(data: bytes, source: str) -> Pixels:
    """Upright (H, W, 3) RGB."""
    try:
        with Image.open(io.BytesIO(data), formats=_FORMATS) as image:
            if image.width * image.height > MAX_PIXELS:
                raise Image.DecompressionBombError
            return upright_rgb(image)
    except Image.DecompressionBombError as error:
        limit = MAX_PIXELS // 10**6
        raise UnreadablePhotoError(f"cannot read {source}: it is over {limit} megapixels") from error
    except UnidentifiedImageError as error:
        raise UnreadablePhotoError(f"cannot read {source}: it is not a photo") from error
    except (OSError, ValueError, SyntaxError, EOFError, RuntimeError) as error:
        raise UnreadablePhotoError(f"cannot read {source}: {first_line(error)}") from error


def upright_rgb(image: Image.Image) -> Pixels:
    image.load()
    if image.getexif().get(ExifTags.Base.Orientation, 1) != 1:  # Or it would make a copy for nothing.
        image = ImageOps.exif_transpose(image)
    if image.mode in ("I", "F"):
        raise ValueError("32-bit pixels have no agreed range; save it with 8 or 16 bits")
    if image.mode.startswith("I;16"):  # Pillow's conversion clips these to white.
        image = Image.fromarray((np.asarray(image) >> 8).astype(np.uint8))
    return np.asarray(image if image.mode == "RGB" else image.convert("RGB"))


def encode_jpeg(photo: Pixels, quality: int = 88) -> bytes:
    buffer = io.BytesIO()
    Image.fromarray(photo).save(buffer, "JPEG", quality=quality)
    return buffer.getvalue()
