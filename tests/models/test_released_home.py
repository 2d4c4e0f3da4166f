"""A home that a release wrote opens whole. The release's own code, from git, writes it here."""

import json
import os
import subprocess
import sys

import numpy as np
import pytest

from benchmarks.releases import unpack_source
from headcount import Counter
from headcount.counting.inference import load_network, save_weights
from headcount.counting.model_files import Model
from headcount.labels import Labels

RELEASES = {"format 1": "0c83a8f"}
SETTINGS = {
    "labelling": {"int8": False, "min_patch": 512, "prompts": 0},
    "training": {"steps": 2, "batch": 2, "crop": 96, "learning_rate": 1e-5, "probe": None},
    "reprompting": {"max_prompts": 4},
    "samples": 1,
}
_PROGRAM = """
import json, sys
from headcount import Counter
from headcount.cli import app
options = "--config=config", "--home=home", "--limit=2", "--init=starter"
app(["run", sys.argv[1], *options], standalone_mode=False)
app(["promote", "headcount", "--yes", "--home=home"], standalone_mode=False)
print(json.dumps({
    way: [Counter.load(f"models:/headcount/{n}", "home", precision=way)(sys.argv[2]).count for n in (1, 2, 3)]
    for way in ("fp32", "fastest")
}))
"""


@pytest.fixture(scope="module", params=RELEASES.values())
def released(request, crops, scene, tmp_path_factory):
    """A folder with `home` and `config`, and what the release counted in `scene` with each version."""
    root = tmp_path_factory.mktemp("released")
    try:
        unpack_source(request.param, root)
    except LookupError as error:
        pytest.skip(str(error))
    (root / "config").write_text(json.dumps(SETTINGS))
    output = subprocess.check_output(
        [sys.executable, "-c", _PROGRAM, crops, scene], cwd=root, env=os.environ | {"PYTHONPATH": "src"}
    )
    return root, json.loads(output.splitlines()[-1])


# A model with no int8 file may run in 16 bits, where rounding depends on the order of the sums.
@pytest.mark.parametrize(("precision", "tolerance"), [("fp32", 1e-4), ("fastest", 0.02)])
def test_its_models_count_the_same_from_the_registry_and_from_their_folders(
    released, scene, precision, tolerance
):
    root, counts = released[0], pytest.approx(released[1][precision], rel=tolerance)
    references = "models:/headcount/1", "models:/headcount/2", "models:/headcount@champion"
    assert [
        Counter.load(ref, root / "home", precision=precision)(scene).count for ref in references
    ] == counts
    folders = [path.parent for path in root.glob("home/artifacts/models/*/photos.txt")]
    stored = sorted(
        (Counter.load(each, precision=precision) for each in folders), key=lambda each: each.lineage.stage
    )
    assert [counter(scene).count for counter in stored] == counts


def test_its_int8_files_are_used_until_their_weights_change(released):
    paths = list(released[0].glob("home/artifacts/models/*/model.int8.onnx"))
    assert paths
    for path in paths:
        files = {each.name: each.read_bytes() for each in path.parent.iterdir()}
        model = Model.from_files(files)
        assert model.quantized == files[path.name]
        network = load_network(model)
        network.density.bias.data += 1
        assert not Model.from_files(files | {"model.safetensors": save_weights(network)}).quantized


def test_its_labels_open_whole(released):
    paths = list(released[0].glob("home/artifacts/*/*/*.npz"))
    assert len(paths) == 8
    for path in paths:
        labels, arrays = Labels.from_bytes(path.read_bytes()), np.load(path)
        opened = vars(labels.people) | {"uncertain": labels.uncertain, "confirmed": labels.confirmed}
        assert opened.keys() == set(arrays) - {"format"}
        assert all(np.array_equal(array, arrays[name]) for name, array in opened.items())


def test_a_new_run_leaves_its_labels_and_adds_to_its_registry(cli, crops, released):
    root, home = released[0], ("--home", released[0] / "home")
    labels = {path: path.read_bytes() for path in root.glob("home/artifacts/*/*/*.npz")}
    options = "--config", root / "config", "--limit=2", "--init=starter", "--stages=1", "--json"
    summary = cli("run", crops, *options, *home).json()
    assert (summary["stages"][0]["labelled"], summary["registered"]) == (2, "models:/headcount/4")
    assert all(path.read_bytes() == data for path, data in labels.items())
    assert cli("promote", "headcount", "--version=4", "--yes", "--force", *home).status == 0
    assert (
        "Version 3 of headcount is the champion again" in cli("promote", "headcount", "--rollback", *home).out
    )
