"""A counter as an MLflow model: code and weights, with no pickle."""

import shutil
import tempfile
import warnings
from importlib.metadata import version
from pathlib import Path

import mlflow.pyfunc
from mlflow.models import ModelSignature
from mlflow.types.schema import Array, ColSpec, DataType, Schema

from headcount.counting.model_files import STARTER_FOLDER, Model, write_model
from headcount.registry.client import COUNTER_FOLDER
from headcount.storage.store import LocalStore

_ENTRY_POINT = Path(__file__).with_name("scripts") / "mlflow_model.py"
# Headcount itself travels as code: that name on a package index is not ours.
_REQUIREMENTS = (
    "av",
    "mlflow",
    "numpy",
    "onnxruntime",
    "opencv-python-headless",
    "pandas",
    "pillow",
    "pillow-heif",
    "pydantic",
    "pydantic-core",
    "pyyaml",
    "rich",
    "safetensors",
    "timm",
    "torch",
    "torchvision",
)
_SIGNATURE = ModelSignature(
    inputs=Schema([ColSpec(DataType.binary, "photo")]),
    outputs=Schema(
        [
            ColSpec(DataType.double, "count", required=False),
            ColSpec(DataType.double, "low", required=False),
            ColSpec(DataType.double, "high", required=False),
            ColSpec(DataType.string, "status"),
            ColSpec(Array(Array(DataType.double)), "points"),
            ColSpec(Array(Array(DataType.double)), "boxes"),
            ColSpec(Array(DataType.double), "scores"),
        ]
    ),
)


def save_mlflow_model(model: Model, path: Path) -> None:
    # An input example would be somebody's photo.
    warnings.filterwarnings("ignore", ".*An input example was not provided")
    with tempfile.TemporaryDirectory() as scratch:
        write_model(files := LocalStore(Path(scratch, COUNTER_FOLDER)), model)
        # Not the starter's weights: a user's model must not come with their terms.
        left_out = shutil.ignore_patterns(STARTER_FOLDER.name, "__pycache__")
        code = shutil.copytree(Path(__file__).parents[1], Path(scratch, "headcount"), ignore=left_out)
        mlflow.pyfunc.save_model(
            str(path),
            python_model=str(_ENTRY_POINT),
            artifacts={COUNTER_FOLDER: files.uri()},
            code_paths=[str(code)],
            signature=_SIGNATURE,
            pip_requirements=[f"{name}=={version(name).partition('+')[0]}" for name in _REQUIREMENTS],
        )
