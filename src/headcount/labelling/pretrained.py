"""Loading a model of the transformers library."""

from typing import Any

from transformers.utils import logging

from headcount.errors import HeadcountError

# Its reports of harmless extra weights would bury ours. Missing weights are an error below.
logging.set_verbosity_error()
logging.set_tqdm_hook(lambda bar, args, options: bar(*args, **{**options, "disable": True}))


def load_whole(model_class: Any, name: str, **options: Any) -> Any:
    """A model in evaluation mode, with none of its weights left random."""
    model, report = model_class.from_pretrained(name, output_loading_info=True, **options)
    if report["missing_keys"]:
        raise HeadcountError(f"{name} does not hold a {type(model).__name__}; check the labelling settings")
    return model.eval()
