"""The labeller, on the real detector and both real SAMs."""

import json
import shutil
from dataclasses import replace

import numpy as np
import pytest
import torch
from PIL import Image
from skimage import data as samples
from transformers import DetrConfig, DetrForObjectDetection, DetrImageProcessor, ResNetConfig

import headcount
from benchmarks.scenes import read_scene
from headcount.config import LabellingConfig, build_config
from headcount.datasets import read_dataset
from headcount.errors import HeadcountError
from headcount.evaluation.metrics import count_matches
from headcount.geometry import box_centres, box_sizes
from headcount.labelling.adaseem import label_photos
from headcount.labelling.back_ends import load_segmenter
from headcount.labelling.detector import TransformersDetector
from headcount.labelling.heads import localize_heads
from headcount.labelling.masks import segment_people
from headcount.labelling.merge import guess_heads
from headcount.labelling.sam1 import read_weights
from headcount.labelling.zoom import find_people
from headcount.labels import Labels
from headcount.media.photos import decode_photo, read_photo
from headcount.training.targets import person_masks
from headcount.training.trust import trusted_example
from tests.support import TINY, people_at, write_video

CONFIG = build_config("quick")


@pytest.fixture(scope="module")
def detector():
    return TransformersDetector(CONFIG.labelling, cache=lambda _, make: make())


@pytest.fixture(scope="module")
def validation(data):
    return read_dataset(str(data / "ShanghaiTech/part_B/train_data"))


def labelled(photo, detector, config=CONFIG):
    segmenter, random = load_segmenter(config.labelling), np.random.default_rng(0)
    [labels] = label_photos([photo], detector, segmenter, config.labelling, [random])
    return localize_heads(labels, config)


def test_the_fastest_device_and_precision_label_as_fp32_on_the_cpu_does(detector, still, monkeypatch):
    config = build_config("quick", {"labelling": {"prompts": 0, "int8": False}})

    def heads(detector):
        return box_centres(labelled(still, detector, config).people.heads)

    fastest = heads(detector)
    monkeypatch.setattr(torch.cuda, "is_available", lambda: False)
    monkeypatch.setattr(torch.cpu, "get_capabilities", dict)
    exact = heads(TransformersDetector(config.labelling, cache=None))
    assert 2 * count_matches(fastest, exact, 8) / (len(fastest) + len(exact)) > 0.8


def test_the_int8_detector_is_made_once_and_labels_the_same_again(cli, crops, tmp_path):
    def label(out):
        result = cli("label", crops, "--limit", 1, "--out", tmp_path / out, "--home", tmp_path)
        assert result.status == 0, result.err
        shutil.rmtree(tmp_path / "artifacts/masks")
        shutil.rmtree(tmp_path / "artifacts/heads")
        return "to int8" in result.err, json.loads((tmp_path / out / "heads.coco.json").read_text())[
            "annotations"
        ]

    (converted, first), (converted_again, second) = label("first"), label("second")
    assert converted is not torch.cuda.is_available()
    assert not converted_again
    assert len(first) > 3
    assert first == second


@pytest.mark.usefixtures("two_cores")
def test_photos_labelled_side_by_side_get_the_labels_that_each_gets_alone(crops, tmp_path):
    def labels(out):
        headcount.label(crops, out, config=TINY, home=out / "home", limit=3)
        return {path.name: dict(np.load(path)) for path in out.glob("labels/**/*.npz")}

    together = labels(tmp_path / "together")
    torch.set_num_threads(1)
    assert len(together) == 3
    np.testing.assert_equal(together, labels(tmp_path / "alone"))


def test_a_detector_with_no_int8_form_runs_as_it_is(still, tmp_path):
    backbone = ResNetConfig(embedding_size=8, hidden_sizes=[8] * 4, depths=[1] * 4, out_features=["stage4"])
    small = DetrConfig(backbone_config=backbone, encoder_layers=1, decoder_layers=1, id2label={0: "person"})
    torch.manual_seed(0)
    DetrForObjectDetection(small).save_pretrained(tmp_path)
    DetrImageProcessor().save_pretrained(tmp_path)
    [(boxes, scores)] = TransformersDetector(LabellingConfig(detector=str(tmp_path)), cache=None)([still])
    assert len(boxes) == len(scores) > 0


def test_most_annotated_heads_of_a_street_are_found(detector, validation):
    name = "images/IMG_205.jpg"
    photo, truth = read_photo(validation.store, name), validation.annotations[name].points
    labels = labelled(photo, detector)
    heads = box_centres(labels.people.heads)
    assert 2 * count_matches(heads, truth, 8) / (len(heads) + len(truth)) > 0.5
    soft = labels.people.masks[box_sizes(labels.people.boxes)[:, 0] > 40]
    assert ((soft > 100) & (soft < 155)).any(), "the sampled prompts should disagree somewhere"
    [unzoomed] = find_people([photo], detector, LabellingConfig(min_patch=2048))
    assert len(unzoomed.boxes) < len(heads) / 2


def test_a_seated_audience_is_labelled_about_once_each_and_trusted(detector, data):
    # Several frames: in one, a processor's rounding can tip a whole row into doubt.
    files, truths = zip(*read_scene("lecture", data).scored[:3], strict=True)
    photos = [decode_photo(file, "lecture") for file in files]
    examples = [
        trusted_example(each, labelled(each, detector), CONFIG.training.trust_width) for each in photos
    ]
    people = sum(len(example.people) for example in examples)
    assert people == pytest.approx(sum(map(len, truths)), rel=0.2)
    assert sum(len(example.trusted_heads()) for example in examples) > 0.7 * people


