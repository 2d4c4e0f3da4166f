from dataclasses import replace
from itertools import islice

import numpy as np
import pytest
import safetensors.torch
import torch
from hypothesis import given
from hypothesis import strategies as st

from headcount.config import TrainingConfig
from headcount.counting.narrowing import inherit
from headcount.counting.networks import build_network
from headcount.errors import HeadcountError
from headcount.geometry import box_centres, box_sizes, boxes_around
from headcount.labels import ANNOTATED, People
from headcount.training.distortion import distort
from headcount.training.examples import Example, keep_on_disk
from headcount.training.loop import Trainer
from headcount.training.losses import robust_loss, trusted_density_loss
from headcount.training.sampling import CropSampler
from headcount.training.targets import head_targets, head_weights, person_masks
from headcount.training.trust import trusted_example, trusted_region
from tests.support import labels_of, people_at

seeds = st.integers(0, 10**6)


@given(seeds, st.integers(0, 40), st.booleans())
def test_a_target_sums_to_its_count_at_borders_too(seed, count, head_sized):
    random = np.random.default_rng(seed)
    centres = random.uniform(-5, 70, (count, 2)).clip(0, [64, 48]).astype(np.float32)
    heads = boxes_around(centres, random.uniform(0.5, 80, (count, 2)).astype(np.float32))
    targets = head_targets(heads, (12, 16), head_sized)
    assert targets.density.sum().item() == pytest.approx(count, abs=1e-3)
    assert targets.log_sizes.isfinite().all()


def showing(heights):
    """Two people side by side and one far off, with heads 10 px wide."""
    boxes = np.float32([(x, 0, x + 10, height) for x, height in zip((0, 15, 150), heights, strict=True)])
    return replace(people_at(boxes), heads=np.minimum(boxes, np.float32([200, 0, 200, 12])))


def test_only_pseudo_labels_in_a_crowd_stand_for_hidden_people():
    people = showing([60, 60, 60])
    weights = head_weights(people, hidden=0.25)
    assert weights.tolist() == [1.25, 1.25, 1]
    assert head_targets(people.heads, (20, 50), weights=weights).density.sum() == pytest.approx(3.5)
    assert head_weights(people[:1], hidden=0.25).tolist() == [1]
    assert head_weights(replace(people, stages=np.full(3, ANNOTATED)), hidden=0.25).tolist() == [1, 1, 1]


def test_a_reprompted_person_stands_for_nobody_else():
    people = replace(showing([60, 60, 60]), stages=np.uint8([1, 2, 1]))
    assert head_weights(people, hidden=0.25).tolist() == [1.25, 1, 1]


def test_those_who_sit_hide_nobody():
    assert head_weights(showing([20, 30, 30]), hidden=0.25).tolist() == [1, 1.125, 1]


@given(seeds)
def test_a_rendered_mask_keeps_its_area(seed):
    random = np.random.default_rng(seed)
    people = people_at([*random.uniform(0, 30, 2), *random.uniform(31, 64, 2)])
    assert 64 * person_masks(people, (8, 8), 8).sum().item() == pytest.approx(
        box_sizes(people.boxes).prod(), rel=1e-3
    )


