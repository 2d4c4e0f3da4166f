"""The secrets: generated at the first deployment, and kept by every later one."""

import secrets

from deploy.kubectl import Cluster
from deploy.settings import BUCKET, MINIO_URL, MLFLOW_URL, NAMESPACE, Settings
from headcount.errors import HeadcountError

SERVERS_SECRET = "headcount-servers"
SETTINGS_SECRET = "headcount-deployment"
_GENERATED = ("minio-user", "minio-password", "postgres-password", "mlflow-password", "mlflow-session-key")


def generate_secrets() -> dict[str, str]:
    return {key: secrets.token_hex(10 if key == "minio-user" else 20) for key in _GENERATED}


def server_secrets(cluster: Cluster) -> dict[str, str]:
    if existing := cluster.read_secret(SERVERS_SECRET, NAMESPACE):
        return existing
    if cluster.items("persistentvolumeclaims", NAMESPACE):
        raise HeadcountError(
            f"the volumes exist, but not their secret {SERVERS_SECRET}; restore it from a backup"
        )
    values = generate_secrets()
    cluster.write_secret(SERVERS_SECRET, NAMESPACE, values)
    return values


def client_settings(settings: Settings, servers: dict[str, str]) -> dict[str, str]:
    """The environment with which a pod reaches S3 and MLflow, ours or the user's."""
    own_s3, own_mlflow = bool(settings.s3_bucket), bool(settings.mlflow_url)
    bucket = settings.s3_bucket or BUCKET
    endpoint = settings.s3_endpoint or f"https://s3.{settings.s3_region}.amazonaws.com"
    return {
        "AWS_ENDPOINT_URL": endpoint if own_s3 else MINIO_URL,
        "AWS_REGION": settings.s3_region,
        "AWS_ACCESS_KEY_ID": settings.s3_access_key if own_s3 else servers["minio-user"],
        "AWS_SECRET_ACCESS_KEY": settings.s3_secret_key if own_s3 else servers["minio-password"],
        "HEADCOUNT_BUCKET": bucket,
        "HEADCOUNT_STORE": f"{bucket}/artifacts",
        "HEADCOUNT_MODEL": settings.serve,
        "HEADCOUNT_MLFLOW_UI": "" if own_mlflow else "http://localhost:5000",
        "MLFLOW_TRACKING_URI": settings.mlflow_url or MLFLOW_URL,
        "MLFLOW_TRACKING_USERNAME": settings.mlflow_username if own_mlflow else "admin",
        "MLFLOW_TRACKING_PASSWORD": settings.mlflow_password if own_mlflow else servers["mlflow-password"],
    }