def test_boxes_in_a_wide_photo_do_not_slip_off_their_heads(detector, data):
    file, truth = read_scene("lecture", data).scored[0]
    [seen] = find_people([decode_photo(file, "lecture")], detector, LabellingConfig(min_patch=2048))
    heads = box_centres(guess_heads(seen.boxes[seen.scores > 0.8]))
    assert count_matches(heads, truth, 16) > 0.7 * len(heads) > 5


@pytest.mark.parametrize("sam", ["sam2", "segment-anything"])
def test_each_back_end_outlines_a_shape_in_a_loose_box(sam):
    config = LabellingConfig(sam=sam, prompts=1)
    y, x = np.mgrid[:300, :400]
    ellipse = np.hypot((x - 250) / 30, (y - 120) / 70) < 1
    photo = np.where(ellipse[..., None], (200, 40, 40), (90, 140, 90)).astype(np.uint8)
    box = np.float32([[214, 44, 288, 198]])
    found = segment_people(photo, box, load_segmenter(config), config, np.random.default_rng(0))
    painted = person_masks(replace(people_at(found.boxes), masks=found.masks), ellipse.shape, 1)[0].numpy()
    assert np.minimum(painted, ellipse).sum() / np.maximum(painted, ellipse).sum() > 0.9
    assert found.stability[0] > 0.9


def test_a_pth_file_gives_the_same_weights_as_the_hub(tmp_path):
    weights = read_weights(LabellingConfig(sam="segment-anything").sam_model)
    torch.save(weights, tmp_path / "sam_vit_b.pth")
    torch.testing.assert_close(read_weights(str(tmp_path / "sam_vit_b.pth")), weights, rtol=0, atol=0)


def test_a_mask_is_the_whole_person_and_not_a_part():
    config, box = LabellingConfig(), np.float32([[20, 15, 365, 512]])
    found = segment_people(samples.astronaut(), box, load_segmenter(config), config, np.random.default_rng(0))
    face, chest, arm, flag = (222, 120), (200, 350), (70, 330), (70, 80)
    x, y = ((np.array([face, chest, arm, flag]) - found.boxes[0, :2]) / box_sizes(found.boxes)).T
    assert (found.masks[0, (64 * y).astype(int), (32 * x).astype(int)] > 127).tolist() == [True] * 3 + [False]


def test_weights_that_do_not_load_give_a_clear_error(tmp_path):
    (tmp_path / "sam.pth").write_bytes(b"half a download")
    with pytest.raises(HeadcountError, match=r"cannot load the model .*sam\.pth"):
        load_segmenter(LabellingConfig(sam="segment-anything", sam_weights=str(tmp_path / "sam.pth")))


def test_label_writes_overlays_and_coco_and_ignores_rotation_and_company(
    cli, crops, finished, tiny_config, tmp_path
):
    photos, out = tmp_path / "photos", tmp_path / "out"
    (photos / "sub").mkdir(parents=True)
    (photos / "a.jpg").write_bytes((crops / "images/IMG_2.jpg").read_bytes())
    exif = Image.Exif()
    exif[0x0112] = 6
    Image.open(photos / "a.jpg").rotate(90, expand=True).save(photos / "sub/a.png", exif=exif)
    Image.new("RGB", (3, 2)).save(photos / "tiny.png")
    result = cli("label", photos, "--out", out, "--config", tiny_config, "--home", tmp_path / "home")
    assert result.status == 0, result.err

    coco = json.loads((out / "heads.coco.json").read_text())
    sizes = [(image["file_name"], image["width"], image["height"]) for image in coco["images"]]
    assert sizes == [("a.jpg", 320, 256), ("sub/a.png", 320, 256), ("tiny.png", 3, 2)]
    plain, rotated = (
        Labels.from_bytes((out / f"labels/{name}.npz").read_bytes()).people for name, *_ in sizes[:2]
    )
    assert len(coco["annotations"]) == len(plain) + len(rotated) > 10
    assert count_matches(box_centres(plain.heads), box_centres(rotated.heads), 3) >= 0.9 * len(plain)
    assert Image.open(out / "overlays/sub/a.png.overlay.jpg").size == (320, 256)
    in_the_run = [
        Labels.from_bytes(path.read_bytes()).people for path in finished.home.glob("artifacts/heads/*/*.npz")
    ]
    assert any(np.array_equal(people.masks, plain.masks) for people in in_the_run)


def test_label_takes_a_site_and_labels_nobody_in_an_ignored_region(cli, still, tiny_config, tmp_path):
    write_video(tmp_path / "gate.mp4", [still] * 3)
    camera = {"name": "gate", "source": "gate.mp4", "ignore": [[[0, 0], [160, 0], [160, 256], [0, 256]]]}
    (tmp_path / "site.yaml").write_text(json.dumps({"cameras": [camera]}))
    result = cli(
        "label", tmp_path / "site.yaml", "--frames=1", "--out", tmp_path / "out", "--config", tiny_config
    )
    assert result.status == 0, result.err
    (heads,) = read_dataset(str(tmp_path / "out")).annotations.values()
    assert heads.count > 5
    assert heads.points[:, 0].min() > 155
