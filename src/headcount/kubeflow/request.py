"""A run on Kubeflow, and its parameters as Kubeflow's form holds them."""

import json
from dataclasses import MISSING, dataclass, fields, replace
from typing import Any, Self

from headcount.errors import HeadcountError
from headcount.steps.request import RunRequest, parameter


@dataclass(frozen=True)
class ClusterRequest(RunRequest):
    images: str = parameter(
        MISSING, "Photos, recordings or a site file, as s3://bucket/prefix.", pattern="s3://.+"
    )
    evaluation: str = parameter(
        "",
        "Annotated photos, as s3://bucket/prefix; used for scoring alone.",
        flag="--eval",
        metavar="DATASET",
        pattern="(s3://.+)?",
    )
    shards: int = parameter(2, "Pods that label at once, 1 to 32.", within=range(1, 33))
    gpu_type: str = parameter(
        "", "The GPU's resource name, such as nvidia.com/gpu.", pattern=r"([a-z0-9.-]+/[\w.-]+)?"
    )
    # Text, because Kubeflow's driver reads a number as no GPU at all.
    gpu_count: str = parameter(
        "", "GPUs for a step that labels or trains: 0 or 1.", flag="--gpus", pattern="[01]?"
    )

    @classmethod
    def form_defaults(cls) -> dict[str, Any]:
        """A form has no None. The GPU's defaults are the deployment's to fill in."""
        return {
            each.name: each.metadata["parameter"].in_form if each.default is None else each.default
            for each in fields(cls)
            if each.default is not MISSING
        }

    @classmethod
    def from_form(cls, **form: Any) -> Self:
        optional = {each.name for each in fields(cls) if each.default is None} - {"stages"}
        typed: dict[str, Any] = {
            name: value.strip() if isinstance(value, str) else value for name, value in form.items()
        }
        request = cls(**{name: value for name, value in typed.items() if value or name not in optional})
        # The graph is laid out from the parameter before any step reads the overrides.
        if replace(request, stages=None).settings().get("stages", request.stages) != request.stages:
            raise HeadcountError("overrides cannot change the stages; use the parameter `stages`")
        return request

    def to_form(self) -> dict[str, Any]:
        """Only what is not a default, so that the deployment's defaults hold for the rest."""
        settled = replace(self, stages=self.config().stages, overrides=json.dumps(self.settings()))
        return {
            each.name: value
            for each in fields(self)
            if (value := getattr(settled, each.name)) != each.default
        }
