"""A model as an ONNX graph: in fp32 for other programs, and in int8 for ours."""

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

from headcount.counting.engine import Engine, OnnxEngine, with_alpha
from headcount.counting.inference import Mapper, TorchEngine
from headcount.counting.model_files import Model
from headcount.data.arrays import Bytes
from headcount.errors import first_line
from headcount.progress import log

_TOLERANCE = 0.02


class _NamedMaps(Mapper):
    def forward(self, photos: torch.Tensor) -> tuple[torch.Tensor, ...]:  # type: ignore[override]
        maps = super().forward(photos)
        return maps[:, 0].sum((1, 2)), maps[:, 0], maps[:, 1], maps[:, 2:].exp()


class _RgbaMapper(Mapper):
    mean, std = (*Mapper.mean, 1), (*Mapper.std, 1)

    def __init__(self, model: Model) -> None:
        super().__init__(model)
        for conv in self.modules():
            if isinstance(conv, nn.Conv2d) and conv.in_channels == 3:
                conv.weight = nn.Parameter(nn.functional.pad(conv.weight, (0, 0, 0, 0, 0, 1)))


def export_onnx(model: Model) -> bytes:
    graph = _trace(_NamedMaps(model), ["count", "density", "centres", "sizes"])
    return bytes(graph.SerializeToString())


def quantize(model: Model, crops: Bytes) -> bytes | None:
    """An int8 graph, calibrated on (N, H, W, 3) crops; None if there is none that counts them the same."""
    try:
        quantized = _int8_graph(model, crops)
        rough = _total(OnnxEngine(quantized), crops)
    except Exception as error:  # Any timm network can be the backbone, and its training must not be lost.
        log.info("This model has no int8 form (%s), so it will run in PyTorch", first_line(error))
        return None
    exact = _total(TorchEngine(model, "fp32"), crops)
    if abs(rough - exact) > _TOLERANCE * exact:
        log.info("In int8 this model counts %.1f for %.1f, so it will run in PyTorch", rough, exact)
        return None
    return quantized


def _total(engine: Engine, crops: Bytes) -> float:
    return sum(float(engine(crop[None])[0, 0].sum()) for crop in crops)


def _int8_graph(model: Model, crops: Bytes) -> bytes:
    graph = _trace(_RgbaMapper(model), ["maps"])
    # The last layers, and all that follows them, stay in fp32.
    last_layers = ("network.density", "network.detection")
    body = takewhile(
        lambda node: not any(name.startswith(last_layers) for name in node.input), graph.graph.node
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


def _trace(mapper: Mapper, outputs: Sequence[str]) -> onnx.ModelProto:
    with _quietly():
        program = torch.onnx.export(
            mapper,
            (torch.zeros(2, 70, 101, len(mapper.mean), dtype=torch.uint8),),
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


@contextmanager
def _quietly() -> Iterator[None]:
    """The exporter and the quantizer give advice that is meant for developers."""
    logging.disable(logging.WARNING)
    try:
        with warnings.catch_warnings(action="ignore"):
            yield
    finally:
        logging.disable(logging.NOTSET)
