"""What `make deploy` would put on a cluster. `make test-cluster` puts it there."""

import os
import subprocess
from pathlib import Path
from types import SimpleNamespace

import pytest

from deploy import manifests
from deploy.credentials import SERVERS_SECRET, Clients, generate_secrets
from deploy.images import image_name
from deploy.kubeflow import default_gpu
from deploy.settings import Settings
from headcount.errors import HeadcountError
from pipelines.tasks import SETTINGS, Gpu
from tests.platform.servers import program
from tests.support import ROOT

THEIRS = {
    "s3_bucket": "s3://theirs/headcount",
    "s3_endpoint": "https://s3.example.com",
    "s3_access_key": "key",
    "s3_secret_key": "secret",
    "mlflow_url": "https://mlflow.example.com",
    "mlflow_username": "trainer",
    "serve_username": "reader",
}


@pytest.fixture(autouse=True)
def no_variables(monkeypatch):
    for name in Settings.model_fields:
        monkeypatch.delenv(name.upper(), raising=False)


@pytest.fixture
def render(monkeypatch):
    monkeypatch.setenv("PATH", str(Path(program("kubectl")).parent), prepend=os.pathsep)

    def objects(**values):
        clients = Clients(Settings.read(values), generate_secrets())
        built = {"worker": "localhost:5555/worker:1", "mlflow": "example.com/mlflow"}
        rendered = manifests.render(clients.settings, built, clients)
        return {f"{item['kind']}/{item['metadata']['name']}": item for item in rendered}

    return objects


def containers(objects):
    return {
        item["metadata"]["name"]: item["spec"]["template"]["spec"]["containers"][0]
        for item in objects.values()
        if item["kind"] == "Deployment"
    }


def test_the_servers_get_the_given_images_and_only_secrets_that_exist(render, clients):
    pinned = f"example.com/minio@sha256:{'0' * 64}"
    objects = render(serve="headcount", minio_image=pinned)
    images = {name: container["image"] for name, container in containers(objects).items()}
    assert images.pop("postgres").startswith("postgres:17.")
    assert images == {
        "minio": pinned,
        "mlflow": "example.com/mlflow:latest",
        "champion": "localhost:5555/worker:1",
    }
    secrets = {SERVERS_SECRET: clients.servers, "headcount-mlflow": clients.mlflow()}
    for container in containers(objects).values():
        for entry in container.get("env", []):
            if reference := entry.get("valueFrom", {}).get("secretKeyRef"):
                assert reference["key"] in secrets[reference["name"]]
    assert not any(item["spec"].get("type") for item in objects.values() if item["kind"] == "Service")
    assert sorted(clients.pipeline()) == list(SETTINGS)


def test_users_bring_their_own_s3_and_mlflow(render):
    assert list(containers(render(**THEIRS, serve="headcount"))) == ["champion"]
    clients = Clients(Settings.read(THEIRS), generate_secrets())
    assert clients.pipeline()["HEADCOUNT_STORE"] == "s3://theirs/headcount/artifacts"
    assert clients.pipeline()["MLFLOW_TRACKING_USERNAME"] == "trainer"
    assert clients.champion()["MLFLOW_TRACKING_USERNAME"] == "reader"
    assert not {"secret", "trainer"} & set(clients.person().values())


def test_a_role_takes_the_place_of_a_key(render):
    role = {"s3_bucket": "s3://theirs", "s3_role": "arn:aws:iam::123456789012:role/headcount"}
    account = render(**role)["ServiceAccount/mlflow"]
    assert account["metadata"]["annotations"] == {manifests.ROLE_ANNOTATION: role["s3_role"]}
    assert not Clients(Settings.read(role), generate_secrets()).pipeline()["HEADCOUNT_S3_ACCESS_KEY_ID"]


def test_a_watch_gets_the_worker_image_and_may_reach_mlflow(render):
    objects = render(serve="headcount", watch="yes")
    assert containers(objects)["watch"]["image"] == "localhost:5555/worker:1"
    (rule,) = objects["NetworkPolicy/mlflow"]["spec"]["ingress"]
    assert {"podSelector": {"matchLabels": {"app": "watch"}}} in rule["from"]


def test_the_overlays_build():
    command = [program("kubectl"), "kustomize", ROOT / "manifests/overlays/serving"]
    assert subprocess.check_output(command, text=True).count("kind: NetworkPolicy") == 5


@pytest.mark.parametrize(
    ("values", "message"),
    [
        ({"step_memory": "16GB"}, "STEP_MEMORY is not in the form"),
        ({"watch": "yes"}, "WATCH needs SERVE"),
        ({"s3_access_key": "key"}, "set both"),
        ({"s3_role": "arn:aws:iam::1:role/a"}, "S3_ROLE needs S3_BUCKET"),
        ({"runs_namespace": "headcount"}, "could read the servers' secrets"),
    ],
)
def test_a_bad_variable_is_named(values, message):
    with pytest.raises(HeadcountError, match=message):
        Settings.read(values)


def test_variables_are_remembered_until_they_are_emptied(monkeypatch):
    remembered = Settings(serve="headcount", step_memory="8Gi", worker_image="once").remembered()
    monkeypatch.setenv("STEP_MEMORY", "")
    assert Settings.read(remembered).remembered() == {"serve": "headcount"}


@pytest.mark.parametrize(
    ("spec", "expected"),
    [
        ({"taints": [{"key": "nvidia.com/gpu", "effect": "NoSchedule"}]}, Gpu("nvidia.com/gpu", "1")),
        ({"taints": [{"key": "reserved", "effect": "NoSchedule"}]}, None),
        ({"unschedulable": True}, None),
    ],
)
def test_the_default_is_a_gpu_only_if_a_step_can_reach_one(spec, expected):
    node = {"spec": spec, "status": {"allocatable": {"nvidia.com/gpu": "8"}}}
    assert default_gpu(SimpleNamespace(items=lambda kind: [node])) == expected


def test_secrets_are_random_and_an_images_tag_follows_its_inputs():
    assert not set(generate_secrets().values()) & set(generate_secrets().values())
    assert image_name("worker", Settings()) == image_name("worker", Settings(serve="other"))
    assert image_name("worker", Settings()) != image_name("worker", Settings(models="facebook/sam-vit-base"))
