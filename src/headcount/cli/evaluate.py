"""`headcount evaluate`"""

import json
from typing import Annotated

import typer

from headcount.cli import options

_COLUMNS = {
    "band": ("density", "{}"),
    "images": ("photos", "{}"),
    "mae": ("MAE", "{:.1f}"),
    "rmse": ("RMSE", "{:.1f}"),
    "bias": ("bias", "{:+.1f}"),
    "coverage": ("in interval", "{:.0%}"),
    "precision_sigma8": ("P 8 px", "{:.3f}"),
    "recall_sigma8": ("R 8 px", "{:.3f}"),
    "f1_sigma8": ("F1 8 px", "{:.3f}"),
    "f1_sigma4": ("F1 4 px", "{:.3f}"),
    "auc": ("AUC", "{:.3f}"),
    "box_precision": ("box P", "{:.3f}"),
    "box_recall": ("box R", "{:.3f}"),
    "ap": ("box AP", "{:.3f}"),
}


def evaluate(
    dataset: Annotated[str, typer.Argument(metavar="DATASET", help="Annotated photos.")],
    model: options.ModelRef = None,
    fold: options.Fold = None,
    as_json: options.Json = False,
    report: options.Report = None,
    samples: options.Samples = 4,
    precision: options.Precision = "fastest",
    home: options.Home = None,
) -> None:
    """Score a model on annotated photos, overall and by density band."""
    counter = options.load_counter(model, home, precision)
    save = options.output_file(report, ".html") if report else None

    from headcount.cli.tables import print_table
    from headcount.evaluation.scoring import score_dataset

    scores = score_dataset(counter, dataset, fold)
    if save:
        from headcount.rendering.page import render
        from headcount.rendering.worst_photos import study_errors

        errors = study_errors(counter, dataset, fold, scores, samples)
        save(render("evaluation.html", model=model or "starter", scores=scores, errors=errors))
    if as_json:
        typer.echo(json.dumps(scores.to_json()))
        return
    print_table(_COLUMNS, [{"band": band, **metrics} for band, metrics in scores.by_band().items()])
    if scores.skipped:
        typer.echo(f"\nFiles not scored: {len(scores.skipped)}.")
