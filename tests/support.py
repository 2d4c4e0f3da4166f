"""Helpers that several test files use."""

import json
import os
import sys
import time
from dataclasses import dataclass
from pathlib import Path

import av
import numpy as np
import pytest
import torch

from headcount.geometry import map_shape
from headcount.labelling.merge import guess_heads
from headcount.labelling.sheet import Sheet
from headcount.labels import MASK_SHAPE, Labels, People

ROOT = Path(__file__).parent.parent
TINY = {
    "labelling": {"int8": False, "min_patch": 256, "prompts": 1, "prompts_min_width": 40},
    "training": {"steps": 80, "batch": 4, "crop": 128, "min_scale": 0.5},
    "reprompting": {"max_prompts": 8},
    "samples": 1,
}


def unavailable(reason):
    (pytest.fail if os.environ.get("HEADCOUNT_REQUIRE_ALL") else pytest.skip)(reason)


@dataclass
class Result:
    status: int
    out: str
    err: str

    def json(self):
        assert self.status == 0, self.err
        return json.loads(self.out)

    def error(self):
        """The one line that a user's mistake must end with."""
        assert self.status != 0
        assert "Traceback" not in self.err
        last = self.err.strip().splitlines()[-1]
        assert last.startswith("error: ")
        return last


def command(*arguments):
    return [sys.executable, "-m", "headcount", *map(str, arguments)]


def wait_until(condition, what, seconds=180):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, f"gave up waiting for {what}"
        time.sleep(0.05)
    return result


def people_at(boxes, score=0.99):
    """People whose masks fill their boxes."""
    boxes = np.array(boxes, np.float32).reshape(-1, 4)
    count = len(boxes)
    masks = np.full((count, *MASK_SHAPE), 255, np.uint8)
    return People(
        boxes, masks, np.full(count, score, np.float32), guess_heads(boxes), np.ones(count, np.uint8)
    )


def labels_of(people, height, width, uncertain=False):
    shape = map_shape(height, width)
    return Labels(people, np.full(shape, uncertain), np.zeros(shape, bool))


def write_video(path, frames, rate=10, rotation=0, options=None, codec="libx264"):
    """`rotation` is the turn, anticlockwise, that a player must give the frames."""
    with av.open(str(path), "w", container_options=options) as container:
        stream = container.add_stream(codec, rate, {"crf": "12", "preset": "ultrafast", "g": "5"})
        stream.cctx.height, stream.cctx.width = frames[0].shape[:2]
        if rotation:
            stream.set_display_rotation(rotation)
        for frame in frames:
            container.mux(stream.encode(av.VideoFrame.from_ndarray(np.ascontiguousarray(frame), "rgb24")))
        container.mux(stream.encode())
    return path


def draw(page, camera, tool, corners):
    """On the site's page. Corners are shares of the picture."""
    section = page.locator("section").filter(has=page.get_by_role("heading", name=camera, exact=True))
    section.get_by_role("button", name=tool, exact=True).click()
    box = (picture := section.locator("svg")).bounding_box()
    for x, y in np.clip(corners, 0.005, 0.995).tolist():
        picture.click(position={"x": x * box["width"], "y": y * box["height"]})
    page.keyboard.press("Enter")


class BoxFiller:
    """A SAM that masks the middle `share` of each box's width, with logits of `certainty`."""

    sheet = Sheet(448, 64, 112)
    batch = 5

    def __init__(self, certainty=9.0, share=1.0):
        self.certainty, self.share, self.prompts = certainty, share, 0

    def embed(self, pixels):
        return []

    def prompt(self, embedding, portraits, boxes, points):
        self.prompts += len(boxes)
        logits = torch.full((len(boxes), 28, 16), -9.0)
        for mask, (x0, y0, x1, y1) in zip(logits, boxes / 4, strict=True):
            inset = (x1 - x0) * (1 - self.share) / 2
            mask[round(y0) : round(y1), round(x0 + inset) : round(x1 - inset)] = self.certainty
        return logits
