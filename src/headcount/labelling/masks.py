"""Soft person masks: SAM's answer to a box, averaged with its answers to K sampled points."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import torch
from torchvision.ops import roi_align

from headcount.config import LabellingConfig
from headcount.data.arrays import Bytes, Floats, Indices, box_centres, box_sizes, boxes_around, resize
from headcount.data.labels import MASK_SHAPE
from headcount.labelling.sam import Segmenter

_PERSON_WIDTH = 24  # Zoom until a person is this wide for SAM...
_MAX_ZOOM = 2.0  # ...but no further than this: enlarging adds no detail.
_BATCH = 8
_SLACK = 1.15  # Masks may reach a little beyond the box that prompted them.


@dataclass(frozen=True)
class Masks:
    boxes: Floats
    """(N, 4) extent of each mask; the prompt's box where SAM gave nothing."""
    masks: Bytes
    stability: Floats
    """(N,) IoU of the mask cut at logits -1 and +1; 0 where SAM gave nothing."""


def segment_people(
    photo: Bytes,
    boxes: Floats,
    segmenter: Segmenter,
    config: LabellingConfig,
    random: np.random.Generator,
    points: Floats | None = None,
) -> Masks:
    """One soft mask for each box, and for the point in it if `points` is given."""
    frame = np.tile(photo.shape[1::-1], 2).astype(np.float32)
    regions = boxes_around(box_centres(boxes), box_sizes(boxes) * _SLACK).clip(0, frame)
    soft = torch.zeros(len(boxes), 1, *MASK_SHAPE)
    stability = np.zeros(len(boxes), np.float32)
    extra_prompts = np.where(box_sizes(boxes)[:, 0] >= config.prompts_min_width, config.prompts, 0)
    for corner, side, members in plan_windows(regions, frame[:2], segmenter.size):
        segmenter.embed(_window(photo, corner, side, segmenter.size))
        zoom, origin = np.float32(segmenter.size / side), np.tile(corner, 2).astype(np.float32)
        prompts, views = (boxes - origin) * zoom, (regions - origin) * zoom
        for batch in _batches(members):
            clicks = None if points is None else (points[batch] - origin[:2]) * zoom
            logits = _crop(segmenter.prompt(prompts[batch], clicks), views[batch] / 4)
            stability[batch] = (logits > 1).sum((1, 2, 3)) / (logits > -1).sum((1, 2, 3)).clamp(min=1)
            soft[batch] = (logits > 0).float()
        repeated = members[stability[members] > 0].repeat(extra_prompts[members[stability[members] > 0]])
        sampled = _sample_points(soft[repeated, 0].numpy(), views[repeated], random)
        for batch in _batches(np.arange(len(repeated))):
            people = repeated[batch]
            logits = _crop(segmenter.prompt(prompts[people], sampled[batch]), views[people] / 4)
            soft.index_add_(0, torch.from_numpy(people), (logits > 0).float())
    soft /= torch.from_numpy(1 + extra_prompts * (stability > 0)).view(-1, 1, 1, 1)
    return Masks(*_tighten(soft, regions), stability)


def plan_windows(regions: Floats, frame: Floats, size: int) -> Iterator[tuple[Indices, int, Indices]]:
    """Few square windows that show every region whole and large enough: (corner, side, members).

    Embedding a window costs as much as dozens of prompts. So the narrowest person left sets the
    zoom, and the window is placed around them to take in as many others as it can.
    """
    sizes = box_sizes(regions)
    waiting = np.ones(len(regions), bool)
    for person in np.argsort(sizes[:, 0], kind="stable"):
        if not waiting[person]:
            continue
        side = size / min(_PERSON_WIDTH / max(sizes[person, 0], 1), _MAX_ZOOM)
        side = int(np.ceil(min(max(side, sizes[person].max() + 2), frame.max())))
        limit = np.maximum(frame - side, 0)
        first = np.ceil(regions[person, 2:] - side).clip(0, limit)
        last = np.floor(regions[person, :2]).clip(0, limit)
        xs, ys = np.linspace(first, last, 5).round().T
        corners = np.array([(x, y) for x in xs for y in ys], np.intp)
        others = np.flatnonzero(waiting)
        inside = (regions[others, :2] >= corners[:, None]) & (regions[others, 2:] <= corners[:, None] + side)
        best = inside.min(axis=2).sum(axis=1).argmax()
        members = others[inside[best].min(axis=1)]
        waiting[members] = False
        yield corners[best], side, members


def _window(photo: Bytes, corner: Indices, side: int, size: int) -> Bytes:
    x, y = corner
    crop = photo[y : y + side, x : x + side]
    crop = resize(crop, round(crop.shape[1] * size / side), round(crop.shape[0] * size / side))
    return np.pad(crop, [(0, size - crop.shape[0]), (0, size - crop.shape[1]), (0, 0)], constant_values=118)


def _batches(indices: Indices) -> list[Indices]:
    return [indices[start : start + _BATCH] for start in range(0, len(indices), _BATCH)]


def _crop(maps: torch.Tensor, boxes: Floats) -> torch.Tensor:
    """(N, 1, *MASK_SHAPE): each of N maps, resampled over its own box."""
    rois = torch.tensor(np.column_stack([np.arange(len(boxes)), boxes]), dtype=maps.dtype, device=maps.device)
    crops: torch.Tensor = roi_align(maps[:, None], rois, MASK_SHAPE, sampling_ratio=1, aligned=True)
    return crops.cpu()


def _sample_points(masks: Floats, boxes: Floats, random: np.random.Generator) -> Floats:
    """One uniformly drawn point in each mask."""
    chosen = (masks * random.random(masks.shape)).reshape(-1, masks.shape[1] * masks.shape[2]).argmax(axis=1)
    rows, columns = np.unravel_index(chosen, MASK_SHAPE)
    unit = (np.stack([columns, rows], axis=1) + 0.5) / MASK_SHAPE[::-1]
    return np.asarray(boxes[:, :2] + unit * box_sizes(boxes), np.float32)


def _tighten(soft: torch.Tensor, regions: Floats) -> tuple[Floats, Bytes]:
    """Shrink each region to its mask."""
    filled = soft[:, 0] >= 0.5
    columns, rows = filled.any(dim=1).numpy(), filled.any(dim=2).numpy()
    starts = np.stack([columns.argmax(axis=1), rows.argmax(axis=1)], axis=1)
    ends = MASK_SHAPE[::-1] - np.stack(
        [columns[:, ::-1].argmax(axis=1), rows[:, ::-1].argmax(axis=1)], axis=1
    )
    extent = np.hstack([starts, ends]).astype(np.float32)
    boxes = np.tile(regions[:, :2], 2) + extent * np.tile(box_sizes(regions) / MASK_SHAPE[::-1], 2)
    masks = _crop(soft[:, 0], extent)[:, 0].mul(255).round().byte().numpy()
    return boxes.astype(np.float32), masks
