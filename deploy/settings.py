"""What a deployment is made of. Each field is read from the make variable of its name in capitals."""

from collections.abc import Mapping
from pathlib import Path
from typing import Self

from pydantic import BaseModel, Field, ValidationError

from headcount.errors import HeadcountError

ROOT = Path(__file__).parent.parent
NAMESPACE = "headcount"
MINIO_URL = f"http://minio.{NAMESPACE}.svc:9000"
MLFLOW_URL = f"http://mlflow.{NAMESPACE}.svc:5000"
BUCKET = "s3://headcount"


class Settings(BaseModel):
    registry: str = ""
    builder: str = ""
    base_image: str = ""
    models: str = ""
    worker_image: str = ""
    mlflow_image: str = ""
    minio_image: str = ""
    serve: str = Field("", pattern=r"^(\w[\w. -]*)?$")
    kubeflow_namespace: str = "kubeflow"
    runs_namespace: str = ""
    kubeflow_url: str = ""
    s3_bucket: str = Field("", pattern=r"^(s3://[^/]+(/.*[^/])?)?$")
    s3_endpoint: str = Field("", pattern=r"^(https?://.+)?$")
    s3_region: str = "us-east-1"
    s3_access_key: str = ""
    s3_secret_key: str = ""
    mlflow_url: str = Field("", pattern=r"^(https?://.+)?$")
    mlflow_username: str = ""
    mlflow_password: str = ""

    @classmethod
    def read(cls, environment: Mapping[str, str], remembered: Mapping[str, str]) -> Self:
        """Variables that are not set keep the values of the last deployment."""
        given = {name: environment[name.upper()] for name in cls.model_fields if name.upper() in environment}
        try:
            settings = cls(**{**remembered, **given})
        except ValidationError as error:
            names = ", ".join(str(problem["loc"][0]).upper() for problem in error.errors())
            raise HeadcountError(f"{names} is not in the form that docs/deployment.md gives") from error
        if settings.s3_bucket and not (settings.s3_access_key and settings.s3_secret_key):
            raise HeadcountError("S3_BUCKET needs S3_ACCESS_KEY and S3_SECRET_KEY")
        return settings

    @property
    def components(self) -> list[str]:
        wanted = {"minio": not self.s3_bucket, "mlflow": not self.mlflow_url, "serving": bool(self.serve)}
        return [name for name, is_wanted in wanted.items() if is_wanted]

    @property
    def runs_in(self) -> str:
        return self.runs_namespace or self.kubeflow_namespace
