"""How the loop's steps grow with ten times the photos, and with ten times the people in one."""

import json
import tempfile
from pathlib import Path

from PIL import Image

from benchmarks.timing import printed_by, show

_STEPS = ("label", "localize", "train", "evaluate", "register", "reprompt")
_SIDE = 256
# From the starter, so that re-prompting has real peaks after so little training.
_SETTINGS = {"holdout": 0, "stages": 2, "training": {"steps": 10, "learning_rate": 1e-5, "int8": False}}


def main(_: str, data: Path) -> None:
    photo = Image.open(data / "ShanghaiTech/part_A/train_data/images/IMG_206.jpg")
    crops = [
        photo.crop((200 + shift, photo.height - _SIDE, 200 + shift + _SIDE, photo.height))
        for shift in range(10)
    ]
    mosaic = Image.new("RGB", (5 * _SIDE, 2 * _SIDE))
    for number, crop in enumerate(crops):
        mosaic.paste(crop, (number % 5 * _SIDE, number // 5 * _SIDE))
    inputs = {"1 photo": crops[:1], "10 photos": crops, "1 photo, 10 times the people": [mosaic]}
    show(
        ["headcount run", *_STEPS, "all", "peak GB"],
        [[name, *_run(photos)] for name, photos in inputs.items()],
    )


def _run(photos: list[Image.Image]) -> list[float]:
    with tempfile.TemporaryDirectory() as folder:
        for number, photo in enumerate(photos):
            photo.save(f"{folder}/{number}.png")
        Path(folder, "config").write_text(json.dumps(_SETTINGS))
        options = f"--config={folder}/config", f"--home={folder}/.home", "--init=starter", "--json"
        cost, output = printed_by("-m", "headcount", "run", folder, *options)
    first, second = (stage["seconds"] for stage in json.loads(output)["stages"])
    return [*((second | first)[step] for step in _STEPS), *cost]
