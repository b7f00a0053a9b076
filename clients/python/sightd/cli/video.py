"""Video files and drawing. Only this module needs OpenCV."""

import contextlib
import itertools
from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np

from ..images import Array
from ..results import Box
from .sources import Clip

try:
    import cv2
except ModuleNotFoundError as error:
    raise ValueError("Video files and --annotate need OpenCV: pip install opencv-python-headless") from error

GREEN, RED = (120, 220, 60), (70, 70, 240)
CODECS = {".avi": "MJPG", ".mp4": "mp4v"}


def read_video(path: Path) -> Clip:
    # As a file that exists, by its whole path, so that OpenCV cannot take the name for a URL.
    capture = cv2.VideoCapture(str(path.resolve(strict=True)))

    def frames() -> Iterator[Array]:
        while (read := capture.read())[0]:
            yield read[1]

    rest = frames()
    if (first := next(rest, None)) is None:
        raise ValueError(f"{path} is not a video that OpenCV can read.")
    count, rate = int(capture.get(cv2.CAP_PROP_FRAME_COUNT)), capture.get(cv2.CAP_PROP_FPS)
    return Clip(itertools.chain([first], rest), count if count > 0 else None, rate if rate > 0 else 25)


@contextlib.contextmanager
def video_writer(path: Path, rate: float) -> Iterator[Callable[[Array], None]]:
    if path.suffix.lower() not in CODECS:
        raise ValueError(f"--annotate takes a name that ends in {' or '.join(CODECS)}.")
    writer = cv2.VideoWriter()

    def write(frame: Array) -> None:
        if not writer.isOpened():
            codec = cv2.VideoWriter.fourcc(*CODECS[path.suffix.lower()])
            if not writer.open(str(path.resolve()), codec, rate, (frame.shape[1], frame.shape[0])):
                raise OSError(f"{path} cannot be written.")
        writer.write(frame)

    try:
        yield write
    finally:
        writer.release()


def pixels_of(frame: Path | Array) -> Array:
    pixels = cv2.imdecode(np.fromfile(frame, np.uint8), cv2.IMREAD_COLOR) if isinstance(frame, Path) else frame.copy()
    if pixels is None:
        raise ValueError(f"OpenCV cannot read {frame} to draw on it.")
    return pixels


def with_boxes(frame: Path | Array, boxes: list[tuple[Box, str, bool]]) -> Array:
    """Each box has a label, and whether all is well with it."""
    pixels = pixels_of(frame)
    scale = max(1, round(max(pixels.shape) / 800))
    for box, label, good in boxes:
        x, y, width, height = map(round, box)
        colour = GREEN if good else RED
        cv2.rectangle(pixels, (x, y, width, height), colour, 2 * scale)
        place = (max(x, 0), max(y - 5 * scale, 14 * scale))
        cv2.putText(pixels, label, place, cv2.FONT_HERSHEY_SIMPLEX, 0.5 * scale, colour, scale, cv2.LINE_AA)
    return pixels


def flow_colours(field: Array, full_scale: float) -> Array:
    """Hue is direction, and saturation is speed."""
    length, angle = np.hypot(field[..., 0], field[..., 1]), np.degrees(np.arctan2(field[..., 1], field[..., 0]))
    hsv = np.dstack([angle % 360, np.minimum(length / full_scale, 1), np.ones_like(length)]).astype(np.float32)
    return (255 * cv2.cvtColor(hsv, cv2.COLOR_HSV2BGR)).astype(np.uint8)


def write_jpeg(path: Path, pixels: Array) -> None:
    path.write_bytes(cv2.imencode(".jpg", pixels)[1].tobytes())
