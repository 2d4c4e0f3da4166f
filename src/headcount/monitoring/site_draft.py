"""A first site file, the page to draw on, and frames to count for a calibration."""

import csv
import io
import math
import re
from collections.abc import Sequence
from pathlib import PurePosixPath
from urllib.parse import urlsplit

from headcount.counting.counter import PixelCounter
from headcount.counting.model_files import read_starter
from headcount.errors import HeadcountError
from headcount.geometry import Pixels
from headcount.media.addresses import is_stream, with_secrets_as, without_password
from headcount.media.feed import feed, refuse
from headcount.media.frames import Source
from headcount.media.photos import encode_jpeg
from headcount.rendering.overlays import blur_heads
from headcount.rendering.page import render, thumbnail
from headcount.runtime.progress import log
from headcount.sites.camera import Camera
from headcount.sites.layout import size_of
from headcount.sites.site_file import SITE_FILE, Site, SiteCamera, SiteFile, is_site_file
from headcount.steps.frame_choice import choose_frames
from headcount.steps.recordings import survey
from headcount.storage.outputs import OutputStore
from headcount.storage.store import open_store
from headcount.training.views import background

PAGE, COUNTS = "site.html", "to-count/counts.csv"
_TO_COUNT, _FEWEST_A_CAMERA = 10, 5
_SECONDS_FOR_A_PICTURE = 70


def draft_site(sources: Sequence[str], out: str) -> dict[str, str]:
    """Returns what was written, and what each is for. Given a site file, it writes only the page."""
    folder = OutputStore(open_store(out))
    is_new = not (len(sources) == 1 and is_site_file(sources[0]))
    site = Site(_cameras(sources), open_store(""), "") if is_new else Site.read(sources[0])
    for name in [PAGE, *[SITE_FILE, COUNTS] * is_new]:
        folder.check(name)
    starter, cameras, pictures, to_count = PixelCounter(read_starter()), [], [], dict[str, bytes]()
    for camera in site.cameras:
        inputs = site.recordings(camera)
        frames = _frames(camera, inputs, max(math.ceil(_TO_COUNT / len(site.cameras)), _FEWEST_A_CAMERA))
        if inputs[0].kind != "stream":
            to_count |= {
                f"{camera.folder}/{number}.jpg": encode_jpeg(each, 95)
                for number, each in enumerate(frames, 1)
            }
        # Whoever moves is gone from the median.
        view = background([frame for frame in frames if frame.shape == frames[0].shape])
        pictures.append(thumbnail(blur_heads(view, starter.look(view).possible_heads), 1600))
        changes = {"size": camera.size or size_of(view), "source": _without_secrets(camera.source, camera)}
        changes["recordings"] = tuple(_without_secrets(each, camera) for each in camera.recordings)
        cameras.append(camera.model_copy(update=changes))
    file, written = SiteFile(cameras=tuple(cameras)), {}
    folder.create()
    if is_new:
        folder.write(SITE_FILE, file.to_yaml())
        written[folder.uri(SITE_FILE)] = "the site file"
    folder.write(PAGE, render("site.html", cameras=file.keys()["cameras"], pictures=pictures))
    written[folder.uri(PAGE)] = "open it to draw, and save over the site file"
    if is_new and to_count:
        for name, picture in to_count.items():
            folder.write(f"{PurePosixPath(COUNTS).parent}/{name}", picture)
        # With ./ in front, no name can start a formula.
        csv.writer(table := io.StringIO()).writerows(
            [("file", "count"), *((f"./{name}", "") for name in to_count)]
        )
        folder.write(COUNTS, table.getvalue().encode("utf-8-sig"))
        written[folder.uri(COUNTS)] = "fill it in, for `headcount calibrate`"
    return written


def _cameras(sources: Sequence[str]) -> tuple[SiteCamera, ...]:
    cameras: dict[str, SiteCamera] = {}
    for source in sources:
        if not source.strip() or is_site_file(source):
            raise HeadcountError("give a recording, folder or stream for each camera; or one site file alone")
        if is_stream(source):
            place = urlsplit(without_password(source))
            name = f"{place.hostname}{place.path}".partition("=")[0]
        else:
            source = source if re.match(r"\w\w+:/", source) else open_store(source).uri()
            name = PurePosixPath(source).stem
        camera = first = SiteCamera(name=name.strip() or "camera", source=source)
        for number in range(1, len(sources) + 1):
            camera = SiteCamera(name=first.folder[:50] + f"-{number}" * (number > 1), source=source)
            if cameras.setdefault(camera.folder.casefold(), camera) is camera:
                break
    return tuple(cameras.values())


def _frames(camera: SiteCamera, inputs: list[Source], count: int) -> list[Pixels]:
    if inputs[0].kind == "stream":
        batches = feed(inputs[:1], 1, 1, _SECONDS_FOR_A_PICTURE, refuse)
        frames = [frame.pixels for frame in next(filter(None, batches), [])]
        batches.close()
    else:
        recordings = survey(inputs, lambda problem: log.warning("Skipped: %s", problem))
        frames = [each.pixels for each in choose_frames(recordings, Camera(), count, 0, log.warning)]
    if not frames:
        raise HeadcountError(f"camera '{camera.name}' gives no picture in which anything can be seen")
    return frames


def _without_secrets(address: str, camera: SiteCamera) -> str:
    if not is_stream(address):
        return address
    stem = re.sub(r"\W+", "_", camera.folder.upper(), flags=re.ASCII).strip("_")
    variable = re.sub(r"^(?=\d|_)", "CAMERA_", f"{stem}_PASSWORD")
    if (safe := with_secrets_as(address, variable)) != address:
        needed = " and ".join(dict.fromkeys(re.findall(r"\$\{(\w+)\}", safe)))
        log.warning(
            "The password of '%s' is not written down; set %s in the environment", camera.name, needed
        )
    return safe
