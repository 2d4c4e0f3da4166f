"""ONNX graphs from PyTorch modules that take photos as bytes, and their int8 form."""

import logging
import tempfile
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from itertools import takewhile
from pathlib import Path

import numpy as np
import onnx
import torch
from onnxruntime import quantization
from torch import nn

from headcount.counting.engine import with_alpha
from headcount.data.arrays import Bytes


def trace(module: nn.Module, outputs: Sequence[str], channels: int = 3) -> onnx.ModelProto:
    with _quietly():
        program = torch.onnx.export(
            module,
            (torch.zeros(2, 70, 101, channels, dtype=torch.uint8),),
            input_names=["photos"],
            output_names=outputs,
            dynamic_shapes=({0: "batch", 1: "height", 2: "width"},),
            opset_version=18,
            verbose=False,
        )
    assert program
    graph = program.model_proto
    for node in graph.graph.node:
        del node.metadata_props[:]  # Stack traces, with this machine's paths in them.
    return graph


def int8_graph(module: nn.Module, crops: Bytes, exact_from: tuple[str, ...] = ()) -> bytes:
    """A graph for an `OnnxEngine`, calibrated on (N, H, W, 3) crops. `module` is changed to take RGBA.

    The layers named in `exact_from`, and all that follows them, stay in fp32.
    """
    for conv in module.modules():
        if isinstance(conv, nn.Conv2d) and conv.in_channels == 3:
            conv.weight = nn.Parameter(nn.functional.pad(conv.weight, (0, 0, 0, 0, 0, 1)))
    graph = trace(module, ["maps"], channels=4)
    body = takewhile(
        lambda node: not any(name.startswith(exact_from) for name in node.input), graph.graph.node
    )
    with tempfile.TemporaryDirectory() as scratch, _quietly():
        path = Path(scratch, "int8.onnx")
        quantization.quantize_static(
            graph,
            path,
            _Calibration(crops),
            op_types_to_quantize=["Conv", "Relu", "Add", "MaxPool", "Resize"],
            per_channel=True,
            reduce_range=True,  # Or sums overflow on x86 processors that lack VNNI.
            activation_type=quantization.QuantType.QUInt8,
            nodes_to_quantize=[node.name for node in body],
            extra_options={"CalibMovingAverage": True, "CalibMovingAverageConstant": 0.1},
        )
        return path.read_bytes()


class _Calibration(quantization.CalibrationDataReader):  # type: ignore[misc]
    def __init__(self, crops: Bytes) -> None:
        self._batches = (
            {"photos": with_alpha(batch)} for batch in np.array_split(crops, max(len(crops) // 8, 1))
        )

    def get_next(self) -> dict[str, Bytes] | None:
        return next(self._batches, None)


@contextmanager
def _quietly() -> Iterator[None]:
    """The exporter and the quantizer give advice that is meant for developers."""
    logging.disable(logging.WARNING)
    try:
        with warnings.catch_warnings(action="ignore"):
            yield
    finally:
        logging.disable(logging.NOTSET)
