"""Every setting of a run: the presets, and a user's overrides on top of one."""

import difflib
import math
from collections.abc import Mapping
from typing import Any, Literal, Self

from pydantic import (
    BaseModel,
    ConfigDict,
    Field,
    ValidationError,
    ValidationInfo,
    field_validator,
    model_validator,
)
from pydantic_core import ErrorDetails

from headcount.errors import HeadcountError

Network = Literal["fast", "lean", "paper", "head-mask"]
RecipeName = Literal["trust-and-shrink", "robust", "head-mask"]
OptimizerName = Literal["soap", "adamw"]
DetectorName = Literal["transformers"]
SegmenterName = Literal["sam2", "segment-anything"]

_SMALLEST_SAM = {"sam2": "facebook/sam2.1-hiera-tiny", "segment-anything": "facebook/sam-vit-base"}


class Section(BaseModel):
    # Defaults are validated so that 20 and 20.0 make the same cache key.
    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False, validate_default=True)

    @field_validator("*", mode="before")
    @classmethod
    def _no_truth_value_as_number(cls, value: object, info: ValidationInfo) -> object:
        if isinstance(value, bool) and cls.model_fields[str(info.field_name)].annotation is not bool:
            raise ValueError("it takes no yes or no")
        return value


class LabellingConfig(Section):
    detector_type: DetectorName = Field("transformers", description="The library that runs the detector.")
    detector: str = Field(
        "facebook/detr-resnet-50", description="Hub name or folder of a detector with a person class."
    )
    detector_size: int = Field(
        384, ge=128, le=1344, description="A tile's short side as the detector sees it."
    )
    int8: bool = Field(True, description="Run DETR's backbone in int8 when there is no GPU.")
    tau: float = Field(0.1, ge=0, le=1, description="Zoom into a patch whose uncertain share is over this.")
    min_patch: int = Field(128, ge=32, description="Side of the smallest patch, in photo pixels.")
    min_score: float = Field(0.35, gt=0, lt=1, description="Lowest mean of the tiles' scores for a person.")
    nms_distance: float = Field(0.7, gt=0, description="Heads closer than this many head widths merge.")
    sam: SegmenterName = Field("sam2", description="The SAM back end.")
    sam_weights: str | None = Field(
        None, description="Hub name, folder or official `.pth` file. Unset: the back end's smallest."
    )
    sam_size: int = Field(
        448, ge=256, le=1024, multiple_of=32, description="Side of a sheet of about 28 people, for SAM 2."
    )
    prompts: int = Field(1, ge=0, le=32, description="K: extra prompts averaged into a soft mask.")
    prompts_min_width: float = Field(32, ge=0, description="Narrower people get no extra prompts.")

    @property
    def sam_model(self) -> str:
        return self.sam_weights or _SMALLEST_SAM[self.sam]


class LocalizationConfig(Section):
    method: Literal["top-square", "whole-mask", "box"] = Field(
        "top-square", description="What the GMM is fitted to; `box` is the naive guess with no GMM."
    )


class TrainingConfig(Section):
    network: Network = Field(
        "fast", description="`fast`, `lean` (a quarter of its work), `paper` (AdaSEEM's VGG) or `head-mask`."
    )
    backbone: str = Field("resnet18.tv_in1k", description="Name of the network's pretrained timm backbone.")
    recipe: RecipeName = Field(
        "trust-and-shrink",
        description="`trust-and-shrink`, AdaSEEM's `robust` loss, or `head-mask` (L1 and L2).",
    )
    steps: int | None = Field(
        None, ge=1, description="Optimizer steps a stage. Unset: 20 a photo, from 1,500 to 6,000."
    )
    epochs: int | None = Field(None, ge=1, description="Passes over the photos; replaces `steps` if set.")
    batch: int = Field(8, ge=1, description="Crops a step.")
    crop: int = Field(192, ge=64, multiple_of=32, description="Side of a training crop.")
    optimizer: OptimizerName = Field("adamw", description="`adamw`, or `soap`, which suits the lean network.")
    learning_rate: float = Field(1e-3, gt=0, description="Peak learning rate.")
    weight_decay: float = Field(0.01, ge=0, description="The optimizer's decoupled weight decay.")
    anneal: bool = Field(True, description="Warm the learning rate up, then lower it by a cosine.")
    warm_start: bool = Field(True, description="Start each stage from the one before.")
    min_scale: float = Field(0.27, gt=0, description="Smallest scale of a crop.")
    annotated_min_scale: float = Field(
        0.7, gt=0, description="Smallest scale of a crop of an annotated photo."
    )
    max_scale: float = Field(1.3, gt=0, description="Largest scale of a crop.")
    trust_width: float = Field(
        20, ge=0, description="In uncertain regions, sure people this wide are trusted."
    )
    hidden: float = Field(
        0.2, ge=0, le=1, description="People too hidden to label, for each who stands in a crowd."
    )
    backgrounds: bool = Field(True, description="Learn as empty what never changes in a fixed camera's view.")
    probe: str | None = Field(
        "resnet18.tv_in1k", description="timm backbone that finds the crowds that were missed; null for none."
    )
    kernels: Literal["head-sized", "fixed"] = Field(
        "head-sized", description="Width of each head's Gaussian; `fixed` is 4 px."
    )
    centre_loss: Literal["cross-entropy", "squared"] = Field(
        "cross-entropy", description="How head centres are learnt."
    )
    empty_share: float = Field(
        0.1, ge=0, lt=1, description="Share of generated textures with nobody in them."
    )
    int8: bool = Field(True, description="Also store the network in int8, if that counts within 2%.")
    omega: float = Field(100, ge=0, description="Robust loss: weight of the distance to the head.")
    beta: float = Field(0.01, ge=0, description="Robust loss: weight of the background.")

    @model_validator(mode="after")
    def _scales_are_ordered(self) -> Self:
        if self.min_scale > self.max_scale:
            raise ValueError("min_scale must not exceed max_scale")
        return self

    def steps_for(self, photos: int) -> int:
        if self.epochs:
            return math.ceil(self.epochs * photos / self.batch)
        return self.steps or min(max(20 * photos, 1500), 6000)


