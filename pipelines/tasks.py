"""What every task gets from the cluster."""

from dataclasses import dataclass

from kfp import dsl, kubernetes

SECRET = "headcount"
SETTINGS = (
    "AWS_ACCESS_KEY_ID",
    "AWS_ENDPOINT_URL",
    "AWS_REGION",
    "AWS_SECRET_ACCESS_KEY",
    "HEADCOUNT_MLFLOW_UI",
    "HEADCOUNT_STORE",
    "MLFLOW_TRACKING_PASSWORD",
    "MLFLOW_TRACKING_URI",
    "MLFLOW_TRACKING_USERNAME",
)
"""The keys of `SECRET`, which become each task's environment."""


@dataclass(frozen=True)
class Gpu:
    resource: str
    count: str
    """A string, because the driver reads an int as no GPU at all."""


def configure(
    task: dsl.PipelineTask, image: str, gpu: Gpu | None = None, retries: int = 3
) -> dsl.PipelineTask:
    task.set_container_image(image)
    # Kubeflow's cache cannot see into a bucket. The steps' own cache is keyed by content.
    task.set_caching_options(False)
    task.set_retry(retries, backoff_duration="10s", backoff_factor=2)
    task.set_cpu_request("2" if gpu else "500m")
    task.set_memory_request("4Gi" if gpu else "2Gi").set_memory_limit("16Gi")
    kubernetes.use_secret_as_env(task, SECRET, {name: name for name in SETTINGS})
    if gpu:
        task.set_accelerator_type(gpu.resource).set_accelerator_limit(gpu.count)
        kubernetes.empty_dir_mount(task, "shared-memory", "/dev/shm", medium="Memory", size_limit="2Gi")
    return task
