"""Soft person masks: SAM's answer to a box, averaged with its answers to K sampled points."""

from dataclasses import dataclass

import numpy as np
import torch
from torchvision.ops import roi_align

from headcount.config import LabellingConfig
from headcount.geometry import Floats, Indices, Pixels, box_centres, box_sizes, boxes_around
from headcount.labelling.sam import Embedding, Segmenter
from headcount.labels import MASK_SHAPE

_SLACK = 1.15  # Masks may reach a little beyond the box that prompted them.


@dataclass(frozen=True)
class Masks:
    boxes: Floats
    """(N, 4) extent of each mask; the prompt's box where SAM gave nothing."""
    masks: Pixels
    stability: Floats
    """(N,) IoU of the mask cut at logits -1 and +1; 0 where SAM gave nothing."""


def segment_people(
    photo: Pixels,
    boxes: Floats,
    segmenter: Segmenter,
    config: LabellingConfig,
    random: np.random.Generator,
    points: Floats | None = None,
) -> Masks:
    """One soft mask for each box, and for the point in it if `points` is given."""
    sheet, frames = segmenter.sheet, segmenter.sheet.frame(boxes)
    regions = boxes_around(box_centres(boxes), box_sizes(boxes) * _SLACK)
    regions = regions.clip(0, np.tile(photo.shape[1::-1], 2).astype(np.float32))
    origin = np.tile(frames[:, :2], 2).astype(np.float32)
    zoom = np.tile((sheet.width, sheet.height) / (frames[:, 2:] - frames[:, :2]), 2).astype(np.float32)
    prompts, views = (boxes - origin) * zoom, (regions - origin) * zoom
    clicks = None if points is None else (points - origin[:, :2]) * zoom[:, :2]
    soft = torch.zeros(len(boxes), 1, *MASK_SHAPE)
    stability = np.zeros(len(boxes), np.float32)
    extra_prompts = np.where(box_sizes(boxes)[:, 0] >= config.prompts_min_width, config.prompts, 0)
    capacity = len(sheet.corners)

    def logits_for(embedding: Embedding, people: Indices, clicks: Floats | None) -> torch.Tensor:
        logits = segmenter.prompt(embedding, people % capacity, prompts[people], clicks)
        return _crop(logits, np.asarray(views[people] / 4, np.float32))

    for members in _batches(np.arange(len(boxes)), capacity):
        embedding = segmenter.embed(sheet.paste(photo, frames[members]))
        for people in _batches(members, segmenter.batch):
            logits = logits_for(embedding, people, None if clicks is None else clicks[people])
            stability[people] = (logits > 1).sum((1, 2, 3)) / (logits > -1).sum((1, 2, 3)).clamp(min=1)
            soft[people] = (logits > 0).float()
        extra_prompts[members] *= stability[members] > 0
        repeated = members.repeat(extra_prompts[members])
        sampled = _sample_points(soft.numpy()[repeated, 0], views[repeated], random)
        for batch in _batches(np.arange(len(repeated)), segmenter.batch):
            logits = logits_for(embedding, repeated[batch], sampled[batch])
            soft.index_add_(0, torch.from_numpy(repeated[batch]), (logits > 0).float())
    soft /= torch.from_numpy(1 + extra_prompts).view(-1, 1, 1, 1)
    return Masks(*_tighten(soft, regions), stability)


def _batches(indices: Indices, size: int) -> list[Indices]:
    return [indices[start : start + size] for start in range(0, len(indices), size)]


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


def _tighten(soft: torch.Tensor, regions: Floats) -> tuple[Floats, Pixels]:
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
