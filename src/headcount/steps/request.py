"""What a run is asked to do. The command, the Python API and Kubeflow's form all come from these fields."""

import re
from collections.abc import Mapping
from dataclasses import MISSING, dataclass, field, fields
from typing import TYPE_CHECKING, Any, NamedTuple

from headcount.errors import HeadcountError

if TYPE_CHECKING:  # `headcount --help` reads this file, and must not wait for pydantic.
    from headcount.config import Config


class Parameter(NamedTuple):
    description: str
    flag: str | None = None
    """Its option on the command line, if that is not its name."""
    metavar: str | None = None
    within: range = range(2**32)
    """The values of a number."""
    pattern: str = ".*"
    """The form of a text."""
    in_form: int = 0
    """For a number that may be None, its default in Kubeflow's form, where 0 stands for None."""


def parameter(default: Any, description: str, **details: Any) -> Any:
    return field(default=default, metadata={"parameter": Parameter(description, **details)})


@dataclass(frozen=True)
class RunRequest:
    images: str = parameter(
        MISSING, "Photos, recordings or a site file: a path, or s3://bucket/prefix.", pattern=".+"
    )
    evaluation: str = parameter(
        "", "Annotated photos, used for scoring alone.", flag="--eval", metavar="DATASET"
    )
    preset: str = parameter("standard", "lean, quick, standard or paper.")
    overrides: str = parameter(
        "", "Settings as YAML or JSON, such as {training: {steps: 3000}}.", flag="--config", metavar="FILE"
    )
    stages: int | None = parameter(
        None, "Stages of the loop, 1 to 3; 3 by default.", within=range(1, 4), in_form=3
    )
    limit: int | None = parameter(
        None, "Use only the first N photos, in natural order; all by default.", within=range(1, 2**32)
    )
    seed: int | None = parameter(None, "Seeds every random choice; 0 by default.")
    init: str = parameter(
        "imagenet", "Starting weights: imagenet, starter, or a model such as models:/headcount@champion."
    )
    supervised: bool = parameter(False, "Train on the annotations among the photos.")
    fold: int | None = parameter(
        None, "1 to 5: score that fifth of the photos, and train on the rest.", within=range(1, 6)
    )
    model_name: str = parameter(
        "headcount",
        "The model's name in the registry, of letters, digits, spaces and . _ -",
        flag="--name",
        pattern=r"\w[\w. -]{0,99}",
    )
    frames: int | None = parameter(
        None,
        "Frames to take from recordings; 200 by default, and 80 for lean and quick.",
        within=range(1, 10_001),
    )

    def __post_init__(self) -> None:
        for each in fields(self):
            value, rule = getattr(self, each.name), each.metadata["parameter"]
            if (
                not isinstance(value, each.type)  # type: ignore[arg-type]
                or (type(value) is int and value not in rule.within)
                or (isinstance(value, str) and not re.fullmatch(rule.pattern, value, re.DOTALL))
            ):
                raise self.refusal(each.name)

    @classmethod
    def parameters(cls) -> Mapping[str, Parameter]:
        return {each.name: each.metadata["parameter"] for each in fields(cls)}

    def refusal(self, name: str) -> HeadcountError:
        return HeadcountError(
            f"{name} cannot be {getattr(self, name)!r}. {self.parameters()[name].description}"
        )

    def settings(self) -> dict[str, Any]:
        """The overrides, under the parameters that are settings too."""
        from headcount.storage.documents import parse_overrides

        given = {
            name: value for name in ("stages", "seed", "frames") if (value := getattr(self, name)) is not None
        }
        return parse_overrides(self.overrides, "overrides") | given

    def config(self) -> Config:
        from headcount.config import build_config

        return build_config(self.preset, self.settings())
