import numpy as np
import pytest
from scipy.io import savemat

from headcount.data.annotations import read_dataset
from headcount.errors import HeadcountError


@pytest.mark.parametrize(
    ("part", "photos", "heads"), [("part_A/test_data", 182, 78_862), ("part_B", 316, 39_121)]
)
def test_shanghaitech_has_its_published_counts(data, part, photos, heads):
    dataset = read_dataset(str(data / "ShanghaiTech" / part))
    assert (len(dataset.heads), sum(map(len, dataset.heads.values())), dataset.unpaired) == (
        photos,
        heads,
        [],
    )


@pytest.fixture
def split(tmp_path):
    (tmp_path / "images").mkdir()
    (tmp_path / "ground_truth").mkdir()
    for name, heads in {"none": 0, "one": 1, "two": 2, "orphan": 3}.items():
        savemat(tmp_path / f"ground_truth/GT_{name}.mat", {"image_info": {"location": np.ones((heads, 2))}})
    for name in ("none", "one", "two", "bare"):
        (tmp_path / f"images/{name}.JPG").touch()
    return tmp_path


def test_unpaired_files_are_reported_and_not_scored(split):
    dataset = read_dataset(str(split))
    assert [heads.shape for heads in dataset.heads.values()] == [(0, 2), (1, 2), (2, 2)]
    assert dataset.unpaired == ["images/bare.JPG", "ground_truth/GT_orphan.mat"]


@pytest.mark.parametrize("content", [b"", b"not a MATLAB file" * 20])
def test_a_broken_annotation_is_named(split, content):
    (split / "ground_truth/GT_one.mat").write_bytes(content)
    with pytest.raises(HeadcountError, match=r"GT_one\.mat"):
        read_dataset(str(split))


def test_photos_alone_are_no_dataset(split):
    with pytest.raises(HeadcountError, match="no annotated photos"):
        read_dataset(str(split / "images"))
