import pytest
from hypothesis import given
from hypothesis import strategies as st

from headcount.config import build_config
from headcount.errors import HeadcountError
from headcount.steps.job import Job, Photo, Shard, digest

ORDER = ["masks 1", "heads 1", "model 1", "masks 2", "heads 2", "model 2", "masks 3", "heads 3", "model 3"]


def job_of(overrides=None, contents=range(20), prefix="photo", **fields):
    photos = [
        Photo(name=f"{prefix}{n}.jpg", digest=digest(str(content).encode()))
        for n, content in enumerate(contents)
    ]
    return Job(
        config=build_config("quick", overrides or {}),
        photos=photos,
        **{"source": "in", "store": "out"} | fields,
    )


def addresses(job):
    return [
        job.model_key(int(stage)) if kind == "model" else job.labels_folder(kind, int(stage))
        for kind, stage in map(str.split, ORDER)
    ]


@pytest.mark.parametrize(
    ("changed", "first_redone"),
    [
        (job_of({"seed": 1}), "masks 1"),
        (job_of({"labelling": {"tau": 0.5}}), "masks 1"),
        (job_of({"localization": {"method": "box"}}), "heads 1"),
        (job_of({"training": {"steps": 3}}), "model 1"),
        (job_of(contents=range(21)), "model 1"),
        (job_of(init_digest="abc"), "model 1"),
        (job_of({"reprompting": {"max_prompts": 3}}), "masks 2"),
        (job_of({"samples": 0}, prefix="renamed", evaluation="set", name="other"), None),
        (job_of(contents=[*reversed(range(20)), 3]), None),
    ],
)
def test_a_change_redoes_just_what_depends_on_it(changed, first_redone):
    redone = [
        name
        for name, old, new in zip(ORDER, addresses(job_of()), addresses(changed), strict=True)
        if old != new
    ]
    assert redone == (ORDER[ORDER.index(first_redone) :] if first_redone else [])


@given(st.integers(1, 80), st.integers(1, 9))
def test_shards_and_the_holdout_partition_the_photos(count, total):
    job = job_of(contents=range(count))
    shards = [Shard.parse(str(Shard(number, total))).select(job.photos_of(1)) for number in range(total)]
    assert sorted(photo.name for shard in shards for photo in shard) == sorted(
        photo.name for photo in job.photos
    )
    assert len(job.held_out) + len(job.training_photos) == count
    assert job.training_photos
    assert bool(job.held_out) == (count > 1)


def test_a_photo_that_changes_during_a_run_is_not_labelled_under_its_old_digest(tmp_path):
    job = job_of(contents=["before"], source=str(tmp_path))
    (tmp_path / "photo0.jpg").write_text("after")
    with pytest.raises(HeadcountError, match="changed during the run"):
        job.read_photo(job.photos[0])


def test_addresses_survive_the_trip_between_pods_and_restated_defaults():
    job = job_of()
    assert addresses(Job.model_validate_json(job.model_dump_json())) == addresses(job)
    assert addresses(job_of({"training": {"trust_width": 20}})) == addresses(job)
