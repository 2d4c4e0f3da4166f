"""An artifact's key: a digest of all that it depends on.

So a step skips what exists, and a changed photo, setting or model can never be served a stale result.
"""

import json
from typing import Literal

from headcount.config import Config
from headcount.runtime.digests import digest
from headcount.runtime.weights import weights_digest

# Raise a step's number when its results change, so that older ones are not reused.
_REVISIONS = {"label": 3, "localize": 4, "train": 10, "reprompt": 4, "calibrate": 1}

type LabelKind = Literal["masks", "heads"]
"""Labels before and after the localize step."""
type Keys = dict[tuple[LabelKind | Literal["model"], int], str]
"""By kind and stage. The model of stage 0 is the one that the run starts from."""


def step_key(step: str, *inputs: object) -> str:
    return digest(json.dumps([step, _REVISIONS[step], *inputs], default=dict, sort_keys=True).encode())[:20]


def labeller_key(config: Config) -> str:
    """The key of a run's first masks, from the content of the weights that make them."""
    labelling = config.labelling
    weights = " ".join(map(weights_digest, (labelling.detector, labelling.sam_model)))
    return step_key("label", config.seed, labelling.model_dump(exclude={"detector", "sam_weights"}), weights)


def stage_keys(config: Config, first_masks: str, start: str, training_inputs: str) -> Keys:
    keys: Keys = {("model", 0): start}
    masks = first_masks
    for stage in range(1, config.stages + 1):
        heads = step_key("localize", masks, config.localization)
        model = step_key("train", heads, keys["model", stage - 1], training_inputs, config.training)
        keys |= {("masks", stage): masks, ("heads", stage): heads, ("model", stage): model}
        masks = step_key("reprompt", model, config.reprompting)
    return keys
