"""A stage's figures and samples, as one self-contained HTML page."""

import base64
from collections.abc import Mapping

from jinja2 import Environment, PackageLoader

from headcount.evaluation.metrics import BANDS

_NAMES = {
    "people": "People in the pseudo-labels",
    "trusted_people": "of them in trusted regions",
    "zoom_agreement": "Agreement across zoom",
    "label_agreement": "Agreement with trusted labels",
    "label_f1": "F1 against trusted labels",
}
_SCORES = {
    "images": "Photos",
    "mae": "MAE",
    "rmse": "RMSE",
    "f1_sigma4": "F1 4 px",
    "f1_sigma8": "F1 8 px",
    "auc": "AUC",
    "ap": "Box AP",
}


def stage_page(
    stage: int, model: str, run_link: str | None, figures: Mapping[str, float], samples: Mapping[str, bytes]
) -> str:
    shown = {
        name: f"{value:,}" if isinstance(value, int) else f"{value:.2f}" for name, value in figures.items()
    }
    prefixes = {"all": "", **{band: f"{band}_density_" for band in BANDS}}
    template = Environment(loader=PackageLoader("headcount.evaluation"), autoescape=True).get_template(
        "stage.html"
    )
    return template.render(
        stage=stage,
        model=model,
        run_link=run_link,
        checks={label: shown[name] for name, label in _NAMES.items() if name in shown},
        headings=[heading for name, heading in _SCORES.items() if name in shown],
        bands={
            band: [shown.get(prefix + name, "") for name in _SCORES if name in shown]
            for band, prefix in prefixes.items()
            if prefix + "mae" in shown
        },
        samples={name: base64.b64encode(picture).decode() for name, picture in samples.items()},
    )
