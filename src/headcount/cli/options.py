"""Options that several commands share."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from headcount.errors import HeadcountError
from headcount.runtime.progress import log

if TYPE_CHECKING:
    from headcount.api import Counter

Images = Annotated[str, typer.Argument(metavar="IMAGES", help="Photos, recordings or a site file.")]
Evaluation = Annotated[
    str | None, typer.Option("--eval", metavar="DATASET", help="Annotated photos, used for scoring alone.")
]
Fold = Annotated[int | None, typer.Option(min=1, max=5, help="Score only this fifth of the photos.")]
ModelRef = Annotated[
    str | None,
    typer.Option(
        metavar="REF", help="A model folder, or such as models:/headcount@champion; by default, starter."
    ),
]
Home = Annotated[
    Path | None,
    typer.Option(
        help="Holds artifacts and the local registry; by default HEADCOUNT_HOME, then ~/.headcount."
    ),
]
Report = Annotated[str | None, typer.Option(metavar="FILE", help="Also write an HTML report.")]
Samples = Annotated[
    int, typer.Option(min=0, max=20, help="Pictures in the report, with heads blurred; 0 leaves them out.")
]
Fps = Annotated[
    float | None, typer.Option(help="Frames to count in each second; by default 1, or 5 with lines or dwell.")
]
Precision = Annotated[Literal["fastest", "fp32"], typer.Option(help="fastest is int8 on a CPU.")]
Yes = Annotated[bool, typer.Option("--yes", help="Confirm without being asked.")]
Json = Annotated[bool, typer.Option("--json", help="Print JSON.")]


def load_counter(ref: str | None, home: Path | None, precision: Precision) -> Counter:
    from headcount.api import Counter

    if ref is None:
        log.info("Using the starter model, which is for research use; pass --model to use your own")
    return Counter.load("starter" if ref is None else ref, home, precision)


def output_file(location: str, suffix: str) -> Callable[[bytes], None]:
    """A function that writes the file. Whatever would stop it fails now, before the work."""
    from headcount.storage.outputs import OutputStore
    from headcount.storage.store import split_location

    folder, name = split_location(location)
    if not name or Path(location).is_dir() or (not name.lower().endswith(suffix) and folder.exists(name)):
        raise HeadcountError(f"{location} would be overwritten; give a name that ends in {suffix}")
    folder.create()
    outputs = OutputStore(folder)
    outputs.check(name)
    return partial(outputs.write, name)
