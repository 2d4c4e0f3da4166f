"""A narrow ResNet's first weights: the channels of a wide one that matter most."""

import torch
from torch import nn

_BLOCKS = ["layer1.0", "layer2.0", "layer2.1", "layer3.0", "layer3.1"]
_ALL = slice(None)


def inherit(narrow: nn.Module, wide: nn.Module) -> None:
    """Both are a `FastNetwork` on a ResNet-18, and the narrow one's layers have the wide one's names."""
    theirs: dict[str, torch.Tensor] = wide.state_dict()
    ours = narrow.state_dict()

    def gain(*norms: str) -> torch.Tensor:
        return torch.stack([theirs[f"{norm}.weight"] for norm in norms]).square().sum(0).sqrt()

    def use(*convs: str) -> torch.Tensor:
        """How much these layers read of each channel."""
        return torch.stack(
            [theirs[f"{conv}.weight"].transpose(0, 1).flatten(1).norm(dim=1) for conv in convs]
        ).sum(0)

    def best(layer: str, worth: torch.Tensor) -> torch.Tensor:
        return worth.topk(len(ours[f"{layer}.weight"])).indices.sort().values

    stem, (first, *later) = "backbone.bn1", (f"backbone.{block}" for block in _BLOCKS)
    # A residual stage's blocks all add to the same channels.
    stages = [best(stem, gain(stem, f"{first}.bn2") * use(f"{first}.conv1", f"{later[0]}.conv1"))]
    for (a, b), reader in zip((later[:2], later[2:]), ("fine", "coarse"), strict=True):
        stages.append(
            best(f"{a}.bn2", gain(f"{a}.bn2", f"{b}.bn2", f"{a}.downsample.1") * use(f"{b}.conv1", reader))
        )
    mixed, last = best("fine", use("mix.0")), best("mix.1", gain("mix.1") * use("density", "detection.conv"))
    # For each layer, the outputs and the inputs that it keeps.
    kept: dict[str, tuple[torch.Tensor | slice, ...]] = {
        "backbone.conv1": (stages[0], _ALL),
        stem: (stages[0],),
    }
    for block, before, after in zip((first, *later), (0, 0, 1, 1, 2), (0, 1, 1, 2, 2), strict=True):
        inputs, outputs = stages[before], stages[after]
        inner = best(f"{block}.bn1", gain(f"{block}.bn1") * use(f"{block}.conv2"))
        parts = {"conv1": (inner, inputs), "bn1": (inner,), "conv2": (outputs, inner), "bn2": (outputs,)}
        parts |= {"downsample.0": (outputs, inputs), "downsample.1": (outputs,)}
        kept |= {f"{block}.{part}": channels for part, channels in parts.items()}
    kept |= {
        "fine": (mixed, stages[1]),
        "coarse": (mixed, stages[2]),
        "mix.0": (last, mixed),
        "mix.1": (last,),
    }
    kept |= {"density": (_ALL, last), "detection.conv": (_ALL, last)}

    def cut(name: str) -> torch.Tensor:
        tensor, (outputs, *inputs) = theirs[name], kept[name.rpartition(".")[0]]
        if tensor.ndim < 4:
            return tensor[outputs] if tensor.ndim else tensor
        kernels: torch.Tensor = tensor[outputs][:, inputs[0]]
        if kernels.shape == ours[name].shape:
            return kernels
        # The first layer loses its rim, but keeps its response to a flat colour.
        core = kernels[..., 1:-1, 1:-1]
        return core + (kernels.sum((2, 3), True) - core.sum((2, 3), True)) / core[0, 0].numel()

    narrow.load_state_dict({name: cut(name) for name in ours})
