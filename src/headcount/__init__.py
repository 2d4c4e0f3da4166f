"""Count and locate every head in a crowd, with a model trained on unlabelled photos."""

import os
from typing import TYPE_CHECKING, Any

from headcount.errors import HeadcountError
from headcount.runtime.version import __version__

if TYPE_CHECKING:
    from headcount.api import Counter, Crowd, Reading, calibrate, evaluate, label, train, watch

__all__ = [
    "Counter",
    "Crowd",
    "HeadcountError",
    "Reading",
    "__version__",
    "calibrate",
    "evaluate",
    "label",
    "train",
    "watch",
]

# These libraries report usage unless told not to before their import.
os.environ.setdefault("MLFLOW_DISABLE_TELEMETRY", "true")
os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")
os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")


def __getattr__(name: str) -> Any:
    """Import the API on first use, so that `headcount --help` does not wait for it."""
    if name not in __all__:
        raise AttributeError(f"module 'headcount' has no attribute '{name}'")
    import headcount.api as api

    return getattr(api, name)
