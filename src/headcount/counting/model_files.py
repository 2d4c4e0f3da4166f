"""A model as files: its weights, and a description from which to rebuild the network."""

import json
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Self

import safetensors.torch
import torch
from safetensors import SafetensorError

from headcount.config import Network
from headcount.counting.networks import build_network
from headcount.errors import HeadcountError, first_line

MODEL_FORMAT = 1
WEIGHTS_FILE = "model.safetensors"
DESCRIPTION_FILE = "model.json"
MODEL_FILES = (WEIGHTS_FILE, DESCRIPTION_FILE)
"""In the order of writing: a folder with a description is complete."""


@dataclass(frozen=True)
class Model:
    network: Network
    backbone: str
    weights: dict[str, torch.Tensor]
    lineage: dict[str, Any]
    """How it was made: stage, settings, digest of the photos, starting weights."""

    def build(self) -> torch.nn.Module:
        network = build_network(self.network, self.backbone, pretrained=False)
        network.load_state_dict(self.weights)
        return network

    def to_files(self) -> dict[str, bytes]:
        description = {
            "format": MODEL_FORMAT,
            "network": self.network,
            "backbone": self.backbone,
            "lineage": self.lineage,
        }
        weights = {name: tensor.cpu().contiguous() for name, tensor in self.weights.items()}
        return {
            WEIGHTS_FILE: safetensors.torch.save(weights),
            DESCRIPTION_FILE: json.dumps(description, indent=2).encode(),
        }

    @classmethod
    def from_files(cls, files: Mapping[str, bytes]) -> Self:
        try:
            description = json.loads(files[DESCRIPTION_FILE])
            if description["format"] > MODEL_FORMAT:
                raise HeadcountError("this model comes from a newer Headcount; upgrade to load it")
            weights = safetensors.torch.load(files[WEIGHTS_FILE])
            return cls(description["network"], description["backbone"], weights, description["lineage"])
        except (ValueError, KeyError, SafetensorError) as error:
            raise HeadcountError(
                f"the model's files are damaged ({first_line(error)}); copy them again"
            ) from error
