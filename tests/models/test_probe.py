import numpy as np

from headcount.config import TrainingConfig
from headcount.data.annotations import read_dataset
from headcount.data.arrays import boxes_around, cells_of, map_shape
from headcount.data.labels import People
from headcount.data.photos import read_photo
from headcount.training.examples import Example
from headcount.training.probe import revise_trust
from tests.support import people_at


def test_a_crowd_that_nobody_labelled_is_distrusted_and_plain_background_is_trusted(data):
    dataset = read_dataset(str(data / "ShanghaiTech/part_A/train_data"))
    examples = []
    for number in range(201, 211):
        photo, heads = (
            read_photo(dataset.store, name := f"images/IMG_{number}.jpg"),
            dataset.annotations[name].points,
        )
        everywhere = np.ones(map_shape(*photo.shape[:2]), bool)
        examples.append(Example(photo, people_at(boxes_around(heads, 30.0)), everywhere))
    missed = Example(photo, People.empty(), everywhere)
    sky = Example(np.full_like(photo, 210), People.empty(), ~everywhere)
    *_, missed, sky = revise_trust([*examples[:-1], missed, sky], TrainingConfig().probe)
    assert missed.trusted[cells_of(heads, everywhere.shape)].mean() < 0.2
    assert sky.trusted.mean() > 0.9
