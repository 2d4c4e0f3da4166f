"""What runs a model's network: ONNX Runtime in int8 on a CPU, and PyTorch everywhere else."""

from typing import Literal, Protocol

import cv2
import numpy as np

from headcount.counting.model_files import damaged
from headcount.geometry import Floats, Pixels

Precision = Literal["fastest", "fp32"]


class Engine(Protocol):
    batch: int
    """How many tiles it takes at once."""

    def __call__(self, tiles: Pixels) -> Floats:
        """(B, H, W, 3) RGB to (B, 4, H / 4, W / 4): density, centre score, log width and log height."""


class OnnxEngine:
    batch = 1

    def __init__(self, graph: bytes, callers: int = 1) -> None:
        """`callers` is how many threads will call it at once."""
        import onnxruntime

        self.graph = graph
        options = onnxruntime.SessionOptions()
        # Its own default ignores a container's limit.
        options.intra_op_num_threads = cv2.getNumberOfCPUs() - callers + 1
        options.add_session_config_entry("session.force_spinning_stop", "1")
        try:
            self._session = onnxruntime.InferenceSession(graph, options, ["CPUExecutionProvider"])
        except Exception as error:  # Its errors share no other base class.
            raise damaged(error) from error

    def __call__(self, tiles: Pixels) -> Floats:
        return np.asarray(self._session.run(None, {"photos": with_alpha(tiles)})[0])


def with_alpha(photos: Pixels) -> Pixels:
    """The int8 graph takes opaque RGBA: the fast kernels want their channels in fours."""
    rows = cv2.cvtColor(photos.reshape(-1, *photos.shape[2:]), cv2.COLOR_RGB2RGBA)
    return np.asarray(rows, np.uint8).reshape(*photos.shape[:3], 4)
