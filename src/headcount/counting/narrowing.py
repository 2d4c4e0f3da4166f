"""A narrow ResNet's first weights: the channels of a ResNet-18 that matter most."""

import torch
from torch import nn

_BLOCKS = {"layer1.0": (0, 0), "layer2.0": (0, 1), "layer2.1": (1, 1), "layer3.0": (1, 2), "layer3.1": (2, 2)}
"""The stage that each reads, and the one that it writes."""


def inherit(narrow: nn.Module, wide: nn.Module) -> None:
    """The narrow one's layers have the wide one's names."""
    theirs: dict[str, torch.Tensor] = wide.state_dict()
    ours = narrow.state_dict()

    def best(norms: list[str], readers: list[str]) -> torch.Tensor:
        """The channels that these norms make strongest, and these convolutions read most."""
        gain = torch.stack([theirs[f"{norm}.weight"] for norm in norms]).square().sum(0).sqrt()
        use = sum(theirs[f"{conv}.weight"].square().sum((0, 2, 3)).sqrt() for conv in readers)
        return (gain * use).topk(len(ours[f"{norms[0]}.weight"])).indices.sort().values

    # A residual stage's blocks all add to the same channels.
    stages = [best(["bn1", "layer1.0.bn2"], ["layer1.0.conv1", "layer2.0.conv1"])] + [
        best([f"{layer}.0.bn2", f"{layer}.1.bn2", f"{layer}.0.downsample.1"], [f"{layer}.1.conv1"])
        for layer in ("layer2", "layer3")
    ]
    # For each layer, the outputs and the inputs that it keeps.
    kept: dict[str, tuple[torch.Tensor, ...]] = {"conv1": (stages[0], torch.arange(3)), "bn1": (stages[0],)}
    for block, (before, after) in _BLOCKS.items():
        inputs, inner, outputs = stages[before], best([f"{block}.bn1"], [f"{block}.conv2"]), stages[after]
        parts = {"conv1": (inner, inputs), "bn1": (inner,), "conv2": (outputs, inner), "bn2": (outputs,)}
        parts |= {"downsample.0": (outputs, inputs), "downsample.1": (outputs,)}
        kept |= {f"{block}.{part}": channels for part, channels in parts.items()}

    def cut(name: str) -> torch.Tensor:
        tensor, (outputs, *inputs) = theirs[name], kept[name.rpartition(".")[0]]
        if tensor.ndim < 4:
            return tensor[outputs] if tensor.ndim else tensor
        kernels = tensor[outputs][:, inputs[0]]
        if kernels.shape == ours[name].shape:
            return kernels
        # The first layer loses its rim, but keeps its response to a flat colour.
        core = kernels[..., 1:-1, 1:-1]
        return core + (kernels.sum((2, 3), True) - core.sum((2, 3), True)) / core[0, 0].numel()

    narrow.load_state_dict({name: cut(name) for name in ours})
