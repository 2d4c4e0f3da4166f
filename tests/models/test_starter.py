"""What the starter model promises, on photos that it was not trained on."""

import io

import numpy as np
import pytest
from PIL import ExifTags, Image
from skimage import data as samples

from benchmarks.scenes import read_scene, split_nobody
from benchmarks.scoreboard import score
from headcount.counting.model_files import STARTER_FOLDER
from headcount.datasets import read_dataset
from headcount.geometry import box_sizes, rescale
from headcount.media.photos import read_photo


@pytest.fixture(scope="module")
def streets(data):
    dataset = read_dataset(str(data / "ShanghaiTech/part_B/train_data"))
    names = [f"images/IMG_{number}.jpg" for number in range(201, 213)]
    return [read_photo(dataset.store, name) for name in names], [
        dataset.annotations[name].count for name in names
    ]


def test_it_is_small_and_label_free(starter):
    assert sum(file.stat().st_size for file in STARTER_FOLDER.iterdir()) < 10**7
    assert (starter.lineage.supervision, starter.lineage.init) == ("none", "imagenet")


def test_the_command_says_that_it_uses_the_starter(cli, scene):
    result = cli("count", scene)
    assert float(result.out.split()[0]) > 20
    assert "starter" in result.err


def test_streets_are_counted_well_and_the_points_agree(starter, streets):
    photos, truth = streets
    crowds = [starter(photo) for photo in photos]
    assert np.abs(np.subtract([crowd.count for crowd in crowds], truth)).sum() < 0.2 * sum(truth)
    assert all(len(crowd.points) > 0.9 * crowd.count for crowd in crowds if crowd.count < 300)


@pytest.mark.parametrize(
    ("name", "highest_mae", "lowest_f1"),
    [("Mall", 3.8, 0.6), ("lecture", 3.8, 0.64), ("Beijing-BRT", 6, 0.47), ("SCUT-HEAD", 6.3, 0.69)],
)
def test_accuracy_does_not_fall_on_scenes_that_it_never_saw(data, starter, name, highest_mae, lowest_f1):
    photos = read_scene(name, data).scored
    _, mae, *_, f1 = score(starter, photos[:: len(photos) // 10]).figures
    assert mae < highest_mae
    assert f1 > lowest_f1


def test_photos_of_nobody_hold_no_crowd(data, starter):
    counts = np.array([starter(path).count or 0 for path in split_nobody(data)[1]])
    assert (counts < 1).mean() > 0.92
    assert counts.max() < 20


def test_a_grey_street_counts_about_the_same(starter, streets):
    drift = [
        starter(Image.fromarray(photo).convert("L")).count / starter(photo).count - 1 for photo in streets[0]
    ]
    assert np.abs(drift).mean() < 0.1


def test_twice_the_resolution_counts_the_same_where_heads_are_8_px_wide(starter, streets):
    clear = [photo for photo in streets[0] if np.percentile(box_sizes(starter(photo).boxes)[:, 0], 10) >= 8]
    counts, doubled = ([starter(rescale(photo, zoom)).count for photo in clear] for zoom in (1, 2))
    assert np.abs(np.subtract(doubled, counts)).sum() < 0.1 * sum(counts)


@pytest.mark.parametrize("zoom", [1, 4])
def test_a_portrait_is_one_head(starter, zoom):
    crowd = starter(rescale(samples.astronaut(), zoom))
    assert 0.5 < crowd.count < 4
    assert np.linalg.norm(crowd.points / zoom - [222, 105], axis=1).min() < 40


def test_somebody_close_does_not_hide_the_crowd_behind(starter, still):
    crowd = np.tile(still, (2, 2, 1))
    selfie = np.hstack([rescale(samples.astronaut()[:256, 130:320], 2), crowd])
    assert starter(selfie).count == pytest.approx(starter(crowd).count + 1, rel=0.1)


@pytest.mark.parametrize("level", [0, 128, 255])
@pytest.mark.parametrize("noise", [0, 10, 100])
def test_a_blank_frame_has_no_count_and_strong_noise_holds_nobody(starter, level, noise):
    frame = np.random.default_rng(0).normal(level, noise, (768, 1024, 3))
    count = starter(frame.clip(0, 255).astype(np.uint8)).count
    assert count is None if noise < 100 else count < 0.5


@pytest.mark.parametrize("name", ["brick", "grass", "gravel", "coffee", "page", "rocket"])
def test_an_empty_scene_holds_no_crowd(starter, name):
    assert starter(getattr(samples, name)()).count < 3


def rotated(image):
    exif = Image.Exif()
    exif[ExifTags.Base.Orientation] = 6
    return image.rotate(90, expand=True), {"exif": exif, "quality": 95}


@pytest.mark.parametrize(
    ("kind", "convert"),
    [
        ("JPEG", rotated),
        ("JPEG", lambda image: (image.convert("CMYK"), {"quality": 95})),
        ("JPEG", lambda image: (image.convert("L"), {"quality": 95})),
        ("PNG", lambda image: (image.quantize(), {})),
        ("PNG", lambda image: (Image.fromarray(np.asarray(image.convert("L"), np.uint16) * 257), {})),
        ("WEBP", lambda image: (image, {"quality": 90})),
        ("TIFF", lambda image: (image.convert("RGBA"), {})),
        ("HEIF", lambda image: (image, {"quality": 90})),
    ],
)
def test_a_photo_counts_the_same_however_it_is_saved(starter, scene, kind, convert):
    image, options = convert(Image.open(scene))
    image.save(file := io.BytesIO(), kind, **options)
    plain = Image.open(scene).convert("L" if image.mode in ("L", "I;16") else "RGB").convert("RGB")
    assert starter(Image.open(file)).count == pytest.approx(starter(plain).count, rel=0.07)
