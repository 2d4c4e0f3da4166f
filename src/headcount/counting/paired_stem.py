"""The lean network's first layer in int8, rearranged to give two neighbouring outputs at once.

ONNX Runtime's kernels want many channels, so as trained, that layer takes a third of the network's time.
Read four pixels at a time, the same bytes have 16 channels and give 64. The results are the very same.
"""

import numpy as np
import onnx
from onnx import helper, numpy_helper

_LAYER = "network.backbone.conv1"
_PER_OUTPUT = (
    "weight_scale",
    "weight_zero_point",
    "bias_quantized",
    "bias_quantized_scale",
    "bias_quantized_zero_point",
)


def pair_stem(quantized: bytes) -> bytes:
    model = onnx.load_from_string(quantized)
    graph = model.graph
    _pair_weights({tensor.name.removeprefix(f"{_LAYER}."): tensor for tensor in graph.initializer})
    nodes = list(graph.node)
    at = next(index for index, node in enumerate(nodes) if f"{_LAYER}.bias" in node.input)
    # The first two go: bytes that are cast to floats and quantized with a step of one are the same bytes.
    cast, _, dequantize, conv, requantize = nodes[at - 3 : at + 2]
    del conv.attribute[:]
    conv.attribute.extend(
        [helper.make_attribute("strides", [2, 1]), helper.make_attribute("pads", [2, 0] * 2)]
    )
    margins = helper.make_node("Constant", [], ["margins"], value_ints=[0, 0, 0, 2] * 2)
    padded = helper.make_node("Pad", [cast.input[0], "margins"], ["padded"])
    before = [margins, padded, *_regrouped("padded", "fours", channels=16)]
    after = _regrouped("pairs", requantize.output[0], channels=32)
    dequantize.input[0], requantize.output[0] = "fours", "pairs"
    nodes[at - 3 : at + 2] = [*before, dequantize, conv, requantize, *after]
    del graph.node[:], graph.value_info[:]
    graph.node.extend(nodes)
    return bytes(model.SerializeToString())


def _pair_weights(tensors: dict[str, onnx.TensorProto]) -> None:
    """From (32, 4, 5, 5) kernels to (64, 16, 5, 2). The second output's lie two pixels further on."""
    kernels = numpy_helper.to_array(tensors["weight_quantized"])
    both = np.vstack([np.pad(kernels, [(0, 0)] * 3 + [margins]) for margins in ((0, 3), (2, 1))])
    paired = {name: np.tile(numpy_helper.to_array(tensors[name]), 2) for name in _PER_OUTPUT}
    paired["weight_quantized"] = both.reshape(64, 4, 5, 2, 4).transpose(0, 4, 1, 2, 3).reshape(64, 16, 5, 2)
    for name, values in paired.items():
        tensors[name].CopyFrom(numpy_helper.from_array(values, tensors[name].name))


def _regrouped(source: str, result: str, channels: int) -> list[onnx.NodeProto]:
    """The same rows with more or fewer pixels in a column. In channels-last memory, nothing moves."""
    shape, rows, regrouped = (f"{source}_{part}" for part in ("shape", "rows", "regrouped"))
    return [
        helper.make_node("Constant", [], [shape], value_ints=[0, 0, -1, channels]),
        helper.make_node("Transpose", [source], [rows], perm=[0, 2, 3, 1]),
        helper.make_node("Reshape", [rows, shape], [regrouped]),
        helper.make_node("Transpose", [regrouped], [result], perm=[0, 3, 1, 2]),
    ]
