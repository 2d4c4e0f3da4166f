"""The command, start-up included, on small and large inputs."""

import tempfile
from pathlib import Path

from benchmarks.timing import python, show


def main(ref: str, data: Path) -> None:
    photos = sorted((data / "ShanghaiTech/part_B/test_data/images").iterdir())
    count = "-m", "headcount", "count", "--json", "--model", ref
    with tempfile.TemporaryDirectory() as folder:
        python("-m", "benchmarks.inputs", photos[0], folder)
        drawn = "--overlay", f"{folder}/overlays", "--report", f"{folder}/report.html"
        quick = {
            "import torch": ("-c", "import torch"),
            "headcount --help": ("-m", "headcount", "--help"),
            "count 1 photo": (*count, photos[0]),
            "count 1 thumbnail of 160x120": (*count, f"{folder}/1000/0.jpg"),
        }
        slow = {
            "count 30 photos": (*count, *photos[:30]),
            "count 300 photos": (*count, *photos[:300]),
            "count 1,000 thumbnails": (*count, f"{folder}/1000"),
            "count 10,000 thumbnails": (*count, f"{folder}/10000"),
            "10 seconds of 1080p video": (*count, f"{folder}/1080p.mp4"),
            "10 seconds of 4K video": (*count, f"{folder}/4K.mp4"),
            "count 9 megapixels": (*count, f"{folder}/10.jpg"),
            "count 102 megapixels": (*count, f"{folder}/100.jpg"),
            "6 minutes of 320x240 video, overlay and report": (*count, *drawn, f"{folder}/6.mp4"),
            "60 minutes of it": (*count, *drawn, f"{folder}/60.mp4"),
        }
        rows = [[name, *sorted(python(*line) for _ in range(5))[2]] for name, line in quick.items()]
        rows += [[name, *python(*line)] for name, line in slow.items()]
    show(["a new process", "seconds", "peak GB"], rows)
