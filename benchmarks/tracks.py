"""Line crossings, dwell and steadiness on PETS 2009, against its annotated tracks."""

import json
import tempfile
from pathlib import Path
from xml.etree import ElementTree

import numpy as np

from benchmarks.scenes import HEAD_ABOVE_CENTRE
from headcount import Counter

_FRAME_RATE = 10
_CLEAR = 3  # In pixels: annotated boxes jitter too.
_FEWEST_CROSSINGS = 10
_ZONES = [(250, 150, 550, 330), (500, 130, 768, 330), (0, 100, 400, 576), (300, 170, 450, 280)]


def annotated_tracks(data: Path) -> list[np.ndarray]:
    """For each person, rows of the frame's number and their head's x and y."""
    tracks: dict[str, list[tuple[float, ...]]] = {}
    for number, frame in enumerate(ElementTree.parse(data / "PETS2009/S2L1.xml").iter("frame")):
        for person in frame.iter("object"):
            x, y, height = (float(person[0].attrib[key]) for key in ("xc", "yc", "h"))
            tracks.setdefault(person.attrib["id"], []).append((number, x, y - HEAD_ABOVE_CENTRE * height))
    return [np.array(track) for track in tracks.values()]


def annotated_crossings(tracks: list[np.ndarray], line: np.ndarray) -> tuple[int, int]:
    length = np.linalg.norm(line[1] - line[0])
    (dx, dy), inward, outward = (line[1] - line[0]) / length, 0, 0
    for track in tracks:
        along, right = ((track[:, 1:] - line[0]) @ [[dx, -dy], [dy, dx]]).T
        along, right = along[abs(right) > _CLEAR], right[abs(right) > _CLEAR]
        crosses = (right[1:] * right[:-1] < 0) & (along[1:] >= 0) & (along[1:] <= length)
        inward, outward = (
            inward + (crosses & (right[1:] > 0)).sum(),
            outward + (crosses & (right[1:] < 0)).sum(),
        )
    return int(inward), int(outward)


def movement(counter: Counter, data: Path) -> list[list[str]]:
    random, tracks = np.random.default_rng(1), annotated_tracks(data)
    middles, angles = random.uniform((200, 150), (680, 330), (100, 2)), random.uniform(0, np.pi, 100)
    reach = np.column_stack([np.cos(angles), np.sin(angles)]) * random.uniform(80, 200, (100, 1))
    lines = np.stack([middles - reach, middles + reach], axis=1).clip(0, (768, 576))
    drawn = {
        "lines": [
            {"name": str(n), "from": start, "to": end} for n, (start, end) in enumerate(lines.tolist())
        ],
        "zones": [
            {"name": str(n), "polygon": [(x0, y0), (x1, y0), (x1, y1), (x0, y1)], "dwell": True}
            for n, (x0, y0, x1, y1) in enumerate(_ZONES)
        ],
    }
    with tempfile.TemporaryDirectory() as folder:
        (zones := Path(folder, "zones.json")).write_text(json.dumps(drawn))
        readings = [
            each.to_json(heads=False) for each in counter.scan(data / "PETS2009/S2L1.avi", zones=zones)
        ]
    true = np.array([sum(annotated_crossings(tracks, line)) for line in lines])
    found = np.array([sum(each.values()) for each in readings[-1]["lines"].values()])
    errors = (abs(found - true) / true.clip(1))[true >= _FEWEST_CROSSINGS]
    stays = [
        f"{zone['dwell']['mean']} for {_mean_stay(tracks, box):.1f}"
        for zone, box in zip(readings[-1]["zones"].values(), _ZONES, strict=True)
    ]
    people = np.bincount(np.concatenate([track[:, 0] for track in tracks]).astype(int))
    people = people[[round(each["time"] * _FRAME_RATE) for each in readings]]
    series = people, *(np.array([each[key] for each in readings]) for key in ("frame_count", "count"))
    return [
        [
            f"crossings of {len(errors)} random lines",
            f"{errors.mean():.1%} off on average; {(errors <= 0.1).mean():.0%} within 10%; "
            f"{errors.max():.0%} at worst",
        ],
        ["mean dwell in four zones, seconds", "; ".join(stays)],
        [
            "change between readings: truth, frames, steadied",
            ", ".join(f"{abs(np.diff(each)).mean():.2f}" for each in series),
        ],
        ["MAE: frames, steadied", ", ".join(f"{abs(each - people).mean():.2f}" for each in series[1:])],
    ]


def _mean_stay(tracks: list[np.ndarray], box: tuple[int, ...]) -> float:
    """Of the visits that end within the recording."""
    stays, last = [], max(track[-1, 0] for track in tracks)
    for track in tracks:
        inside = track[((track[:, 1:] > box[:2]) & (track[:, 1:] < box[2:])).all(axis=1), 0]
        visits = np.split(inside, np.flatnonzero(np.diff(inside) > _FRAME_RATE) + 1)
        stays += [
            np.ptp(visit) / _FRAME_RATE for visit in visits if len(visit) and visit[-1] < last - _FRAME_RATE
        ]
    return float(np.mean(stays))
