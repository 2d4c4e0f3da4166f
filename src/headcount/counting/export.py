"""A model as an ONNX graph: in fp32 for other programs, and in int8 for ours."""

from headcount.counting.engine import Engine, OnnxEngine, with_alpha
from headcount.counting.graphs import int8_graph, trace
from headcount.counting.inference import PhotoNetwork, RgbaNetwork, TorchEngine
from headcount.counting.model_files import Model
from headcount.counting.paired_stem import pair_stem
from headcount.counting.rounding import offset_rounding
from headcount.counting.whole_graph import whole_graph
from headcount.errors import first_line
from headcount.geometry import Pixels
from headcount.runtime.progress import log

CALIBRATION_CROPS = 96
_TOLERANCE = 0.02
_EXACT_LAYERS = "network.density", "network.detection"


def export_onnx(model: Model) -> bytes:
    network = PhotoNetwork(model, density_factor=model.calibration.factor if model.calibration else 1)
    return bytes(whole_graph(trace(network, ["maps"]), model.several_scales).SerializeToString())


def quantize(model: Model, crops: Pixels) -> bytes | None:
    """An int8 graph, calibrated on (N, H, W, 3) crops; None if there is none that counts them the same."""
    try:
        offset_rounding(network := RgbaNetwork(model), with_alpha(crops), _EXACT_LAYERS)
        quantized = int8_graph(network, crops, exact_from=_EXACT_LAYERS)
        if model.network == "lean":
            quantized = pair_stem(quantized)
        rough = _total(OnnxEngine(quantized), crops)
    except Exception as error:  # Any timm network can be the backbone, and its training must not be lost.
        log.info("This model has no int8 form (%s), so it will run in PyTorch", first_line(error))
        return None
    exact = _total(TorchEngine(model, "fp32"), crops)
    if abs(rough - exact) > _TOLERANCE * exact:
        log.info("In int8 this model counts %.1f for %.1f, so it will run in PyTorch", rough, exact)
        return None
    return quantized


def _total(engine: Engine, crops: Pixels) -> float:
    return sum(float(engine(crop[None])[0, 0].sum()) for crop in crops)
