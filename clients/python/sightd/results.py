"""The server's replies. /openapi.json describes each field."""

import dataclasses
import functools
import types
import typing
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple, TypeVar

import numpy as np
from numpy.typing import NDArray

T = TypeVar("T")
Matrix = NDArray[np.float64]


class Box(NamedTuple):
    x: float
    y: float
    width: float
    height: float


class XY(NamedTuple):
    x: float
    y: float


@dataclass(frozen=True)
class Info:
    version: str
    device: Literal["cpu", "cuda"]
    device_name: str
    features: list[str]
    limits: dict[str, int]


@dataclass(frozen=True)
class Face:
    box: Box
    score: float | None
    landmarks: list[list[float]] | None


@dataclass(frozen=True)
class Candidate:
    subject: str
    image: str
    distance: float
    similarity: float


@dataclass(frozen=True)
class IdentifiedFace(Face):
    subject: str | None
    candidates: list[Candidate]


@dataclass(frozen=True)
class Verdict:
    """True if it is a match."""

    match: bool
    similarity: float | None

    def __bool__(self) -> bool:
        return self.match


@dataclass(frozen=True)
class Refusal:
    code: str
    detail: str | None


@dataclass(frozen=True)
class Enrolment:
    id: str | None
    error: Refusal | None


@dataclass(frozen=True)
class ModelInfo:
    name: str
    settings: dict[str, Any]
    subjects: int
    images: int
    revision: int


@dataclass(frozen=True)
class Training:
    version: int
    subjects: int
    images: int
    components: int


@dataclass(frozen=True)
class Confusion:
    subjects: list[str]
    count: int


@dataclass(frozen=True)
class Evaluation:
    tested: int
    accuracy: float
    named: float
    misnamed: float
    confused: list[Confusion]


@dataclass(frozen=True)
class Ellipse:
    cx: float
    cy: float
    width: float
    height: float
    angle: float


@dataclass(frozen=True)
class Target:
    id: int
    status: Literal["tracking", "lost"]
    recovered: bool
    confidence: float
    window: Box
    ellipse: Ellipse
    subject: str | None


@dataclass(frozen=True)
class Flow:
    """`field[y, x]` is (u, v): that pixel of the first frame moved to (x + u, y + v)."""

    field: NDArray[np.float32]
    scene_cut: bool

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> NDArray[Any]:
        return self.field.astype(dtype or np.float32, copy=bool(copy))


@dataclass(frozen=True)
class CameraMotion:
    u: float
    v: float
    matrix: Matrix
    share: float


@dataclass(frozen=True)
class Mover:
    box: Box
    area: int
    u: float
    v: float


@dataclass(frozen=True)
class FlowSummary:
    scene_cut: bool
    mean: float
    largest: float
    camera: CameraMotion
    moving: list[Mover]


@dataclass(frozen=True)
class Registration:
    matrix: Matrix
    centre: XY
    shift: XY
    angle: float
    scale: XY
    shear: float
    inliers: int
    blocks: int
    residual: float
    overlap: float


@dataclass(frozen=True)
class RefusedFrame(Refusal):
    frame: int


@dataclass(frozen=True)
class Mosaic:
    image: bytes = dataclasses.field(repr=False)
    canvas: Box
    lens: float
    refused: list[RefusedFrame]


@dataclass(frozen=True)
class Anomaly:
    box: Box
    pixels: int
    score: float
    peak: float
    x: int
    y: int
    band: int
    contrast: float


@functools.cache
def fields_of(kind: Any) -> dict[str, Any]:
    return typing.get_type_hints(kind)


def parse(kind: type[T], value: Any) -> T:
    """Builds a result from JSON. Unknown fields are ignored, and absent ones are None."""
    return typing.cast(T, convert(kind, value))


def convert(kind: Any, value: Any) -> Any:
    origin = typing.get_origin(kind)
    if value is None:
        return None
    if kind == Matrix:
        return np.array(value, np.float64)
    if origin in (types.UnionType, typing.Union):
        return convert(typing.get_args(kind)[0], value)
    if origin is list:
        return [convert(typing.get_args(kind)[0], entry) for entry in value]
    if origin is None and isinstance(value, dict):
        return kind(**{name: convert(field, value.get(name)) for name, field in fields_of(kind).items()})
    return value
