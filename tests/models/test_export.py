from dataclasses import replace
from unittest import mock

import cv2
import numpy as np
import onnx
import onnxruntime
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from skimage.data import astronaut

from headcount import Counter, HeadcountError
from headcount.counting import export
from headcount.counting.engine import OnnxEngine, with_alpha
from headcount.counting.inference import PhotoNetwork, RgbaNetwork, TorchEngine, load_network, save_weights
from headcount.counting.model_files import STARTER_FOLDER, Lineage, Model, read_model
from headcount.counting.networks import build_network
from headcount.counting.paired_stem import pair_stem
from headcount.counting.visibility import status_of
from headcount.geometry import box_sizes, cells_of, paint_boxes, rescale
from headcount.runtime.device import normalized
from headcount.storage.store import LocalStore
from tests.support import ROOT


@pytest.fixture(scope="module")
def model():
    return read_model(LocalStore(STARTER_FOLDER))


@pytest.fixture(scope="module")
def plain_int8(model, still):
    with mock.patch.object(export, "pair_stem", lambda graph: graph):
        return export.quantize(model, still[None])


@pytest.fixture(scope="module")
def graph(cli, tmp_path_factory):
    path = tmp_path_factory.mktemp("export") / "new/model.onnx"
    result = cli("export", "starter", "--onnx", path)
    assert (result.status, result.out, result.err) == (0, "", "")
    return path.read_bytes()


@pytest.fixture(scope="module")
def session(graph):
    return onnxruntime.InferenceSession(graph)


@pytest.fixture(scope="module")
def exact(model):
    return Counter(model, "fp32")


def run(session, photos):
    return session.run(["count", "density", "centres", "sizes"], {"photos": np.stack(photos)})


def assert_counts_alike(session, counter, photos):
    counts, densities, *_ = run(session, photos)
    for crowd, count, density in zip(counter(photos), counts, densities, strict=True):
        assert crowd.status == "ok"
        assert density.shape == crowd.density.shape
        assert count == pytest.approx(density.sum(), rel=1e-4)
        assert np.abs(density - crowd.density).sum() < 0.01 * max(crowd.count, 1)


def test_an_export_is_plain_onnx_with_one_copy_of_the_weights(graph, model, capfd):
    onnx.checker.check_model(graph, full_check=True)
    assert [(each.domain, each.version) for each in onnx.load_from_string(graph).opset_import] == [("", 18)]
    assert len(graph) < 1.1 * sum(each.nbytes for each in load_network(model).parameters())
    assert str(ROOT).encode() not in graph
    onnxruntime.InferenceSession(graph)
    assert not capfd.readouterr().err


