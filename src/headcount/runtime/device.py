"""The device and number format that this machine runs fastest."""

from collections.abc import Iterator
from contextlib import contextmanager

import cv2
import numpy as np
import torch
from numpy.typing import NDArray

from headcount.errors import HeadcountError, first_line

IMAGENET_MEAN = (0.485, 0.456, 0.406)
IMAGENET_STD = (0.229, 0.224, 0.225)
_MOST_WORKERS = 4  # In labelling, each holds a photo and SAM's work on a sheet.

# Left alone, torch starts a thread for each core of a node, whatever its container may use.
torch.set_num_threads(min(torch.get_num_threads(), cv2.getNumberOfCPUs()))


def best_device() -> torch.device:
    return torch.device("cuda" if torch.cuda.is_available() else "cpu")


@contextmanager
def cores_shared(items: int) -> Iterator[int]:
    """How many workers suit so many items. Meanwhile, torch keeps to one worker's share of the cores."""
    threads = torch.get_num_threads()
    workers = min(threads, items, _MOST_WORKERS) if best_device().type == "cpu" else 1
    torch.set_num_threads(threads // workers)
    try:
        yield workers
    finally:
        torch.set_num_threads(threads)


def check_device(device: torch.device) -> None:
    """Run a kernel: torch also lists a GPU that is too old for its build."""
    try:
        torch.conv2d(*torch.ones(2, 1, 1, 3, 3, device=device)).item()
    except (RuntimeError, AssertionError) as error:
        raise HeadcountError(
            f"torch cannot run on the {device.type} device ({first_line(error)}); "
            "update its driver, or use a newer GPU or none"
        ) from error


def autocast(device: torch.device, dtype: torch.dtype) -> torch.autocast:
    return torch.autocast(device.type, dtype, enabled=dtype != torch.float32)


def fastest_dtype(device: torch.device) -> torch.dtype:
    """A 16-bit format where the hardware has one; emulated bf16 is slower than fp32."""
    if device.type == "cuda":
        native = torch.cuda.is_bf16_supported(including_emulation=False)
        return torch.bfloat16 if native else torch.float16
    return torch.bfloat16 if torch.cpu.get_capabilities().get("avx512_bf16") else torch.float32


def int8_overflows() -> bool:
    """Whether this processor's int8 sums saturate unless the weights keep to 7 bits."""
    offers = torch.cpu.get_capabilities()
    return offers.get("architecture") == "x86_64" and not (
        offers.get("avx512_vnni") or offers.get("avx_vnni")
    )


def normalized(
    photos: torch.Tensor,
    dtype: torch.dtype,
    mean: tuple[float, ...] = IMAGENET_MEAN,
    std: tuple[float, ...] = IMAGENET_STD,
) -> torch.Tensor:
    """(B, H, W, C) RGB or RGBA bytes as a network's input: channels-last (B, C, H, W)."""
    rows = photos.flatten(2).float()
    # Whole rows at once: broadcasting over an axis of three is several times slower.
    width, channels = photos.shape[2:]
    # A blocking copy would make the host wait for all that a GPU has queued.
    shift, scale = torch.tensor([(*mean, 1), (*std, 1)]).mul(255).to(photos.device, non_blocking=True)
    rows -= shift[:channels].repeat(width)
    rows /= scale[:channels].repeat(width)
    return rows.to(dtype).view(photos.shape).permute(0, 3, 1, 2)


def network_input(
    photos: NDArray[np.uint8],
    device: torch.device,
    dtype: torch.dtype = torch.float32,
    mean: tuple[float, ...] = IMAGENET_MEAN,
    std: tuple[float, ...] = IMAGENET_STD,
) -> torch.Tensor:
    return normalized(torch.tensor(photos, device=device), dtype, mean, std)
