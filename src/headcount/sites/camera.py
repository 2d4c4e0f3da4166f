"""One camera's keys, in a site file or a zones file."""

from typing import Annotated, Any, Self

from pydantic import (
    BeforeValidator,
    ConfigDict,
    Field,
    PositiveFloat,
    StringConstraints,
    ValidationError,
    model_validator,
)

from headcount.config import Section
from headcount.errors import HeadcountError
from headcount.runtime.progress import log
from headcount.storage.documents import parse_document

type Point = tuple[float, float]
type Polygon = Annotated[tuple[Point, ...], Field(min_length=3)]
"""Corners as (x, y), in pixels of the upright picture."""
type Size = tuple[PositiveFloat, PositiveFloat]
type Text = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1)]

_TRACKING_FPS, _LEAST_TRACKING_FPS = 5, 2  # At one a second, a quarter of the crossings are lost.


class Entry(Section):
    model_config = ConfigDict(validate_by_name=False, serialize_by_alias=True)

    @model_validator(mode="before")
    @classmethod
    def _empty_means_default(cls, keys: Any) -> Any:
        """A list whose lines are all commented out is null."""
        if not isinstance(keys, dict):
            return keys
        return {key: value for key, value in keys.items() if value is not None or key not in cls.model_fields}


class Zone(Entry):
    name: Text
    polygon: Polygon
    size: Size | None = None
    """Width and height of the picture that the corners refer to, if it is not the camera's."""
    area_m2: float | None = Field(None, gt=0)
    threshold: float | None = Field(None, ge=0)
    threshold_per_m2: float | None = Field(None, ge=0)
    for_seconds: float = Field(0, ge=0)
    dwell: bool = False

    @model_validator(mode="after")
    def _limit_is_whole(self) -> Self:
        if self.threshold_per_m2 is not None and self.area_m2 is None:
            raise ValueError("threshold_per_m2 needs area_m2")
        if self.for_seconds and self.limit is None:
            raise ValueError("for_seconds needs a threshold")
        return self

    @property
    def limit(self) -> float | None:
        """The most people that raise no flag."""
        limits = [self.threshold] if self.threshold is not None else []
        if self.threshold_per_m2 is not None and self.area_m2:
            limits.append(self.threshold_per_m2 * self.area_m2)
        return min(limits, default=None)


class Line(Entry):
    name: Text
    start: Point = Field(alias="from")
    end: Point = Field(alias="to")

    @model_validator(mode="after")
    def _has_length(self) -> Self:
        if self.start == self.end:
            raise ValueError("`from` and `to` are the same point")
        return self


class Camera(Entry):
    name: Text | None = None
    source: Text | None = Field(None, repr=False)
    recordings: Annotated[
        tuple[Text, ...], BeforeValidator(lambda given: [given] if isinstance(given, str) else given)
    ] = ()
    """What to train on, where that is not the source."""
    model: Text | None = None
    fps: float | None = Field(None, gt=0)
    size: Size | None = None
    ignore: tuple[Polygon, ...] = ()
    zones: tuple[Zone, ...] = ()
    lines: tuple[Line, ...] = ()

    @model_validator(mode="after")
    def _names_differ(self) -> Self:
        refuse_repeats("zones", [zone.name for zone in self.zones])
        refuse_repeats("lines", [line.name for line in self.lines])
        return self

    @property
    def tracks_heads(self) -> bool:
        return bool(self.lines) or any(zone.dwell for zone in self.zones)

    def rate(self, asked: float | None) -> float:
        """Frames to count in each second."""
        rate = asked if asked is not None else self.fps or (_TRACKING_FPS if self.tracks_heads else 1)
        if self.tracks_heads and 0 < rate < _LEAST_TRACKING_FPS:
            log.warning(
                "Lines and dwell need %d frames a second, so that many are counted", _LEAST_TRACKING_FPS
            )
            return _LEAST_TRACKING_FPS
        return rate


def refuse_repeats(kind: str, names: list[str]) -> None:
    if repeated := [name for name in names if names.count(name) > 1]:
        raise ValueError(f"two {kind} are named '{repeated[0]}'; rename one")


def parse_zones(text: str | bytes, source: str) -> Camera:
    """A zones file: the keys of one camera, or a bare list of zones."""
    document = parse_document(text, source)
    if isinstance(document, dict) and "cameras" in document:
        raise HeadcountError(
            f"{source} is a site file; give it to `headcount watch`, or give one camera's keys"
        )
    example = "zones: [{name: gate, polygon: [[0, 0], [90, 0], [90, 60]], area_m2: 20, threshold: 40}]"
    if not document or not isinstance(document, dict | list):
        raise HeadcountError(f"{source}: it must list zones, lines or regions to ignore, such as '{example}'")
    return checked(Camera, document if isinstance(document, dict) else {"zones": document}, source)


def checked[Checked: Entry](kind: type[Checked], document: Any, source: str) -> Checked:
    """A mistake is named by its place in the file, and never quoted, since it may hold a password."""
    try:
        return kind.model_validate(document)
    except ValidationError as error:
        problem = error.errors()[0]
    place = " ".join(str(part + 1) if isinstance(part, int) else part for part in problem["loc"])
    plainly = {
        "extra_forbidden": "there is no such key; docs/sites.md lists them",
        "missing": "it is missing",
        "model_type": "it must hold keys, such as `name: gate`",
        "tuple_type": "it must be a list. A corner is [x, y], and a polygon is a list of corners",
    }
    cause = plainly.get(problem["type"], problem["msg"].removeprefix("Value error, "))
    raise HeadcountError(": ".join(filter(None, [source, place, cause.replace("Tuple", "It")])))
