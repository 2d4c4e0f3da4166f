"""What a release has stored must open in every later one. A failure here calls for a migration."""

import hashlib
import io
import json
import os

import numpy as np
import pytest
import safetensors.torch

from headcount import Counter
from headcount.counting.model_files import Model
from headcount.counting.networks import build_network
from headcount.errors import HeadcountError
from headcount.labels import Labels
from headcount.storage.store import LocalStore

LABELS_1 = {
    "boxes": np.float32([[1, 2, 11, 32]]),
    "masks": np.full((1, 64, 32), 7, np.uint8),
    "scores": np.float32([0.5]),
    "heads": np.float32([[3, 2, 9, 9]]),
    "stages": np.uint8([2]),
    "uncertain": np.eye(8, dtype=bool),
    "confirmed": np.tri(8, dtype=bool),
}


def npz(**arrays):
    buffer = io.BytesIO()
    np.savez(buffer, **arrays)
    return buffer.getvalue()


def test_labels_of_format_1_open_whole():
    rewritten = np.load(io.BytesIO(Labels.from_bytes(npz(format=1, **LABELS_1)).to_bytes()))
    for name, expected in LABELS_1.items():
        np.testing.assert_array_equal(rewritten[name], expected, strict=True)


@pytest.mark.parametrize(
    ("network", "backbone", "layout"),
    [
        ("fast", "resnet18.tv_in1k", "c78753bab46d"),
        ("paper", "vgg19.tv_in1k", "a26d2ca19927"),
        ("head-mask", "vgg16.tv_in1k", "97243cf8eace"),
    ],
)
def test_the_networks_still_take_the_weights_of_format_1(network, backbone, layout):
    weights = build_network(network, backbone, pretrained=False).state_dict()
    shapes = sorted((name, tuple(tensor.shape)) for name, tensor in weights.items())
    assert hashlib.sha256(repr(shapes).encode()).hexdigest()[:12] == layout


def test_a_model_of_format_1_needs_only_its_first_two_files_and_four_keys():
    weights = build_network("fast", "resnet18.tv_in1k", pretrained=False).state_dict()
    description = {"format": 1, "network": "fast", "backbone": "resnet18.tv_in1k", "lineage": {"stage": 3}}
    files = {
        "model.json": json.dumps(description).encode(),
        "model.safetensors": safetensors.torch.save(weights),
    }
    counter = Counter(Model.from_files(files))
    assert counter.lineage.stage == 3
    noise = np.random.default_rng(0).integers(256, size=(64, 64, 3), dtype=np.uint8)
    assert counter(noise).count > 0, "its centres are faint, and nothing is cut for that"


def test_a_newer_format_is_refused():
    with pytest.raises(HeadcountError, match="newer Headcount"):
        Labels.from_bytes(npz(format=2))
    with pytest.raises(HeadcountError, match="newer Headcount"):
        Model.from_files({"model.json": json.dumps({"format": 3}).encode()})


def test_damaged_model_files_are_an_error():
    with pytest.raises(HeadcountError, match="damaged"):
        Model.from_files({"model.json": b'{"format": 1}', "model.safetensors": b"half"})


def test_an_interrupted_write_keeps_the_old_file(tmp_path, monkeypatch):
    store = LocalStore(tmp_path)
    store.write("a/file", b"old")

    def full_disk(_):
        raise OSError("no space")

    monkeypatch.setattr(os, "fsync", full_disk)
    with pytest.raises(OSError, match="no space"):
        store.write("a/file", b"new")
    assert store.read("a/file") == b"old"
    assert list(store.names()) == ["a/file"]
