"""3 x 3 convolutions with a quarter of the multiplications, for training on a CPU that has no bf16.

This is F(4 x 4, 3 x 3) of Lavin and Gray (2016). PyTorch's CPU kernels offer no backward pass for it.
"""

from typing import Any

import torch
from torch import nn
from torch.nn import functional

_TILE = 4
_PATCH = _TILE + 2
_FEWEST_CHANNELS = 64  # The gain shrinks with the channels, and is unmeasured below this.


def _on_both_axes(rows: list[list[float]]) -> torch.Tensor:
    matrix = torch.tensor(rows, dtype=torch.float32)
    return torch.kron(matrix, matrix)


_FROM_PATCHES = _on_both_axes(
    [
        [4, 0, -5, 0, 1, 0],
        [0, -4, -4, 1, 1, 0],
        [0, 4, -4, -1, 1, 0],
        [0, -2, -1, 2, 1, 0],
        [0, 2, -1, -2, 1, 0],
        [0, 4, 0, -5, 0, 1],
    ]
)
_FROM_KERNELS = (
    _on_both_axes([[6, 0, 0], [-4, -4, -4], [-4, 4, -4], [1, 2, 4], [1, -2, 4], [0, 0, 24]]) / 24**2
)
_TO_TILES = _on_both_axes(
    [[1, 1, 1, 1, 1, 0], [0, 1, -1, 2, -2, 0], [0, 1, 1, 4, 4, 0], [0, 1, -1, 8, -8, 1]]
)


def use_winograd(network: nn.Module) -> None:
    """Switch each convolution that gains by it. The weights and their names stay as they are."""
    for conv in network.modules():
        if (
            type(conv) is nn.Conv2d
            and (conv.kernel_size, conv.stride, conv.padding, conv.dilation) == ((3, 3), *[(1, 1)] * 3)
            and (conv.groups, conv.padding_mode) == (1, "zeros")
            and conv.in_channels >= _FEWEST_CHANNELS
        ):
            conv.__class__ = _WinogradConv


class _WinogradConv(nn.Conv2d):
    def forward(self, features: torch.Tensor) -> torch.Tensor:
        batch, channels, height, width = features.shape
        if height % _TILE or width % _TILE:
            return super().forward(features)
        patches = _Patches.apply(features.permute(0, 2, 3, 1))
        patches = (_FROM_PATCHES @ patches.view(_PATCH**2, -1)).view(_PATCH**2, -1, channels)
        kernels = _FROM_KERNELS @ self.weight.permute(2, 3, 1, 0).reshape(9, -1)
        products = patches @ kernels.view(_PATCH**2, channels, -1)
        tiles = (_TO_TILES @ products.flatten(1)).view(
            _TILE, _TILE, batch, height // _TILE, width // _TILE, -1
        )
        output: torch.Tensor = tiles.permute(2, 3, 0, 4, 1, 5).reshape(batch, height, width, -1)
        return (output if self.bias is None else output + self.bias).permute(0, 3, 1, 2)


class _Patches(torch.autograd.Function):
    """(B, H, W, C) as overlapping patches, (6, 6, B, H / 4, W / 4, C). `unfold`'s own gradient is slow."""

    @staticmethod
    def forward(_: Any, features: torch.Tensor) -> torch.Tensor:
        padded = functional.pad(features, (0, 0, 1, 1, 1, 1))
        return padded.unfold(1, _PATCH, _TILE).unfold(2, _PATCH, _TILE).permute(4, 5, 0, 1, 2, 3).contiguous()

    @staticmethod
    def backward(_: Any, gradient: torch.Tensor) -> torch.Tensor:
        batch, rows, columns, channels = gradient.shape[2:]
        patches = gradient.permute(2, 3, 0, 4, 1, 5)
        # A patch covers its own tile, and two pixels of the tiles below and to the right.
        tiles = gradient.new_zeros(batch, rows + 1, _TILE, columns + 1, _TILE, channels)
        tiles[:, :-1, :, :-1] = patches[:, :, :_TILE, :, :_TILE]
        tiles[:, 1:, :2, :-1] += patches[:, :, _TILE:, :, :_TILE]
        tiles[:, :-1, :, 1:, :2] += patches[:, :, :_TILE, :, _TILE:]
        tiles[:, 1:, :2, 1:, :2] += patches[:, :, _TILE:, :, _TILE:]
        return tiles.flatten(3, 4).flatten(1, 2)[:, 1 : rows * _TILE + 1, 1 : columns * _TILE + 1]
