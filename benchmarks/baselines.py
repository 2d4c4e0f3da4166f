"""The networks that counting is compared with. Their speed does not depend on their weights."""

import torch
from torch import nn

from headcount.counting.networks import build_network


class Mcnn(nn.Module):
    """Zhang et al. 2016: three columns with large, medium and small filters."""

    def __init__(self) -> None:
        super().__init__()
        self.columns = nn.ModuleList(
            [_column(9, 7, (16, 32, 16, 8)), _column(7, 5, (20, 40, 20, 10)), _column(5, 3, (24, 48, 24, 12))]
        )
        self.fuse = nn.Conv2d(30, 1, 1)

    def forward(self, pixels: torch.Tensor) -> torch.Tensor:
        density: torch.Tensor = self.fuse(torch.cat([column(pixels) for column in self.columns], dim=1))
        return density


def _column(first_kernel: int, kernel: int, widths: tuple[int, ...]) -> nn.Sequential:
    layers: list[nn.Module] = []
    for index, (before, after) in enumerate(zip((3, *widths), widths, strict=False)):
        layers += [nn.Conv2d(before, after, kernel if index else first_kernel, padding="same"), nn.ReLU()]
        layers += [nn.MaxPool2d(2)] if index < 2 else []
    return nn.Sequential(*layers)


def counting_baselines() -> dict[str, nn.Module]:
    return {
        "the paper's VGG-19, fp32": build_network("paper", "vgg19", pretrained=False).eval(),
        "MCNN, fp32": Mcnn().eval(),
    }
