"""A model as files: its weights, and a description from which to rebuild the network."""

import json
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import asdict, dataclass, field, fields, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, Self

import safetensors

from headcount.counting.calibration import Calibration
from headcount.errors import HeadcountError, first_line
from headcount.runtime.digests import digest
from headcount.runtime.progress import log
from headcount.storage.store import LocalStore, Store

if TYPE_CHECKING:
    from headcount.config import Network

MODEL_FORMAT = 2
"""Adds the calibration and the lean network. Any other model is written as format 1."""
WEIGHTS_FILE = "model.safetensors"
QUANTIZED_FILE = "model.int8.onnx"
DESCRIPTION_FILE = "model.json"
STARTER_FOLDER = Path(__file__).parent.with_name("starter")


@dataclass(frozen=True)
class Lineage:
    """How a model was made."""

    headcount: str = ""
    stage: int = 0
    init: str = ""
    supervision: Literal["none", "calibrated", "supervised"] = "none"
    """Training on annotations taints every model that descends from it. A calibration is not inherited."""
    data_digest: str = ""
    photos: int = 0
    people: int = 0
    trusted_people: int = 0
    config: dict[str, Any] = field(default_factory=dict)
    """The settings, under the names that its release gave them."""
    curves: list[dict[str, float]] = field(default_factory=list)


@dataclass(frozen=True)
class Model:
    network: Network
    backbone: str
    weights: bytes
    """In the safetensors format."""
    lineage: Lineage
    min_peak: float = 0
    """Density fades out where no head centre nearby scores about this."""
    quantized: bytes | None = None
    """The same network as an int8 ONNX graph, which a CPU runs twice as fast and without torch."""
    several_scales: bool = True
    """Whether it has learnt true head sizes, by which a scale can be chosen for each region."""
    calibration: Calibration | None = None

    def to_files(self) -> dict[str, bytes]:
        """In the order of writing: a folder with a description is complete."""
        description = {
            "format": MODEL_FORMAT if self.calibration or self.network == "lean" else 1,
            "network": self.network,
            "backbone": self.backbone,
            "min_peak": self.min_peak,
            "several_scales": self.several_scales,
            "int8_digest": self._int8_digest(),
            **({"calibration": asdict(self.calibration)} if self.calibration else {}),
            "lineage": asdict(self.lineage),
        }
        return {
            WEIGHTS_FILE: self.weights,
            **({QUANTIZED_FILE: self.quantized} if self.quantized else {}),
            DESCRIPTION_FILE: json.dumps(description, indent=2).encode(),
        }

    @classmethod
    def from_files(cls, files: Mapping[str, bytes]) -> Self:
        try:
            description = json.loads(files[DESCRIPTION_FILE])
            if description["format"] > MODEL_FORMAT:
                raise HeadcountError("this model comes from a newer Headcount; upgrade to load it")
            safetensors.deserialize(files[WEIGHTS_FILE])
            lineage = _lineage(description["lineage"])
            model = cls(
                description["network"],
                description["backbone"],
                files[WEIGHTS_FILE],
                lineage,
                description.get("min_peak", 0),
                files.get(QUANTIZED_FILE),
                description.get("several_scales", lineage.supervision != "supervised"),
                Calibration(**description["calibration"]) if "calibration" in description else None,
            )
        except (ValueError, KeyError, TypeError, safetensors.SafetensorError) as error:
            raise damaged(error) from error
        if not model.quantized or model._int8_is_current(description):
            return model
        log.warning("This model's int8 file is not known to match its weights, so the weights will count")
        return replace(model, quantized=None)

    def _int8_digest(self) -> str | None:
        if not self.quantized:
            return None
        return digest(f"{digest(self.weights)} {digest(self.quantized)} {float(self.min_peak)}".encode())

    def _int8_is_current(self, description: Mapping[str, Any]) -> bool:
        if "int8_digest" in description:
            return bool(description["int8_digest"] == self._int8_digest())
        from headcount.counting.int8_weights import holds_weights

        return holds_weights(self.quantized or b"", self.weights)


def _lineage(stored: Mapping[str, Any]) -> Lineage:
    return Lineage(**{each.name: stored[each.name] for each in fields(Lineage) if each.name in stored})


def damaged(cause: Exception) -> HeadcountError:
    return HeadcountError(f"the model's files are damaged ({first_line(cause)}); copy them again")


def read_model(folder: Store) -> Model:
    try:
        files = {name: folder.read(name) for name in (DESCRIPTION_FILE, WEIGHTS_FILE)}
    except (FileNotFoundError, NotADirectoryError) as error:
        raise HeadcountError(
            f"no model at {folder.uri()}; give the folder that `headcount run` printed, "
            "or a URI such as models:/headcount@champion"
        ) from error
    with suppress(FileNotFoundError):
        files[QUANTIZED_FILE] = folder.read(QUANTIZED_FILE)
    return Model.from_files(files)


def read_starter() -> Model:
    return read_model(LocalStore(STARTER_FOLDER))


def write_model(folder: Store, model: Model) -> None:
    for name, data in model.to_files().items():
        folder.write(name, data)


def has_model(folder: Store) -> bool:
    return folder.exists(DESCRIPTION_FILE)