class RepromptingConfig(Section):
    max_prompts: int = Field(400, ge=1, description="Most peaks that prompt SAM, a photo and stage.")
    zoom: float = Field(1.5, gt=1, le=4, description="The closer view in which a peak must persist.")
    min_stability: float = Field(0.65, ge=0, le=1, description="Lowest stability of an accepted mask.")
    agreement: float = Field(
        0.25, ge=0, description="Trust an area where people and density differ by at most this share."
    )


class Config(Section):
    stages: int = Field(3, ge=1, le=3, description="Stages of the loop.")
    seed: int = Field(0, ge=0, description="Seeds every random choice.")
    frames: int = Field(200, ge=1, le=10_000, description="Frames to take from recordings, over all cameras.")
    live_seconds: float = Field(600, gt=0, description="How long to record a stream that has no recordings.")
    holdout: int = Field(4, ge=0, description="Most photos, and frames of each camera, kept out for checks.")
    samples: int = Field(
        3, ge=0, le=20, description="Sample overlays kept with each stage; 0 keeps no photo."
    )
    labelling: LabellingConfig = LabellingConfig()
    localization: LocalizationConfig = LocalizationConfig()
    training: TrainingConfig = TrainingConfig()
    reprompting: RepromptingConfig = RepromptingConfig()


_QUICK: dict[str, Any] = {"frames": 80, "training": {"steps": 1500}, "reprompting": {"max_prompts": 150}}
_LEAN = {"network": "lean", "optimizer": "soap", "learning_rate": 2e-3, "steps": 1000}
PRESETS: dict[str, dict[str, Any]] = {
    "lean": _QUICK | {"training": _LEAN},
    "quick": _QUICK,
    "standard": {},
    "paper": {
        "labelling": {
            "tau": 0.3,
            "min_patch": 64,
            "detector_size": 512,
            "prompts": 8,
            "prompts_min_width": 0,
        },
        "localization": {"method": "whole-mask"},
        "training": {
            "network": "paper",
            "backbone": "vgg19.tv_in1k",
            "recipe": "robust",
            "epochs": 100,
            "batch": 1,
            "crop": 512,
            "learning_rate": 1e-5,
            "weight_decay": 0,
            "anneal": False,
            "warm_start": False,
            "min_scale": 1,
            "max_scale": 1,
            "backgrounds": False,
            "probe": None,
            "empty_share": 0,
        },
        "reprompting": {"max_prompts": 5000},
    },
}


def build_config(preset: str = "standard", *overrides: Mapping[str, Any]) -> Config:
    """A preset with each of `overrides` laid over it in turn."""
    if preset not in PRESETS:
        raise HeadcountError(f"unknown preset '{preset}'; choose from {', '.join(PRESETS)}")
    settings: dict[str, Any] = {}
    for layer in (PRESETS[preset], *overrides):
        for key, value in layer.items():
            if value is None and isinstance(getattr(Config(), str(key), None), Section):
                continue  # A section whose lines are all commented out.
            if isinstance(value, Mapping) and isinstance(settings.get(key), Mapping):
                value = {**settings[key], **value}
                if "steps" in layer[key] and "epochs" not in layer[key]:
                    value.pop("epochs", None)  # Or the preset's epochs would silently win.
            settings[key] = value
    try:
        return Config.model_validate(settings)
    except ValidationError as error:
        raise HeadcountError("; ".join(map(_explain, error.errors()))) from error


def flatten(settings: Mapping[str, Any]) -> dict[str, Any]:
    """Settings under dotted names, such as `training.steps`."""
    flat: dict[str, Any] = {}
    for name, value in settings.items():
        flat |= (
            {f"{name}.{key}": inner for key, inner in value.items()}
            if isinstance(value, dict)
            else {name: value}
        )
    return flat


def _explain(problem: ErrorDetails) -> str:
    name = ".".join(map(str, problem["loc"]))
    if problem["type"] != "extra_forbidden":
        return f"setting '{name}': {problem['msg']}"
    guess = difflib.get_close_matches(
        name, [*Config.model_fields, *flatten(Config().model_dump())], n=1, cutoff=0.5
    )
    return f"unknown setting '{name}'" + (f" (did you mean '{guess[0]}'?)" if guess else "")
