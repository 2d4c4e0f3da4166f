"""Building the images and getting them to the cluster."""

import hashlib
import shutil
import tempfile
from pathlib import Path

from deploy.kubectl import run
from deploy.settings import ROOT, Settings
from headcount import __version__
from headcount.errors import HeadcountError

_INPUTS = {
    "worker": ("requirements.lock", "pyproject.toml", "README.md", "LICENSE", "src"),
    "mlflow": ("requirements.lock",),
}


def builder(settings: Settings) -> str:
    candidates = [settings.builder] if settings.builder else ["docker", "podman", "buildah"]
    if found := next(filter(shutil.which, candidates), None):
        return found
    raise HeadcountError(f"{' or '.join(candidates)} is not installed; it is needed to build the images")


def image_name(part: str, settings: Settings) -> str:
    """The tag is a digest of all that goes into the image, so a tag never changes its meaning."""
    digest = hashlib.sha256(repr(_build_arguments(part, settings)).encode())
    for name in (f"images/{part}.Dockerfile", *_INPUTS[part]):
        for path in sorted([ROOT / name, *(ROOT / name).rglob("*")]):
            if path.is_file() and "__pycache__" not in path.parts:
                digest.update(path.relative_to(ROOT).as_posix().encode() + b"\0" + path.read_bytes())
    registry = settings.registry.rstrip("/") or "localhost"
    return f"{registry}/headcount-{part}:{__version__}-{digest.hexdigest()[:12]}"


def build(part: str, settings: Settings, *flags: str) -> str:
    name, dockerfile = image_name(part, settings), str(ROOT / "images" / f"{part}.Dockerfile")
    arguments = _build_arguments(part, settings)
    run(builder(settings), "build", *flags, *arguments, "-f", dockerfile, "-t", name, str(ROOT), show=True)
    return name


def publish(name: str, settings: Settings, context: str) -> None:
    """Push to the registry or, without one, load into the kind cluster."""
    program = builder(settings)
    if settings.registry:
        run(program, "push", name, show=True)
        return
    with tempfile.TemporaryDirectory() as scratch:
        archive = str(Path(scratch, "image.tar"))
        if program == "buildah":
            run(program, "push", name, f"docker-archive:{archive}:{name}", show=True)
        else:
            run(program, "save", "-o", archive, name, show=True)
        run("kind", "load", "image-archive", archive, "--name", context.removeprefix("kind-"), show=True)


def _build_arguments(part: str, settings: Settings) -> list[str]:
    values = {"BASE": settings.base_image, "MODELS": settings.models if part == "worker" else ""}
    return [f"--build-arg={name}={value}" for name, value in values.items() if value]