def test_an_export_counts_as_count_does_at_any_size_and_batch(session, exact, still):
    enlarged = rescale(still[100:, :201], 2), still[-99:, :130].repeat(4, 0).repeat(4, 1)
    for photo in *enlarged, rescale(still, 0.6), still[:131, :257], still[:33, :301], astronaut():
        assert_counts_alike(session, exact, [photo])
    assert_counts_alike(session, exact, [still, still[:, ::-1], still // 2])


def test_an_export_marks_a_large_head_once_and_at_its_size(session, exact):
    crowd = exact(photo := astronaut())
    widths, heights = box_sizes(crowd.boxes).T
    _, _, (centres,), (sizes,) = run(session, [photo])
    rows, columns = cells_of(crowd.points, centres.shape)
    assert centres[rows, columns] == pytest.approx(crowd.scores, abs=0.01)
    head = widths.argmax()
    assert widths[head] > 50
    assert sizes[:, rows[head], columns[head]] == pytest.approx([widths[head], heights[head]], rel=0.01)
    assert np.count_nonzero(centres[paint_boxes(centres.shape, crowd.boxes[[head]])]) == 1


def test_an_export_gives_no_count_where_count_gives_none(session, still):
    small, steps = still[:123, :155], np.geomspace(0.02, 1, 12)
    tall = np.vstack([small[:, :45]] * 5)
    batches = (
        [(small * step).astype(np.uint8) for step in steps],
        [(120 + small * step / 2).astype(np.uint8) for step in steps],
        [cv2.blur(small, (1, length)) for length in range(1, 24, 2)],
        [cv2.GaussianBlur(tall, (0, 0), sigma) for sigma in np.linspace(0.5, 6, 12)],
        *([still[:height, :width]] for height, width in [(1, 1), (3, 200), (16, 17)]),
    )
    seen = set()
    for photos in batches:
        counts, _, centres, _ = run(session, photos)
        seen.update(statuses := [status_of(photo) for photo in photos])
        assert np.isnan(counts).tolist() == [status != "ok" for status in statuses]
        assert not centres[np.isnan(counts)].any()
    assert seen == {"ok", "dark", "blurred", "covered"}


@pytest.mark.parametrize(
    ("network", "backbone", "several_scales"), [("paper", "vgg11", True), ("head-mask", "resnet18", False)]
)
def test_the_papers_networks_export_too(network, backbone, several_scales, still):
    torch.manual_seed(0)
    built = build_network(network, backbone, pretrained=False)
    built.detection.conv.bias.data += 4  # Sure, large heads, so that a second scale changes the count.
    model = Model(network, backbone, save_weights(built), Lineage(), several_scales=several_scales)
    session = onnxruntime.InferenceSession(export.export_onnx(model))
    assert_counts_alike(session, Counter(model, "fp32"), [still[:50, :135]])


@pytest.mark.parametrize(("network", "backbone"), [("lean", "resnet18"), ("head-mask", "resnet18")])
def test_normalizing_in_the_first_layer_changes_nothing_even_at_the_edges(network, backbone, still):
    torch.manual_seed(0)
    model = Model(
        network, backbone, save_weights(build_network(network, backbone, pretrained=False)), Lineage()
    )
    photos = np.ascontiguousarray(still[None, :37, :50])
    torch.testing.assert_close(
        RgbaNetwork(model)(torch.tensor(with_alpha(photos))), PhotoNetwork(model)(torch.tensor(photos))
    )


@given(st.integers(1, 70), st.integers(1, 70), st.integers(1, 2))
def test_the_paired_first_layer_gives_the_very_same_maps(plain_int8, still, height, width, batch):
    photos = np.stack([still[50 * number :, 100:][:height, :width] for number in range(batch)])
    np.testing.assert_array_equal(OnnxEngine(pair_stem(plain_int8))(photos), OnnxEngine(plain_int8)(photos))


def test_int8_is_left_out_if_it_would_change_the_count(model, plain_int8, still, monkeypatch):
    monkeypatch.setattr(export, "int8_graph", lambda *_, **__: plain_int8)
    assert export.quantize(model, still[None]) == pair_stem(plain_int8)
    monkeypatch.setattr(export, "_TOLERANCE", 0)
    assert export.quantize(model, still[None]) is None


def test_a_model_without_its_int8_file_counts_the_same(model, still):
    assert Counter(replace(model, quantized=None))(still).count == pytest.approx(
        Counter(model)(still).count, rel=0.03
    )


def test_a_damaged_int8_file_is_an_error(model, monkeypatch):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: False)
    with pytest.raises(HeadcountError, match="damaged"):
        Counter(replace(model, quantized=model.quantized[:1000]))


def test_changed_weights_count_in_place_of_their_stale_int8_file(model, still):
    files, network = model.to_files(), load_network(model)
    assert Model.from_files(files).quantized
    network.density.bias.data += 1
    changed = Model.from_files(files | {"model.safetensors": save_weights(network)})
    assert Counter(changed)(still).count > 2 * Counter(model)(still).count


def test_activations_fused_into_batch_norms_are_kept(still):
    torch.manual_seed(0)
    network, photos = build_network("fast", "mobilenetv3_small_050", pretrained=False), still[None, :64, :64]
    pixels = normalized(torch.tensor(photos), torch.float32)
    torch.nn.init.normal_(network.detection.conv.weight, std=0.1)
    torch.optim.swa_utils.update_bn([pixels], network)
    model = Model("fast", "mobilenetv3_small_050", save_weights(network), Lineage())
    expected = network.eval()(pixels).centres.sigmoid().detach().numpy()
    np.testing.assert_allclose(TorchEngine(model, "fp32")(photos)[:, 1], expected, rtol=1e-2, atol=1e-4)
