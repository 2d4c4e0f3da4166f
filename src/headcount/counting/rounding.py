"""Bias correction (Nagel et al. 2019).

Inputs have a large mean after a ReLU, so rounded weights shift each channel. That can move a lean
model's count by a tenth.
"""

import torch
from torch import nn
from torch.nn import functional

from headcount.geometry import Pixels

_STEPS = 64  # ONNX Runtime's, from zero to a channel's largest weight, in 7 bits.


@torch.no_grad()
def offset_rounding(module: nn.Module, crops: Pixels, exact: tuple[str, ...]) -> None:
    """Take from each convolution's bias what rounding will add. Those named in `exact` are not rounded."""
    means: dict[nn.Conv2d, list[torch.Tensor]] = {
        conv: []
        for name, conv in module.named_modules()
        if isinstance(conv, nn.Conv2d) and not name.startswith(exact)
    }
    hooks = [
        conv.register_forward_pre_hook(lambda conv, inputs: means[conv].append(inputs[0].mean((0, 2, 3))))
        for conv in means
    ]
    for crop in crops:
        module(torch.tensor(crop[None]))
    for hook in hooks:
        hook.remove()
    for conv, seen in means.items():
        if seen:
            step = conv.weight.abs().amax((1, 2, 3), keepdim=True).clamp(min=1e-12) / _STEPS
            error = ((conv.weight / step).round() * step - conv.weight).sum((2, 3), keepdim=True)
            typical = torch.stack(seen).mean(0).view(1, -1, 1, 1)
            shift = functional.conv2d(typical, error, groups=conv.groups).flatten()
            conv.bias = nn.Parameter(-shift if conv.bias is None else conv.bias - shift)
