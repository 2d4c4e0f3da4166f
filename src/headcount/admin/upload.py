"""Copying photos, recordings or a site to S3."""

import shutil
from collections.abc import Iterator
from typing import NamedTuple

from headcount.datasets import dataset_files
from headcount.errors import HeadcountError
from headcount.media.sources import list_files
from headcount.runtime.digests import file_digest
from headcount.runtime.progress import log, track
from headcount.sites.site_file import SITE_FILE, Site, SiteFile, find_site
from headcount.storage.store import Store, is_s3, open_store, split_location


class _File(NamedTuple):
    store: Store
    name: str
    new_name: str


def upload_folder(folder: str, location: str, *, overwrite: bool) -> tuple[int, int]:
    """Returns how many files were sent, and how many were there already."""
    if not is_s3(location):
        raise HeadcountError(f"'{location}' is not an S3 address; give s3://BUCKET/PREFIX")
    if site := find_site(folder):
        files = list(_recordings(site))
    else:
        # Nothing else in the folder is the pipeline's business.
        source, inputs = list_files(folder)
        names = [each.name for each in inputs] + dataset_files(open_store(folder))
        files = [_File(source, name, name) for name in names]
    destination = open_store(location)
    destination.create()
    existing, sent = set(destination.names()), 0

    def is_needed(name: str, is_same: bool) -> bool:
        if name in existing and not is_same and not overwrite:
            raise HeadcountError(
                f"{destination.uri(name)} differs; choose another prefix, or pass --overwrite"
            )
        return not is_same

    for store, name, new_name in track(files, "Uploading"):
        with store.local_file(name) as path:
            is_same = False
            if new_name in existing:
                with destination.local_file(new_name) as copy:
                    is_same = file_digest(copy) == file_digest(path)
            if is_needed(new_name, is_same):
                with destination.draft(new_name) as draft:
                    shutil.copyfile(path, draft)
                sent += 1
    if not site:
        return sent, len(files) - sent
    text = _moved(site, files).to_yaml()
    if is_needed(SITE_FILE, SITE_FILE in existing and destination.read(SITE_FILE) == text):
        destination.write(SITE_FILE, text)
        sent += 1
    log.info("Train on %s", destination.uri(SITE_FILE))
    return sent, len(files) + 1 - sent


def _recordings(site: Site) -> Iterator[_File]:
    for camera in site.cameras:
        taken = set()
        for source in site.recordings(camera):
            if source.kind == "stream":
                raise HeadcountError(f"camera '{camera.name}' is a stream; give it `recordings` to upload")
            if source.name in taken:
                raise HeadcountError(
                    f"camera '{camera.name}' has two recordings named {source.name}; rename one"
                )
            taken.add(source.name)
            yield _File(*split_location(source.address), f"{camera.folder}/{source.name}")


def _moved(site: Site, files: list[_File]) -> SiteFile:
    """With the copies as its recordings, and no address of a camera or a model."""
    copies = {
        camera.folder: tuple(each.new_name for each in files if each.new_name.startswith(f"{camera.folder}/"))
        for camera in site.cameras
    }
    return SiteFile(
        cameras=tuple(
            camera.model_copy(
                update={"source": camera.folder, "recordings": copies[camera.folder], "model": None}
            )
            for camera in site.cameras
        )
    )
