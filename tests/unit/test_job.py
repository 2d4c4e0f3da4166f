import pytest
from hypothesis import given
from hypothesis import strategies as st

from headcount.config import build_config
from headcount.errors import HeadcountError
from headcount.runtime.digests import digest
from headcount.steps.job import Job
from headcount.steps.keys import labeller_key
from headcount.steps.photo_set import Photo, PhotoSet, Shard
from headcount.steps.request import RunRequest

ORDER = ["masks 1", "heads 1", "model 1", "masks 2", "heads 2", "model 2", "masks 3", "heads 3", "model 3"]


def job_of(overrides=None, contents=range(20), prefix="photo", source="in", request=None, **fields):
    every = [
        Photo(name=f"{prefix}{n}.jpg", digest=digest(str(each).encode())) for n, each in enumerate(contents)
    ]
    return Job(
        request=request or RunRequest("in"),
        config=build_config("quick", overrides or {}),
        photos=PhotoSet(source=source, every=every, most_held_out=4),
        **{"store": "out", "labeller_key": "first"} | fields,
    )


def addresses(job):
    return [
        job.artifacts.keys["model", int(stage)]
        if kind == "model"
        else job.artifacts.labels_folder(kind, int(stage))
        for kind, stage in map(str.split, ORDER)
    ]


@pytest.mark.parametrize(
    ("changed", "first_redone"),
    [
        (job_of(labeller_key="other"), "masks 1"),
        (job_of(pretrained_digest="abc"), "model 1"),
        (job_of({"localization": {"method": "box"}}), "heads 1"),
        (job_of({"training": {"steps": 3}}), "model 1"),
        (job_of(contents=range(21)), "model 1"),
        (job_of(init_digest="abc"), "model 1"),
        (job_of({"reprompting": {"max_prompts": 3}}), "masks 2"),
        (job_of({"samples": 0}, prefix="renamed", request=RunRequest("in", "set", model_name="other")), None),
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
    shards = [
        Shard.parse(str(Shard(number, total))).select(job.photos.of_stage(1)) for number in range(total)
    ]
    assert sorted(photo.name for shard in shards for photo in shard) == sorted(
        photo.name for photo in job.photos.every
    )
    assert len(job.photos.held_out) + len(job.photos.training) == count
    assert job.photos.training
    assert bool(job.photos.held_out) == (count > 1)


def test_a_photo_that_changes_during_a_run_is_not_labelled_under_its_old_digest(tmp_path):
    job = job_of(contents=["before"], source=str(tmp_path))
    (tmp_path / "photo0.jpg").write_text("after")
    with pytest.raises(HeadcountError, match="changed during the run"):
        job.photos.read(job.photos.every[0])


def test_addresses_survive_the_trip_between_pods_and_restated_defaults():
    job = job_of()
    assert addresses(Job.model_validate_json(job.model_dump_json())) == addresses(job)
    assert addresses(job_of({"training": {"trust_width": 20}})) == addresses(job)


def test_labels_are_keyed_by_the_content_of_the_weights_and_not_their_name(tmp_path):
    def key(name):
        weights = {"detector": str(tmp_path / name), "sam_weights": str(tmp_path / name)}
        return labeller_key(build_config("quick", {"labelling": weights}))

    for name in ("a.pth", "copy.pth"):
        (tmp_path / name).write_bytes(b"first")
    first = key("a.pth")
    (tmp_path / "a.pth").write_bytes(b"other")
    assert key("a.pth") != first == key("copy.pth")
