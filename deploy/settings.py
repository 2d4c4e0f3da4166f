"""What a deployment is made of. Each field is read from the make variable of its name in capitals."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any, Self

from pydantic import Field, ValidationError, model_validator
from pydantic_settings import BaseSettings, PydanticBaseSettingsSource, SettingsConfigDict

from headcount.errors import HeadcountError
from pipelines.tasks import Resources

ROOT = Path(__file__).parent.parent
NAMESPACE = "headcount"
BUCKET = "s3://headcount"
PORTS = {"minio": 9000, "mlflow": 5000}
_URL = r"^(https?://.+)?$"


def service_url(name: str) -> str:
    return f"http://{name}.{NAMESPACE}.svc:{PORTS[name]}"


class Settings(BaseSettings):
    model_config = SettingsConfigDict(extra="ignore")

    registry: str = ""
    builder: str = ""
    base_image: str = ""
    models: str = ""
    worker_image: str = ""
    mlflow_image: str = ""
    minio_image: str = ""
    serve: str = Field("", pattern=r"^(\w[\w. -]*)?$")
    step_cpus: str = Field(Resources.cpus, pattern=r"^(\d+(\.\d+)?|\d+m)$")
    step_memory: str = Field(Resources.memory, pattern=r"^([2-9]|[1-9]\d+)Gi$")
    kubeflow_version: str = Field("2.17.0", pattern=r"^\d[\w.-]*$")
    kubeflow_namespace: str = "kubeflow"
    runs_namespace: str = ""
    kubeflow_url: str = Field("", pattern=_URL)
    s3_bucket: str = Field("", pattern=r"^(s3://[^/]+(/.*[^/])?)?$")
    s3_endpoint: str = Field("", pattern=_URL)
    s3_region: str = "us-east-1"
    s3_access_key: str = ""
    s3_secret_key: str = ""
    s3_role: str = Field("", pattern=r"^(arn:[\w-]+:iam::\d+:role/.+)?$")
    mlflow_url: str = Field("", pattern=_URL)
    mlflow_username: str = ""
    mlflow_password: str = ""
    watch: str = Field("", pattern="^(yes)?$")
    serve_username: str = ""
    serve_password: str = ""

    @classmethod
    def settings_customise_sources(
        cls,
        settings_cls: type[BaseSettings],
        init_settings: PydanticBaseSettingsSource,
        env_settings: PydanticBaseSettingsSource,
        dotenv_settings: PydanticBaseSettingsSource,
        file_secret_settings: PydanticBaseSettingsSource,
    ) -> tuple[PydanticBaseSettingsSource, ...]:
        return env_settings, init_settings

    @model_validator(mode="before")
    @classmethod
    def _empty_means_default(cls, values: dict[str, Any]) -> dict[str, Any]:
        return {name: value for name, value in values.items() if value}

    @classmethod
    def read(cls, remembered: Mapping[str, Any]) -> Self:
        """Variables that are not set keep the values of the last deployment."""
        try:
            settings = cls(**remembered)
        except ValidationError as error:
            names = ", ".join(str(problem["loc"][0]).upper() for problem in error.errors())
            raise HeadcountError(f"{names} is not in the form that docs/deployment.md gives") from error
        if bool(settings.s3_access_key) != bool(settings.s3_secret_key):
            raise HeadcountError("set both S3_ACCESS_KEY and S3_SECRET_KEY, or neither to use a role")
        if settings.s3_role and (settings.s3_access_key or not settings.s3_bucket):
            raise HeadcountError("S3_ROLE needs S3_BUCKET, and an empty S3_ACCESS_KEY and S3_SECRET_KEY")
        if settings.watch and not settings.serve:
            raise HeadcountError("WATCH needs SERVE, which names the model")
        if settings.runs_in == NAMESPACE:
            raise HeadcountError(f"runs could read the servers' secrets in {NAMESPACE}; set RUNS_NAMESPACE")
        return settings

    def remembered(self) -> dict[str, str]:
        """A later deployment builds its own images unless told again not to."""
        return self.model_dump(exclude={"worker_image", "mlflow_image"}, exclude_defaults=True)

    @property
    def components(self) -> list[str]:
        wanted = {"minio": not self.s3_bucket, "mlflow": not self.mlflow_url, "serving": bool(self.serve)}
        wanted["watch"] = bool(self.watch)
        return [name for name, is_wanted in wanted.items() if is_wanted]

    @property
    def runs_in(self) -> str:
        return self.runs_namespace or self.kubeflow_namespace
