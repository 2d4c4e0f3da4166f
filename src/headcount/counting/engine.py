"""What runs a model's network: ONNX Runtime in int8 on a CPU, and PyTorch everywhere else."""

import threading
from functools import cache, partial
from typing import Any, Literal, Protocol

import cv2
import numpy as np

from headcount.counting.model_files import damaged
from headcount.geometry import Floats, Pixels
from headcount.runtime.workers import team_size

Precision = Literal["fastest", "fp32"]


class Engine(Protocol):
    batch: int
    """How many tiles it takes at once."""

    def __call__(self, tiles: Pixels) -> Floats:
        """(B, H, W, 3) RGB to (B, 4, H / 4, W / 4): density, centre score, log width and log height."""


class OnnxEngine:
    batch = 1

    def __init__(self, graph: bytes) -> None:
        self._session_for = cache(partial(_session, graph))
        self._building = threading.Lock()  # Or each of a team would build the session that they share.
        self._session_for(1)  # So that a damaged graph is refused when it is loaded.

    def __call__(self, tiles: Pixels) -> Floats:
        with self._building:
            session = self._session_for(team_size())
        return np.asarray(session.run(None, {"photos": with_alpha(tiles)})[0])


def _session(graph: bytes, callers: int) -> Any:
    """Its threads and its callers make one for each core."""
    import onnxruntime

    options = onnxruntime.SessionOptions()
    # Its own default ignores a container's limit.
    options.intra_op_num_threads = max(cv2.getNumberOfCPUs() - callers + 1, 1)
    options.add_session_config_entry("session.force_spinning_stop", "1")
    try:
        return onnxruntime.InferenceSession(graph, options, ["CPUExecutionProvider"])
    except Exception as error:  # Its errors share no other base class.
        raise damaged(error) from error


def with_alpha(photos: Pixels) -> Pixels:
    """The int8 graph takes opaque RGBA: the fast kernels want their channels in fours."""
    rows = cv2.cvtColor(photos.reshape(-1, *photos.shape[2:]), cv2.COLOR_RGB2RGBA)
    return np.asarray(rows, np.uint8).reshape(*photos.shape[:3], 4)