def dotted_example(height=200, width=300):
    """White heads on black; the right half is not trusted."""
    people = people_at(
        # No centre lies on a pixel's edge, where it could fall to either side of a seam.
        [(x, y, x + 44.5, y + 70) for x in range(0, width - 44, 62) for y in range(10, height - 70, 80)]
    )
    photo = np.zeros((height, width, 3), np.uint8)
    for x0, y0, x1, y1 in people.heads.round().astype(int):
        photo[y0:y1, x0:x1] = 255
    trusted = np.ones((-(-height // 4), -(-width // 4)), bool)
    trusted[:, width // 8 :] = False
    return Example(photo, people, trusted)


@given(seeds)
def test_labels_follow_the_pixels_through_every_augmentation(seed):
    sampler = CropSampler([dotted_example()], TrainingConfig(min_scale=0.4), lambda photo, _: photo)
    crop = sampler.crop(np.random.default_rng(seed))
    assert (crop.photo.shape, crop.trusted.shape) == ((192, 192, 3), (48, 48))
    x, y = box_centres(crop.people.heads).clip(0, 191).astype(int).T
    assert (crop.photo[y, x, 0] > 140).all()
    assert (box_sizes(crop.people.boxes) > 0).all()


@given(seeds)
def test_a_crowd_is_shrunk_no_further_than_heads_of_four_pixels(seed):
    people = people_at([(x, y, x + 20, y + 40) for x in range(0, 580, 30) for y in range(0, 560, 40)])
    example = Example(np.zeros((600, 600, 3), np.uint8), people, np.ones((150, 150), bool))
    sampler = CropSampler([example], TrainingConfig(min_scale=0.1, max_scale=1, empty_share=0))
    heads = sampler.crop(np.random.default_rng(seed)).people.heads
    assert box_sizes(heads)[:, 0].min() > 3.9


@given(seeds)
def test_distortion_moves_nothing(seed):
    photo = np.zeros((48, 64, 3), np.uint8)
    photo[8:20, 40:52] = 255
    grey = distort(photo, np.random.default_rng(seed)).mean(axis=2)
    assert np.argwhere(grey > (grey.min() + grey.max()) / 2).mean(axis=0) == pytest.approx(
        [13.5, 45.5], abs=1
    )


def test_a_counters_own_find_is_learnt_only_once_its_region_is_confirmed():
    people = replace(people_at([(40, 40, 48, 60), (60, 40, 68, 60)]), stages=np.uint8([1, 2]))
    labels, photo = labels_of(people, 200, 200), np.zeros((200, 200, 3), np.uint8)
    labels.uncertain[:20, :20] = True
    assert trusted_example(photo, labels, 20).people.stages.tolist() == [1]
    confirmed = replace(labels, confirmed=~labels.confirmed)
    assert trusted_example(photo, confirmed, 20).people.stages.tolist() == [1, 2]


def trained(**settings):
    torch.manual_seed(0)
    config = TrainingConfig(**{"steps": 3, "batch": 4, "crop": 96} | settings)
    trainer = Trainer(build_network("fast", "resnet18", pretrained=False), [dotted_example()], config, [0])
    for batch in trainer.batches():
        trainer.advance(batch)
    return trainer


def test_the_fastest_device_and_precision_train_as_fp32_on_the_cpu_does(monkeypatch):
    def learnt():
        trainer = trained(steps=12, empty_share=0)
        start = build_network("fast", "resnet18", pretrained=False).density.bias
        return [point["loss"] for point in trainer.curves], (
            trainer.network.density.bias.cpu() - start
        ).tolist()

    losses, moved = learnt()
    monkeypatch.setattr(torch.cuda, "is_available", lambda: False)
    monkeypatch.setattr(torch.cpu, "get_capabilities", dict)
    exact_losses, exact_moved = learnt()
    assert losses == pytest.approx(exact_losses, rel=0.1)
    assert min(map(abs, exact_moved)) > 1e-4
    assert moved == pytest.approx(exact_moved, abs=0.5 * max(map(abs, exact_moved)))


@pytest.mark.parametrize(
    ("settings", "changed"),
    [
        ({"centre_loss": "squared"}, {"centres"}),
        ({"recipe": "head-mask"}, {"cells"}),
        ({"kernels": "fixed"}, {"cells", "blocks", "centres", "sizes"}),
    ],
)
def test_a_setting_changes_its_own_loss_terms_and_no_others(settings, changed):
    plain, other = (trained(steps=1, **each).curves[0] for each in ({}, settings))
    assert {term for term in plain if plain[term] != other[term]} == {"loss", *changed}


def test_a_diverged_network_is_never_saved():
    trainer = trained(steps=1)
    trainer.network.density.bias.data[0] = torch.nan
    with pytest.raises(HeadcountError, match="diverged"):
        trainer.checkpoint()


@given(st.integers(1, 40), st.integers(1, 40))
def test_a_tiny_photo_still_gives_a_crop(height, width):
    example = Example(
        np.zeros((height, width, 3), np.uint8),
        People.empty(),
        np.ones((-(-height // 4), -(-width // 4)), bool),
    )
    assert CropSampler([example], TrainingConfig(crop=64)).crop(np.random.default_rng(0)).photo.shape == (
        64,
        64,
        3,
    )


def test_examples_on_disk_equal_those_in_memory():
    examples = [dotted_example(), replace(dotted_example(120, 90), people=People.empty())]
    for stored, example in zip(keep_on_disk(examples), examples, strict=True):
        np.testing.assert_array_equal(stored.photo, example.photo)
        np.testing.assert_array_equal(stored.people.masks, example.people.masks)


def test_trust_covers_large_people_and_far_background_but_not_an_uncertain_crowd():
    labels = labels_of(people_at([(40, 40, 48, 60), (60, 40, 100, 160)]), 400, 400)
    assert trusted_region(labels, trust_width=20).all()
    labels.uncertain[:20, :20] = True
    trusted = trusted_region(labels, trust_width=20)
    assert not trusted[8, 8]
    assert not trusted[12, 11]
    assert trusted[12, 17]
    assert trusted[90, 90]
    assert trusted_region(replace(labels, confirmed=~labels.confirmed), trust_width=20).all()


def pull(trusted, level):
    """How hard the loss pushes a level of density down, against labels of 0.1."""
    density = torch.full((1, 8, 8), level, requires_grad=True)
    terms = trusted_density_loss(density, torch.full((1, 8, 8), 0.1), torch.full((1, 8, 8), trusted))
    sum(terms.values()).backward()
    return density.grad.mean().item()


def test_untrusted_labels_are_a_full_floor_and_a_soft_ceiling():
    assert pull(False, 0.01) == pytest.approx(pull(True, 0.01))
    assert pull(False, 0.01) < 0 < pull(False, 0.5) < pull(True, 0.5) / 5


def test_the_robust_loss_of_a_worked_example():
    people = replace(people_at([0, 0, 8, 32]), heads=np.float32([[0, 0, 8, 8]]))
    trusted = np.ones((16, 16), bool)
    trusted[:, 8:] = False
    crop = Example(np.zeros((64, 64, 3), np.uint8), people, trusted)

    def loss(*masses):
        density = torch.zeros(16, 16)
        for row, column, mass in masses:
            density[row, column] = mass
        return robust_loss(density, crop).tolist()

    assert loss((0, 0, 1)) == [0, 0, 0]
    assert loss((0, 0, 1), (0, 12, 9)) == [0, 0, 0], "uncertain regions are left out"
    assert loss((0, 0, 0.25), (12, 4, 2)) == [0.75, 0, 2]
    assert loss((6, 0, 1)) == pytest.approx([0, np.expm1(3 / 512 / 0.6), 0]), "density at the feet costs more"


@pytest.mark.parametrize(
    ("network", "backbone", "recipe", "optimizer"),
    [
        ("fast", "resnet18", "trust-and-shrink", "adamw"),
        ("lean", "resnet18", "trust-and-shrink", "soap"),
        ("paper", "vgg11", "robust", "adamw"),
        ("head-mask", "resnet18", "head-mask", "soap"),
    ],
)
@pytest.mark.parametrize("stop", [2, 5])
def test_resuming_from_a_checkpoint_gives_the_very_same_weights(
    network, backbone, recipe, optimizer, stop, monkeypatch
):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: False)
    config = TrainingConfig(network=network, recipe=recipe, optimizer=optimizer, steps=11, batch=2, crop=64)

    def trainer():
        return Trainer(
            build_network(network, backbone, pretrained=False), [dotted_example()], config, seed=[0]
        )

    whole, resumed = trainer(), trainer()
    for batch in islice(whole.batches(), stop):
        whole.advance(batch)
    resumed.resume(whole.checkpoint())
    for each, processes in ((whole, 0), (resumed, 1)):
        for batch in each.batches(processes):
            each.advance(batch)
    torch.testing.assert_close(resumed.network.state_dict(), whole.network.state_dict(), rtol=0, atol=0)
    assert resumed.curves == whole.curves


def test_a_checkpoint_of_format_1_goes_on_with_its_averages(monkeypatch):
    config = TrainingConfig(network="lean", optimizer="soap", steps=4, batch=2, crop=64)
    old, new = (
        Trainer(build_network("lean", "resnet18", pretrained=False), [dotted_example()], each, seed=[0])
        for each in (config.model_copy(update={"optimizer": "adamw"}), config)
    )
    old.advance(next(old.batches()))
    with monkeypatch.context() as released:
        released.setattr("headcount.training.loop.CHECKPOINT_FORMAT", 1)
        stored = old.checkpoint()
    new.resume(stored)
    kept, wanted = (safetensors.torch.load(each) for each in (new.checkpoint(), stored))
    torch.testing.assert_close(kept | {"notes": 0}, wanted | {"notes": 0}, rtol=0, atol=0)
    for batch in new.batches():
        new.advance(batch)
    assert [point["step"] for point in new.curves] == [1, 2, 3, 4]


def test_the_lean_network_starts_from_the_channels_that_matter():
    wide, lean = (build_network(kind, "resnet18", pretrained=False) for kind in ("fast", "lean"))
    with torch.no_grad():
        wide.backbone.bn1.weight[::2] = wide.backbone.layer1[0].bn2.weight[::2] = 0
    inherit(lean.backbone, wide.backbone)
    torch.testing.assert_close(
        lean.backbone.conv1.weight.sum((2, 3)), wide.backbone.conv1.weight[1::2].sum((2, 3))
    )
    assert lean(torch.zeros(2, 3, 64, 96)).density.shape == (2, 16, 24)
    with pytest.raises(HeadcountError, match="cut from a resnet18"):
        build_network("lean", "resnet50", pretrained=False)
